#pragma once

#include <fmt/format.h>

#include <string_view>
#include <system_error>

// What a command says. Unlike fmt::print, nothing here throws when the reader has gone, so the
// command can still finish and save its files.

namespace looplab::cli {

// Otherwise the next file opened would take the place of a stream that the caller had closed.
void reserve_standard_descriptors();

void write_output(std::string_view text);
void write_error(std::string_view text);

// Results, on standard output.
template <class... Values>
void print(fmt::format_string<Values...> format, Values&&... values) {
  write_output(fmt::format(format, std::forward<Values>(values)...));
}

// Progress, prompts and errors, on standard error.
template <class... Values>
void eprint(fmt::format_string<Values...> format, Values&&... values) {
  write_error(fmt::format(format, std::forward<Values>(values)...));
}

// Why some results were lost, if any were.
std::error_code output_error();

}  // namespace looplab::cli
