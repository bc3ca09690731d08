#include "loadtests/load/form.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/files.h"
#include "common/text.h"

namespace looplab::loadtests {
namespace {

// Up to a semicolon, or within double quotes, in which a backslash escapes.
std::string take_word(std::string_view& rest) {
  std::string word;
  if (rest.starts_with('"')) {
    for (std::size_t at = 1; at < rest.size(); ++at) {
      if (rest[at] == '"') {
        rest.remove_prefix(std::min(rest.find(';', at), rest.size()));
        return word;
      }
      if (rest.substr(at).starts_with("\\\"") || rest.substr(at).starts_with("\\\\")) ++at;
      word += rest[at];
    }
  }
  word = trimmed(rest.substr(0, rest.find(';')));
  rest.remove_prefix(std::min(rest.find(';'), rest.size()));
  return word;
}

// The few that curl knows.
std::string type_by_name(const std::filesystem::path& name) {
  static const std::map<std::string, std::string> types{
      {".gif", "image/gif"},      {".jpg", "image/jpeg"},    {".jpeg", "image/jpeg"},
      {".png", "image/png"},      {".svg", "image/svg+xml"}, {".txt", "text/plain"},
      {".htm", "text/html"},      {".html", "text/html"},    {".pdf", "application/pdf"},
      {".xml", "application/xml"}};
  const auto type = types.find(lower_case(name.extension().string()));
  return type == types.end() ? "application/octet-stream" : type->second;
}

std::string quoted_name(std::string_view name) {
  return '"' + replace_all(replace_all(replace_all(name, "\"", "%22"), "\r", "%0D"), "\n", "%0A") +
         '"';
}

}  // namespace

FormPart FormPart::parse(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string_view::npos)
    throw std::runtime_error{"write it as name=value or name=@file"};
  FormPart part{std::string{argument.substr(0, equals)}};
  std::string_view rest = argument.substr(equals + 1);
  const bool is_upload = rest.starts_with('@');
  if (is_upload || rest.starts_with('<')) {
    rest.remove_prefix(1);
    part.file = take_word(rest);
    if (is_upload) part.file_name = part.file->filename();
  } else {
    part.text = take_word(rest);
  }
  while (!rest.empty()) {
    rest = trimmed(rest.substr(1));
    if (rest.starts_with("filename=")) {
      part.file_name = take_word(rest = rest.substr(sizeof "filename"));
    } else if (rest.starts_with("type=")) {
      part.type = printable(take_word(rest = rest.substr(sizeof "type")));
    } else if (rest.starts_with("charset=") && !part.type.empty()) {
      part.type += ';' + printable(take_word(rest));
    } else {
      throw std::runtime_error{
          "after a semicolon it takes only type= or filename=; put text that has one in double "
          "quotes"};
    }
  }
  if (part.type.empty() && is_upload) part.type = type_by_name(*part.file_name);
  return part;
}

std::string form_body(const std::vector<FormPart>& parts) {
  constexpr std::size_t kRoomForAHead = 1024;
  std::string body;
  std::size_t size = 0;
  for (const FormPart& part : parts)
    size += kRoomForAHead + part.text.size() + (part.file ? size_of(*part.file) : 0);
  body.reserve(size);  // so that a large file is never held twice
  for (const FormPart& part : parts) {
    body += fmt::format("--{}\r\nContent-Disposition: form-data; name={}", kFormBoundary,
                        quoted_name(part.name));
    if (part.file_name) body += "; filename=" + quoted_name(*part.file_name);
    if (!part.type.empty()) body += "\r\nContent-Type: " + part.type;
    body += "\r\n\r\n" + part.text;
    if (part.file) append_file(body, *part.file);
    body += "\r\n";
  }
  body += fmt::format("--{}--\r\n", kFormBoundary);
  return body;
}

bool has_lost_its_file(std::string_view multipart_body) {
  const std::string body = replace_all(multipart_body, "\r\n", "\n");
  const std::string boundary = body.substr(0, body.find('\n'));
  if (!boundary.starts_with("--")) return false;
  for (auto at = body.find("; filename=\""); at != std::string::npos;
       at = body.find("; filename=\"", at + 1)) {
    const std::size_t content = body.find("\n\n", at);
    if (content == std::string::npos || body.compare(at + sizeof "; filename", 2, "\"\"") == 0)
      continue;
    if (body.find(boundary, content) <= content + 3) return true;
  }
  return false;
}

}  // namespace looplab::loadtests
