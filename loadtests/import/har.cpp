#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "common/json.h"
#include "common/text.h"
#include "loadtests/import/requests_file.h"
#include "loadtests/load/graphql.h"
#include "loadtests/load/traffic.h"
#include "watch/request_names.h"

namespace looplab::loadtests {
namespace {

namespace json = boost::json;

constexpr std::string_view kLeftOut = "FILL_IN";
constexpr std::size_t kShortestCredential = 8;

bool has_any(std::string_view text, std::string_view words) {
  return std::ranges::any_of(split(words, ' '), [lower = lower_case(text)](std::string_view word) {
    return lower.find(word) != std::string::npos;
  });
}

bool is_one_of(std::string_view text, std::string_view words) {
  return std::ranges::count(split(words, ' '), lower_case(text)) > 0;
}

// What to write in place of a field's value, if its name says that it is a credential.
std::string_view stand_in_for(std::string_view name) {
  if (has_any(
          name,
          "csrf xsrf refresh passw passphrase pwd secret signature credential session cookie") ||
      is_one_of(name, "pass pin otp sig sid code cvv cvc"))
    return kLeftOut;
  const bool is_token = has_any(name, "token jwt apikey api_key api-key authoriz authent -auth") ||
                        is_one_of(name, "key auth");
  if (!is_token && lower_case(name).ends_with("key")) return kLeftOut;
  return !is_token ? "" : has_any(name, "page next") ? kLeftOut : kToken;
}

// For text that is not taken apart by its fields.
bool mentions_a_credential(std::string_view text) {
  return has_any(text, "passw passphrase secret credential token apikey api_key sessionid");
}

struct Entry {
  std::string text(std::string_view key) const { return text_of(field_of(request, key)); }
  const json::array& list(std::string_view key) const { return items_of(field_of(request, key)); }

  const json::value& request;
  const json::value& response;
  Target target;
  bool is_json;
};

// Without the likes of ;jsessionid=.
std::string path_of(const Entry& entry) {
  const std::string path = entry.target.path();
  return path.substr(0, path.find(';'));
}

bool is_static(const json::value& entry, const Target& target) {
  const std::string type = text_of(field_of(entry, "_resourceType"));  // only Chromium says
  const std::string mime =
      text_of(field_of(field_of(field_of(entry, "response"), "content"), "mimeType"));
  return is_one_of(type, "image stylesheet script font media manifest websocket preflight") ||
         is_one_of(
             std::filesystem::path{target.path()}.extension().string(),
             ".js .mjs .css .map .ico .png .jpg .jpeg .gif .svg .webp .woff .woff2 .ttf .wasm") ||
         (!is_one_of(type, "xhr fetch") &&
          has_any(mime, "image/ font/ audio/ video/ javascript text/css"));
}

std::vector<Entry> entries_in(const json::value& har) {
  std::vector<Entry> entries;
  for (const json::value& entry : items_of(har.at("log").at("entries"))) {
    const json::value& request = field_of(entry, "request");
    const json::value& response = field_of(entry, "response");
    const std::string url = text_of(field_of(request, "url"));
    if (!url.starts_with("http") || field_of(request, "method") == "OPTIONS") continue;
    try {
      Target target = Target::parse(url, {.accepts_any = true});
      const bool is_data =
          has_any(text_of(field_of(field_of(response, "content"), "mimeType")), "json");
      if (!is_static(entry, target))
        entries.push_back({request, response, std::move(target), is_data});
    } catch (const std::runtime_error&) {  // looplab could not send it
    }
  }
  return entries;
}

// The one that was asked for, or else the one that gave the most kinds of data. A page's beacons
// may be many, but they are all alike.
std::string main_origin(const std::vector<Entry>& entries, const std::string& wanted) {
  std::map<std::string, std::pair<std::set<std::string>, std::size_t>> tallies;
  for (const Entry& entry : entries) {
    auto& [paths, count] = tallies[entry.target.origin()];
    if (entry.is_json) paths.insert(entry.target.path());
    ++count;
  }
  if (tallies.contains(wanted) || tallies.empty()) return wanted;
  const auto weight = [](const auto& each) {
    return std::pair{each.second.first.size(), each.second.second};
  };
  return std::ranges::max_element(tallies, {}, weight)->first;
}

// Takes the credentials out of one request: by their names, and wherever else their values stand.
class Redactor {
 public:
  explicit Redactor(const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      for (const char* list : {"headers", "cookies", "queryString"}) {
        for (const json::value& each : entry.list(list)) {
          const std::string value = text_of(field_of(each, "value"));
          const std::string last_word = value.substr(value.rfind(' ') + 1);
          const bool is_secret = list == std::string_view{"cookies"}
                                     ? last_word.size() > 2 * kShortestCredential
                                     : !stand_in_for(text_of(field_of(each, "name"))).empty();
          if (is_secret && last_word.size() >= kShortestCredential) values_.insert(last_word);
        }
      }
    }
  }

  std::string text(std::string text) const {
    for (const std::string& value : values_) text = replace_all(text, value, kLeftOut);
    return text;
  }

  std::string pairs(std::string_view encoded) const {
    std::vector<std::string> parts;
    for (const std::string_view pair : split(encoded, '&')) {
      const std::string_view name = pair.substr(0, pair.find('='));
      std::string_view stand_in = stand_in_for(name);
      const std::string_view value = pair.substr(std::min(name.size() + 1, pair.size()));
      if (stand_in == kToken && parse_integer(value, 0, 99'999))
        stand_in = "";  // as for max_tokens
      if (stand_in.empty() && mentions_a_credential(value)) stand_in = kLeftOut;
      parts.push_back(stand_in.empty() ? text(std::string{pair})
                                       : fmt::format("{}={}", name, stand_in));
    }
    return fmt::to_string(fmt::join(parts, "&"));
  }

  std::string body(const std::string& recorded) const {
    try {
      json::value document = parse_json(recorded);
      return redact(document) ? text(json::serialize(document)) : text(recorded);
    } catch (const JsonError&) {
      const bool is_form = recorded.find('=') != std::string::npos &&
                           recorded.find_first_of(" <{\"\n") == std::string::npos;
      return is_form                           ? pairs(recorded)
             : mentions_a_credential(recorded) ? std::string{kLeftOut}
                                               : text(recorded);
    }
  }

 private:
  // Whatever is within a credential is one too. A GraphQL query may have one as an argument.
  static bool redact(json::value& value, std::string_view stand_in = "") {
    bool has_changed = false;
    if (json::array* items = value.if_array()) {
      for (json::value& item : *items) has_changed |= redact(item, stand_in);
    } else if (json::object* fields = value.if_object()) {
      for (auto& each : *fields)
        has_changed |= redact(each.value(), stand_in.empty() ? stand_in_for(each.key()) : kLeftOut);
    } else {
      const std::string text = text_of(value);
      const bool has_literal =
          text.find_first_of("\"=") != std::string::npos && mentions_a_credential(text);
      has_changed = has_literal || (value.is_string() ? !stand_in.empty()
                                                      : value.is_number() && stand_in == kLeftOut);
      if (has_changed) value = stand_in.empty() ? kLeftOut : stand_in;
    }
    return has_changed;
  }

  std::set<std::string> values_;
};

// A browser's own headers, and those that make a request conditional, are left out.
void add_headers(ImportedRequest& request, const Entry& entry, const Redactor& redactor) {
  bool has_token = false;  // and there is only one
  for (const json::value& header : entry.list("headers")) {
    const std::string name = text_of(field_of(header, "name"));
    const std::string value = text_of(field_of(header, "value"));
    if (equals_ignoring_case(name, "cookie")) {
      request.comments.emplace_back(
          "Its cookies are left out. If it needs one, add -b 'NAME=...'.");
    } else if (!stand_in_for(name).empty()) {
      const std::string scheme = value.substr(0, value.find(' ') + 1);
      if (stand_in_for(name) == kToken)
        request.add("-H",
                    fmt::format("{}: {}{}", name,
                                is_one_of(trimmed(scheme), "bearer basic token") ? scheme : "",
                                std::exchange(has_token, true) ? kLeftOut : kToken));
    } else if ((lower_case(name).starts_with("x-") && !has_any(name, "key")) ||
               is_one_of(name, "accept accept-language content-type")) {
      if (!value.starts_with("multipart/") && value != "*/*")
        request.add("-H", printable(name + ": " + redactor.text(value)));
    }
  }
}

// Chromium leaves out a file's bytes, and may give the parts only as text.
void add_form(ImportedRequest& request, const std::string& recorded, const Redactor& redactor) {
  constexpr std::string_view kName = "form-data; name=\"";
  const std::string boundary = "\r\n" + recorded.substr(0, recorded.find("\r\n"));
  for (auto at = recorded.find(kName); at != std::string::npos; at = recorded.find(kName, at)) {
    at += kName.size();
    const std::string name = recorded.substr(at, recorded.find('"', at) - at);
    const std::size_t content = std::min(recorded.find("\r\n\r\n", at), recorded.size() - 4) + 4;
    if (recorded.find("filename=", at) < content) {
      request.add("-F", name + "=@FILE");
    } else {
      const std::string value =
          recorded.substr(content, recorded.find(boundary, content) - content);
      request.add("--form-string",
                  name + '=' +
                      (stand_in_for(name).empty() ? redactor.body(value)
                                                  : std::string{stand_in_for(name)}));
    }
  }
}

ImportedRequest to_request(const Entry& entry, const Redactor& redactor) {
  const std::string& target = entry.target.path_and_query;
  ImportedRequest request{entry.text("method"), redactor.text(path_of(entry))};
  if (target != entry.target.path())
    request.path_and_query += '?' + redactor.pairs(target.substr(target.find('?') + 1));
  add_headers(request, entry, redactor);
  const json::value& posted = field_of(entry.request, "postData");
  const std::string body = text_of(field_of(posted, "text"));
  const auto is_multipart = [](const json::value& header) {
    return text_of(field_of(header, "value")).starts_with("multipart/");
  };
  if (std::ranges::any_of(entry.list("headers"), is_multipart)) {
    add_form(request, body, redactor);
    if (body.empty() || body.find("filename=") != std::string::npos)
      request.comments.emplace_back(
          "The recording lacks this form's files. Give each as -F name=@FILE.");
  } else if (!body.empty()) {
    request.add("--data-raw", redactor.body(body));
  }
  const auto has_gap = [](const auto& option) {
    return option.second.find(kLeftOut) != std::string::npos;
  };
  request.is_held_back = request.path_and_query.find(kLeftOut) != std::string::npos ||
                         std::ranges::any_of(request.options, has_gap);
  if (request.is_held_back)
    request.comments.push_back(
        fmt::format("Fill in each {}: it looked like a credential.", kLeftOut));
  if (has_any(text_of(field_of(field_of(entry.response, "content"), "mimeType")), "event-stream")) {
    request.comments.emplace_back("This is an event stream. It can be loaded only if it ends.");
    request.is_held_back = true;
  }
  const std::string status = text_of(field_of(entry.response, "status"));
  if (parse_integer(status, 300, 399) && status != "304")
    request.comments.push_back("@expect-status " + status);
  return request;
}

// Requests that differ only in their ids and values are repeats.
std::string shape_of(const Entry& entry) {
  std::string shape = watch::RequestNames{}.name_of({entry.text("method"), path_of(entry)});
  for (const json::value& each : entry.list("queryString"))
    shape += ' ' + text_of(field_of(each, "name"));
  const std::string body = text_of(field_of(field_of(entry.request, "postData"), "text"));
  const std::optional<std::string> operation =
      graphql_operation_of(entry.target.path_and_query, body);
  return shape + (operation == "" ? entry.target.path_and_query + body : operation.value_or(""));
}

}  // namespace

Import import_har(const json::value& har, const std::string& origin) {
  const std::vector<Entry> entries = entries_in(har);
  const std::string recorded = main_origin(entries, origin);
  const Redactor redactor{entries};
  Import import;
  std::set<std::string> shapes;
  for (const Entry& entry : entries) {
    if (entry.target.origin() == recorded && shapes.insert(shape_of(entry)).second)
      import.requests.push_back(to_request(entry, redactor));
  }
  import.comments.push_back(
      fmt::format("These are {} of the {} that were recorded. The others were other hosts', static "
                  "files or repeats.",
                  import.requests.size(), items_of(har.at("log").at("entries")).size()));
  return import;
}

}  // namespace looplab::loadtests
