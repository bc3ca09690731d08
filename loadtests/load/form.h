#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// multipart/form-data, as curl's -F sends it.

namespace looplab::loadtests {

struct FormPart {
  // Takes name=text, name=@file or name=<file, with any ;type= and ;filename=. Throws otherwise.
  static FormPart parse(std::string_view argument);

  std::string name;
  std::string text;
  std::optional<std::filesystem::path> file;  // in place of the text
  std::optional<std::string> file_name;
  std::string type;
};

inline constexpr std::string_view kFormBoundary = "------------------------looplab7d3f1c9a5e20b846";

std::string form_body(const std::vector<FormPart>& parts);

// A browser's "Copy as cURL" keeps a file's name, and leaves its bytes out.
bool has_lost_its_file(std::string_view multipart_body);

}  // namespace looplab::loadtests
