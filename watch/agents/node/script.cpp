#include "watch/agents/node/script.h"

#include <openssl/evp.h>
#include <boost/json/value.hpp>

#include <set>

#include "common/json.h"
#include "common/text.h"
#include "watch/agents/node/files.h"
#include "watch/agents/node/javascript.h"

namespace looplab::watch::node {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestWrittenLine = 500;  // a longer one is a minifier's
constexpr std::size_t kMostLinesInOne = 3;        // that a compiler may join into one

// The text of a data: URL.
std::string data_in(std::string_view url) {
  const std::string_view data = url.substr(url.find(',') + 1);
  if (!url.substr(0, url.find(',')).ends_with(";base64"))
    return path_of("file://" + std::string{data});
  std::string bytes(data.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(data.data()),
                  static_cast<int>(data.size()));
  return bytes.substr(0, bytes.find('\0'));
}

// In its eval modes, webpack keeps each module in a string that ends with the module's URL.
std::optional<std::string> module_in(const std::string& bundle, const std::string& url) {
  const std::string quoted = json_string(url);
  const std::size_t mark = bundle.find("sourceURL=" + quoted.substr(1, quoted.size() - 2));
  const std::size_t line = bundle.rfind('\n', mark) + 1;
  const std::size_t call = bundle.find("eval(", line);
  if (mark == std::string::npos || call > mark) return std::nullopt;
  const std::size_t start = bundle.find('"', call);
  std::size_t end = start + 1;
  while (end < bundle.size() && bundle[end] != '"') end += bundle[end] == '\\' ? 2 : 1;
  try {
    return std::string{
        parse_json(std::string_view{bundle}.substr(start, end + 1 - start)).as_string()};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string_view indent_of(std::string_view line) {
  return line.substr(0, line.find_first_not_of(" \t"));
}

}  // namespace

LoadedScript::LoadedScript(const std::string& url, const Script* description) {
  fs::path path = path_of(url);
  if (description && !description->text.empty()) running_.emplace(description->text);
  if (description && url.starts_with("webpack")) {
    path = working_directory() / "bundle";
    for (const std::string& host : description->hosts) {
      const std::optional<std::string> code =
          running_ ? std::nullopt : module_in(text_in(host), url);
      if (!code) continue;
      running_.emplace(*code);
      path = host;
    }
    file_ = find_source({.name = url}, path.parent_path());
  } else {
    file_ = source_file(path);
  }
  if (file_->origin != Origin::user) return;
  if (running_ && running_->all() == file_->text.all()) running_.reset();
  const bool is_unseen =
      description && description->text.empty() && !running_ && !description->is_as_on_disk;
  if (is_unseen) running_.emplace();
  find_map(path, description ? description->map : "");
}

void LoadedScript::find_map(const fs::path& path, const std::string& given) {
  constexpr std::string_view kLink = "# sourceMappingURL=";
  const std::string_view text = running_text().all();
  const std::size_t at = text.rfind(kLink);
  std::string_view link = at == std::string_view::npos ? "" : text.substr(at + kLink.size());
  link = link.substr(0, link.find_first_of(" \t\r\n"));
  const bool is_in_a_file = !link.empty() && !link.starts_with("data:");
  const fs::path map_file =
      is_in_a_file
          ? path.parent_path() / path_of(link.starts_with("file:") ? std::string{link}
                                                                   : "file://" + std::string{link})
          : path;
  map_directory_ = map_file.parent_path();
  // A tool may write a map beside the script, and leave out the link.
  const std::string json = is_in_a_file     ? text_in(map_file)
                           : !link.empty()  ? data_in(link)
                           : !given.empty() ? given
                           : running_       ? ""
                                            : text_in(path.string() + ".map");
  try {
    if (!json.empty()) map_.emplace(json);
  } catch (const std::exception&) {  // it is as good as none
  }
}

std::shared_ptr<const SourceFile> LoadedScript::file_of_source(int index) {
  std::shared_ptr<const SourceFile>& file = sources_[index];
  if (!file) file = find_source(std::move(map_->sources[index]), map_directory_);
  return file;
}

Place LoadedScript::locate(Position position) {
  if (!is_trusted_) return {file_};
  if (map_) {
    const SourceMap::Segment* segment = map_->find(position);
    if (!segment && !map_->on_line(position.line).empty())
      segment = map_->on_line(position.line).data();
    if (segment && segment->source >= 0)
      return {file_of_source(segment->source), segment->original};
    return {file_, running_ ? Position{} : position};
  }
  if (running_) return {file_, align(position), true};
  const bool is_minified = file_->text.line(position.line).size() > kLongestWrittenLine;
  return {file_, is_minified ? Position{} : position, is_minified};
}

Place LoadedScript::locate_line(int line) {
  if (!map_) return locate({line, 1});
  std::set<std::pair<int, int>> lines;
  for (const SourceMap::Segment& segment : map_->on_line(line)) {
    if (segment.source >= 0) lines.emplace(segment.source, segment.original.line);
    if (lines.size() > kMostLinesInOne) return {file_};
  }
  // A line's first segment may only be for its indent, and still belong to the line before.
  return locate({line, 1 + static_cast<int>(indent_of(running_text().line(line)).size())});
}

// With no map, code that a bundler only wrapped keeps its lines, all moved down alike. So this
// looks back for a line that the file has just once, and checks that the lines since then keep
// their shape.
Position LoadedScript::align(Position position) const {
  constexpr int kFurthestBack = 50;
  constexpr std::size_t kShortestTelling = 12;
  const std::string_view file = file_->text.all();
  for (int back = 0; back < kFurthestBack; ++back) {
    const std::string_view line = trimmed(running_->line(position.line - back));
    const std::size_t at =
        line.size() < kShortestTelling ? std::string_view::npos : file.find(line);
    if (at == std::string_view::npos || file.find(line, at + 1) != std::string_view::npos) continue;
    const int shift = file_->text.line_at(at) - (position.line - back);
    for (int each = position.line - back; each <= position.line; ++each) {
      const std::string_view running = running_->line(each);
      const std::string_view written = file_->text.line(each + shift);
      if (indent_of(running) != indent_of(written) ||
          trimmed(running).empty() != trimmed(written).empty())
        return {};
    }
    return {position.line + shift,
            back == 0 && trimmed(file_->text.line(position.line + shift)) == line ? position.column
                                                                                  : 1};
  }
  return {};
}

void LoadedScript::check(const Frame& frame) {
  const Position start{frame.start_line, frame.start_column};
  const std::string_view text = running_text().all();
  const bool is_named_function = !frame.name.empty() && is_name_character(frame.name[0]);
  if (text.empty() || frame.line > 0 || start <= Position{1, 1} || !is_named_function) return;
  const std::string_view code = text.substr(running_text().offset_of(start));
  const std::string_view word = first_name_in(code);
  is_trusted_ &= code.starts_with('(') || code.starts_with('<') || word == "async" ||
                 word == "class" || trimmed(code.substr(word.size(), 40)).starts_with("=>");
}

// The map has a name for the place where the minified one is declared, just before its parameters.
std::string LoadedScript::original_name_of(const Frame& frame) const {
  constexpr std::size_t kLongestHead = 40;
  const std::string_view name = last_name_in(frame.name);
  const SourceText& text = running_text();
  if (!map_ || name.empty() || text.all().empty()) return frame.name;
  const std::size_t start = text.offset_of({frame.start_line, frame.start_column});
  const std::size_t line_start = text.offset_of({frame.start_line, 1});
  const std::size_t from =
      std::max(line_start, start - std::min(start, kLongestHead + name.size()));
  // A capture starts a function at its keyword, before its name.
  const bool name_follows = first_name_in(text.all().substr(start)) == "function";
  const std::string_view head =
      name_follows ? text.all().substr(start, kLongestHead) : text.all().substr(from, start - from);
  const std::vector<std::size_t> found = find_calls(head, {std::string{name}});
  if (found.empty()) return frame.name;
  const std::size_t at = name_follows ? start + found.front() : from + found.back();
  const Position declared{
      frame.start_line,
      1 + static_cast<int>(utf16_length(text.all().substr(line_start, at - line_start)))};
  const SourceMap::Segment* segment = map_->find(declared);
  return segment && segment->generated == declared && segment->name >= 0
             ? map_->names[segment->name]
             : frame.name;
}

}  // namespace looplab::watch::node
