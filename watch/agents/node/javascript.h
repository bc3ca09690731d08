#pragma once

#include <string>
#include <string_view>
#include <vector>

// Just enough reading of JavaScript and TypeScript to know what a function's own text holds.

namespace looplab::watch::node {

bool is_name_character(char letter);

// The name that `text` begins with, or ends with.
std::string_view first_name_in(std::string_view text);
std::string_view last_name_in(std::string_view text);

// The function that `text` begins with, or all of it for the top level. Comments, strings and inner
// functions become spaces, so every offset stays.
std::string own_code_of(std::string_view text, bool is_top_level);

// The offset of each use of one of `names`. One that starts with '*' matches any name that ends so.
std::vector<std::size_t> find_calls(std::string_view code, const std::vector<std::string>& names);

// Whether a pattern repeats something that itself repeats, as (a+)+ does.
bool has_nested_repeat(std::string_view pattern);

}  // namespace looplab::watch::node
