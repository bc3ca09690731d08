#include "loadtests/load/curl_command.h"

#include <fmt/format.h>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include <algorithm>
#include <regex>

#include "common/byte_set.h"
#include "common/files.h"
#include "common/text.h"
#include "loadtests/load/form.h"
#include "loadtests/load/shell_words.h"

namespace looplab::loadtests {
namespace {

using Value = const std::string&;

// What the options of one command have said so far.
struct Draft {
  std::filesystem::path find_file(const std::filesystem::path& name) const {
    if (name == "-") throw std::runtime_error{"there is no standard input to read; name a file"};
    return exists(name) || !exists(directory / name) ? name : directory / name;
  }

  std::string read_file(const std::filesystem::path& name) const {
    return read_whole_file(find_file(name));
  }

  std::string text_or_file(Value value) const {
    return value.starts_with('@') ? read_file(value.substr(1)) : value;
  }

  void add_data(std::string part, const char* separator = "&") {
    data = data ? std::move(*data) + separator + part : std::move(part);
  }

  std::filesystem::path directory;
  Trust trust;
  std::vector<std::string> urls;
  std::string method;
  std::optional<std::string> data;
  std::optional<std::filesystem::path> upload;
  std::vector<FormPart> form;
  Headers given;                     // with -H
  std::vector<std::string> removed;  // with -H 'Name:'
  Headers implied;                   // by other options, which -H overrides
  bool sends_data_as_query = false;
  bool has_globs = true;
  bool keeps_dot_segments = false;
};

void add_header(Draft& draft, Value value) {
  if (value.starts_with('@')) {
    const std::string lines = draft.read_file(value.substr(1));
    for (const std::string_view line : split(without_byte_order_mark(lines), '\n')) {
      if (!trimmed(line).empty()) draft.given.add(Headers::parse(line));
    }
  } else if (value.ends_with(';') && value.find(':') == std::string::npos) {
    draft.given.add(Headers::parse(value.substr(0, value.size() - 1) + ':'));
  } else if (Headers::Header header = Headers::parse(value); header.value.empty()) {
    draft.removed.push_back(header.name);
  } else {
    draft.given.add(std::move(header));
  }
}

void imply(Draft& draft, std::string_view name, std::string_view value) {
  if (value.empty()) return draft.removed.push_back(std::string{name});
  draft.implied.set(Headers::parse(fmt::format("{}: {}", name, value)));
}

void add_cookie(Draft& draft, Value value) {
  if (value.find('=') == std::string::npos) {
    throw std::runtime_error{"a cookie file is not supported; give the cookies, as in -b 'a=1'"};
  }
  const Headers::Header* earlier = draft.implied.find("Cookie");
  imply(draft, "Cookie", earlier ? earlier->value + "; " + value : value);
}

void add_user(Draft& draft, Value value) {
  if (value.find(':') == std::string::npos) throw std::runtime_error{"write it as USER:PASSWORD"};
  imply(draft, "Authorization", basic_authorization(value));
}

void add_form_data(Draft& draft, Value value) {
  std::string part = draft.text_or_file(value);
  if (value.starts_with('@')) std::erase_if(part, [](char c) { return c == '\r' || c == '\n'; });
  draft.add_data(std::move(part));
}

// "content", "=content", "name=content", "@file" or "name@file".
void add_urlencoded_data(Draft& draft, Value value) {
  const std::size_t mark = value.find('=') != std::string::npos ? value.find('=') : value.find('@');
  const std::string name = mark == std::string::npos ? "" : value.substr(0, mark);
  const std::string rest = value.substr(mark + 1);
  const bool is_file = mark != std::string::npos && value[mark] == '@';
  const std::string encoded =
      replace_all(url_encoded(is_file ? draft.read_file(rest) : rest), "%20", "+");
  draft.add_data((name.empty() ? "" : name + '=') + encoded);
}

void add_json(Draft& draft, Value value) {
  draft.add_data(draft.text_or_file(value), "");
  imply(draft, "Content-Type", "application/json");
  imply(draft, "Accept", "application/json");
}

void add_inline_data(Draft& draft, Value text) {
  if (has_lost_its_file(text)) {
    throw std::runtime_error{
        "the browser left the uploaded file's bytes out of this command; send the form with -F "
        "name=@file"};
  }
  draft.add_data(text);
}

void add_binary_data(Draft& draft, Value text) {
  text.starts_with('@') ? draft.add_data(draft.text_or_file(text)) : add_inline_data(draft, text);
}

void add_form_part(Draft& draft, Value value) {
  FormPart& part = draft.form.emplace_back(FormPart::parse(value));
  if (part.file) part.file = draft.find_file(*part.file);
}

void add_form_string(Draft& draft, Value value) {
  if (value.find('=') == std::string::npos) throw std::runtime_error{"write it as name=value"};
  draft.form.push_back({value.substr(0, value.find('=')), value.substr(value.find('=') + 1)});
}

void ignore(Draft& /*draft*/, Value /*value*/) {}

struct Option {
  std::string_view names;
  bool takes_value;
  void (*apply)(Draft&, Value);
};

constexpr Option kOptions[] = {
    {"--url", true, [](Draft& draft, Value url) { draft.urls.push_back(url); }},
    {"-X --request", true, [](Draft& draft, Value name) { draft.method = checked_method(name); }},
    {"-I --head", false, [](Draft& draft, Value) { draft.method = "HEAD"; }},
    {"-G --get", false, [](Draft& draft, Value) { draft.sends_data_as_query = true; }},
    {"-g --globoff", false, [](Draft& draft, Value) { draft.has_globs = false; }},
    {"--path-as-is", false, [](Draft& draft, Value) { draft.keeps_dot_segments = true; }},
    {"-H --header", true, add_header},
    {"-b --cookie", true, add_cookie},
    {"-u --user", true, add_user},
    {"--oauth2-bearer", true,
     [](Draft& draft, Value token) { imply(draft, "Authorization", "Bearer " + token); }},
    {"-A --user-agent", true, [](Draft& draft, Value name) { imply(draft, "User-Agent", name); }},
    {"-e --referer", true,
     [](Draft& draft, Value url) { imply(draft, "Referer", replace_all(url, ";auto", "")); }},
    {"--compressed", false,
     [](Draft& draft, Value) { imply(draft, "Accept-Encoding", "deflate, gzip"); }},
    {"-d --data --data-ascii", true, add_form_data},
    {"--data-raw", true, add_inline_data},
    {"--data-binary", true, add_binary_data},
    {"-F --form", true, add_form_part},
    {"--form-string", true, add_form_string},
    {"--data-urlencode", true, add_urlencoded_data},
    {"--json", true, add_json},
    {"-T --upload-file", true, [](Draft& draft, Value name) { draft.upload = name; }},
    {"-k --insecure", false, [](Draft& draft, Value) { draft.trust.accepts_any = true; }},
    {"--cacert", true, [](Draft& draft, Value name) { draft.trust.ca_file = name; }},
    // These leave the request as it is. A redirect that -L would follow is reported before any
    // load.
    {"-s --silent -S --show-error -v --verbose -i --include --show-headers -f --fail "
     "--fail-with-body -L --location -N --no-buffer -# --progress-bar --no-progress-meter "
     "-O --remote-name -J --remote-header-name --http1.1 --basic -q",
     false, ignore},
    {"-o --output -w --write-out -D --dump-header -c --cookie-jar -m --max-time --connect-timeout "
     "--retry --max-redirs",
     true, ignore},
};

const Option& find_option(std::string_view name, int line) {
  for (const Option& option : kOptions) {
    if (std::ranges::count(split(option.names, ' '), name) > 0) return option;
  }
  throw LineError{line,
                  fmt::format("curl's {} is not supported, and leaving it out could change the "
                              "request; remove it, or say the same with -H and --data-binary",
                              printable(name))};
}

// Applies the options in one word, such as --silent or -sXPOST, and moves past any value.
void read_options(Draft& draft, std::vector<Word>::const_iterator& word,
                  std::vector<Word>::const_iterator end) {
  const int line = word->line;
  const bool is_long = word->text.starts_with("--");
  for (std::string rest = word->text.substr(1); !rest.empty();) {
    const std::string name = '-' + rest.substr(0, is_long ? rest.find('=') : 1);
    const bool has_value_attached = rest.size() >= name.size();
    rest.erase(0, is_long ? name.size() : 1);
    const Option& option = find_option(name, line);
    if (option.takes_value && !has_value_attached) {
      if (++word == end) throw LineError{line, name + " needs a value"};
      rest = word->text;
    }
    try {
      option.apply(draft, option.takes_value || is_long ? std::exchange(rest, {}) : "");
    } catch (const std::runtime_error& error) {
      throw LineError{line, fmt::format("{}: {}", name, error.what())};
    }
  }
}

// Browsers put a backslash before each character that curl would take for part of a pattern.
std::string without_glob_escapes(std::string url) {
  static const std::regex pattern{R"((^|[^\\])(\[\w+-\w+(:\d+)?\]|\{[^{}":]*,[^{}":]*\}))"};
  if (url.size() < 4096 && std::regex_search(url, pattern)) {
    throw std::runtime_error{
        "curl would take its [a-b] or {a,b} for several URLs; write {{n}}, or add -g"};
  }
  for (const std::string_view escaped : {"\\[", "\\]", "\\{", "\\}"})
    url = replace_all(url, escaped, escaped.substr(1));
  return url;
}

void remove_dot_segments(Target& target) {
  const std::string path = target.path();
  const auto parsed = boost::urls::parse_origin_form(path);
  if (!parsed || (path.find("/./") == std::string::npos && path.find("/..") == std::string::npos))
    return;
  target.path_and_query.replace(0, path.size(),
                                boost::urls::url{*parsed}.normalize_path().buffer());
}

Request to_request(Draft& draft) {
  if (draft.urls.size() != 1) {
    throw std::runtime_error{
        fmt::format("a command needs one URL, and this has {}; check its "
                    "quotes, and the backslash at the end of each line",
                    draft.urls.size())};
  }
  if (int{draft.upload.has_value()} + int{draft.data.has_value()} + int{!draft.form.empty()} > 1)
    throw std::runtime_error{"only one of -T, -d and -F can give the body"};
  const std::string& url = draft.urls.front();
  Request request{Target::parse(draft.has_globs ? without_glob_escapes(url) : url, draft.trust)};
  if (!draft.keeps_dot_segments) remove_dot_segments(request.target);
  Headers& headers = request.target.headers;
  if (draft.data && draft.sends_data_as_query) {
    std::string& target = request.target.path_and_query;
    target =
        request_target(target + (target.find('?') == std::string::npos ? '?' : '&') + *draft.data);
  } else if (draft.data) {
    request.method = "POST";
    request.body = Body{std::move(*draft.data)};
    headers.add({"Content-Type", "application/x-www-form-urlencoded"});
  } else if (!draft.form.empty()) {
    request.method = "POST";
    request.body = Body{form_body(draft.form)};
  } else if (draft.upload) {
    request.method = "PUT";
    request.body = Body{draft.read_file(*draft.upload)};
    std::string& target = request.target.path_and_query;
    if (target.ends_with('/')) target = request_target(target + draft.upload->filename().string());
  }
  if (!draft.method.empty()) request.method = draft.method;
  headers.set_all(draft.implied);
  for (const std::string& name : draft.removed) headers.erase(name);
  headers.set_all(draft.given);
  if (!draft.form.empty()) {
    const Headers::Header* given = headers.find("Content-Type");
    const std::string type =
        given ? given->value.substr(0, given->value.find(';')) : "multipart/form-data";
    headers.set({"Content-Type", fmt::format("{}; boundary={}", type, kFormBoundary)});
  }
  return request;
}

Request read_command(const std::vector<Word>& command, Draft draft) {
  const auto& [program, line] = command.front();
  if (program != "curl" && program != "curl.exe") {
    throw LineError{line, program.starts_with('-')
                              ? "it starts with an option; end the line before it with a backslash"
                              : "it is not a curl command; start a comment with #"};
  }
  for (auto word = command.begin() + 1; word != command.end(); ++word) {
    if (word->text.starts_with('-')) {
      read_options(draft, word, command.end());
    } else {
      draft.urls.push_back(word->text);
    }
  }
  try {
    return to_request(draft);
  } catch (const std::runtime_error& error) {
    throw LineError{command.front().line, error.what()};
  }
}

// Those above a command that is itself commented out are that command's.
CurlCommand read_comments(const std::vector<Word>& comments) {
  CurlCommand command;
  for (const auto& [text, line] : comments) {
    const std::string word = text.substr(0, text.find_first_of(" \t"));
    const std::string value{trimmed(std::string_view{text}.substr(word.size()))};
    if (word == "curl") command = {};
    if (word != "@name" && !word.starts_with("@expect")) continue;
    try {
      if (value.empty()) throw std::runtime_error{printable(word) + " needs a value"};
      if (word == "@name") {
        command.name = printable(value);
      } else if (word == "@expect-status") {
        command.expected.statuses = Expectation::parse_statuses(value);
      } else if (word == "@expect-body") {
        command.expected.body_text = value;
      } else {
        throw std::runtime_error{"write @expect-status or @expect-body"};
      }
    } catch (const std::runtime_error& error) {
      throw LineError{line, error.what()};
    }
  }
  return command;
}

}  // namespace

std::vector<CurlCommand> read_curl_commands(std::string_view script, const Trust& trust,
                                            const std::filesystem::path& directory) {
  std::vector<CurlCommand> commands;
  for (const auto& [words, comments] : split_shell_commands(script))
    commands.emplace_back(read_comments(comments)).request =
        read_command(words, {directory, trust});
  return commands;
}

std::string checked_method(std::string_view method) {
  if (method.empty() || !kTokenBytes.has_all_of(method)) {
    throw std::runtime_error{"a method is one word, such as POST"};
  }
  return std::string{method};
}

}  // namespace looplab::loadtests
