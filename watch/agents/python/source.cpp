#include "watch/agents/python/source.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <regex>

#include "common/text.h"

namespace looplab::watch::python {
namespace {

constexpr std::size_t kLongestCall = 4000;

std::string first_name_after(std::string_view path, std::size_t at) {
  path.remove_prefix(at);
  return std::string{path.substr(0, path.find_first_of("/.>"))};
}

bool is_in_name(char each) {
  return std::isalnum(static_cast<unsigned char>(each)) || each == '_' || each == '.';
}

std::string name_before(std::string_view code, std::size_t end) {
  constexpr std::string_view kKeywords[] = {"",       "and",   "assert", "await", "elif", "else",
                                            "for",    "if",    "in",     "is",    "not",  "or",
                                            "return", "while", "with",   "yield"};
  std::size_t start = end;
  while (start > 0 && is_in_name(code[start - 1])) --start;
  while (start < end && code[start] == '.') ++start;  // a method of some longer expression
  const std::string_view name = code.substr(start, end - start);
  return std::ranges::count(kKeywords, name) > 0 ? "" : std::string{name};
}

// Gives the offset of its closing quote.
std::size_t end_of_string(std::string_view code, std::size_t start) {
  const std::string triple(3, code[start]);
  const std::string quote = code.substr(start).starts_with(triple) ? triple : triple.substr(2);
  std::size_t at = start + quote.size();
  while (at < code.size() && !code.substr(at).starts_with(quote)) at += code[at] == '\\' ? 2 : 1;
  return at + quote.size() - 1;
}

std::size_t indent_of(std::string_view line) { return line.find_first_not_of(" \t"); }

bool is_code(std::string_view line) {
  return !trimmed(line).empty() && !trimmed(line).starts_with('#');
}

std::string lines_of(const Frame& frame, const SourceText& text, int last) {
  std::string code;
  for (int line = frame.line; line <= last && code.size() < kLongestCall; ++line)
    code += text.line(line);
  return code;
}

}  // namespace

SourceFile source_file(const std::string& path) {
  constexpr std::string_view kFrozen = "<frozen ";
  static const std::regex packages{".*/(site|dist)-packages/"};
  static const std::regex standard_library{R"(/python3\.\d+t?/)"};
  SourceFile file{path, Origin::runtime};
  std::smatch found;
  if (path.size() < kLongestCall && std::regex_search(path, found, packages)) {
    file.origin = Origin::package;
    file.library = first_name_after(path, found.length());
  } else if (path.starts_with(kFrozen)) {
    file.library = first_name_after(path, kFrozen.size());
  } else if (std::regex_search(path, found, standard_library)) {
    file.library = first_name_after(path, found.position() + found.length());
  } else if (path.starts_with('/')) {
    file = {std::filesystem::path{path}.lexically_normal(), Origin::user};
    file.text = SourceText{text_in(path)};
    file.is_missing = file.text.all().empty();
  } else {
    file.origin = Origin::native;  // code that was generated, as for a dataclass
  }
  return file;
}

std::vector<std::string> calls_in(std::string_view code) {
  std::vector<std::string> open;
  std::vector<std::string> calls;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char each = code[at];
    if (each == '"' || each == '\'') at = end_of_string(code, at);
    if (each == '#') at = std::min(code.find('\n', at), code.size());
    if (each == '(') open.push_back(name_before(code, at));
    if (each != ')' || open.empty()) continue;
    calls.push_back(open.back());
    open.pop_back();
  }
  calls.insert(calls.end(), open.rbegin(), open.rend());
  std::erase(calls, "");
  return calls;
}

std::vector<std::string> calls_at(const Frame& frame, const SourceText& text) {
  if (frame.end_line == 0) return {};
  std::string code = lines_of(frame, text, frame.end_line);
  if (frame.end_column == 0) return calls_in(code);
  // Its columns count bytes.
  const std::size_t last_line = lines_of(frame, text, frame.end_line - 1).size();
  code.resize(std::min(code.size(), last_line + frame.end_column - 1));
  const std::vector<std::string> calls = calls_in(code.erase(0, frame.column - 1));
  if (calls.empty() || !code.ends_with(')')) return {};
  return {calls.back()};
}

std::string function_handed_over(const Frame& frame, const SourceText& text) {
  static const std::regex hand_over{
      R"((?:(?:to_thread|run_in_threadpool|run_sync)\(|run_in_executor\([^,]*,)\s*)"
      R"((?:[\w.]*partial\(\s*)?([\w.]+))"};
  const std::string code = lines_of(frame, text, frame.line + 2).substr(0, 400);
  std::smatch found;
  const bool is_here = std::regex_search(code, found, hand_over) &&
                       found.position() < std::ssize(text.line(frame.line));
  return is_here ? found.str(1) : "";
}

bool is_in_awaiting_loop(const Frame& frame, const SourceText& text) {
  std::size_t indent = indent_of(text.line(frame.line)) + 1;
  for (int head = frame.line; head > frame.start_line; --head) {
    if (!is_code(text.line(head)) || indent_of(text.line(head)) >= indent) continue;
    indent = indent_of(text.line(head));
    const std::string_view start = trimmed(text.line(head));
    if (start.starts_with("async for ")) return true;
    if (!start.starts_with("for ") && !start.starts_with("while ")) continue;
    const int last = text.line_at(text.all().size());
    for (int line = head; line <= last; ++line) {
      if (!is_code(text.line(line))) continue;
      if (line > head && indent_of(text.line(line)) <= indent) break;
      if (text.line(line).find("await ") != std::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace looplab::watch::python
