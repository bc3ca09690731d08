#include "cli/run_routes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/files.h"
#include "common/text.h"
#include "loadtests/load/curl_command.h"
#include "loadtests/load/graphql.h"
#include "loadtests/load/shell_words.h"
#include "watch/request_names.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

// People paste what their other tools take.
void check_is_only_a_url(std::string_view url) {
  const std::string_view word = url.substr(0, url.find_first_of(" \t\n"));
  refuse_if(word == "curl", "put curl commands in a file, and give --requests FILE");
  if (word.empty() || !std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; }))
    return;
  throw std::runtime_error{fmt::format("a method goes apart from its URL: write -X {} URL", word)};
}

std::string read_body(const std::string& file) {
  std::error_code no_such_name;
  if (std::filesystem::exists(file, no_such_name)) return read_whole_file(file);
  refuse_if(file.find_first_of("{[=\"") != std::string::npos,
            "--body takes a file, not the text itself; save it as body.json, or give "
            "--body <(echo '...') -H 'Content-Type: application/json'");
  return read_whole_file(file.starts_with('@') ? file.substr(1) : file);
}

std::vector<CurlCommand> commands_from_urls(const RunOptions& options) {
  const bool has_body = !options.body_file.empty();
  const Body body{has_body ? read_body(options.body_file) : ""};
  std::string method =
      options.method.empty() ? (has_body ? "POST" : "GET") : checked_method(options.method);
  for (char& letter : method) letter = static_cast<char>(std::toupper(letter));

  std::vector<CurlCommand> commands;
  for (const std::string& url : options.urls) {
    check_is_only_a_url(trimmed(url));
    Request& request =
        commands.emplace_back(CurlCommand{{Target::parse(url, options.trust), method, body}})
            .request;
    if (options.body_file.ends_with(".json"))
      request.target.headers.add({"Content-Type", "application/json"});
  }
  return commands;
}

std::vector<CurlCommand> commands_from_file(const std::filesystem::path& file, const Trust& trust) {
  if (file.empty()) return {};
  try {
    std::vector<CurlCommand> commands =
        read_curl_commands(read_text_file(file), trust, file.parent_path());
    refuse_if(commands.empty(), file.string() + " has no curl command");
    return commands;
  } catch (const LineError& error) {
    throw std::runtime_error{fmt::format("{}, {}", file.string(), error.what())};
  }
}

bool is_reserved(std::string_view name) {
  return is_idle_name(name) || name == kMixRun || name == kOutsideLoadRun;
}

// Its own name, its GraphQL operation's, or its path, with the method if it takes that.
std::string name_of(const CurlCommand& command, const std::vector<CurlCommand>& all,
                    const std::string& operation) {
  refuse_if(is_reserved(command.name),
            fmt::format("@name {} is taken; choose another", command.name));
  if (!command.name.empty()) return command.name;
  if (!operation.empty() && !is_reserved(operation)) return operation;
  const std::string path = command.request.target.path();
  const bool needs_method = std::ranges::any_of(all, [&](const CurlCommand& other) {
    return other.request.target.path() == path && other.request.method != command.request.method;
  });
  return needs_method ? command.request.method + ' ' + path : path;
}

Route route_of(const CurlCommand& command, const std::vector<CurlCommand>& all,
               const RunOptions& options) {
  const Request& request = command.request;
  const auto operation = graphql_operation_of(request.target.path_and_query, request.body.view());
  Expectation expected = command.expected;
  if (expected.statuses.empty() && !options.expected_statuses.empty())
    expected.statuses = Expectation::parse_statuses(options.expected_statuses);
  if (expected.body_text.empty()) expected.body_text = options.expected_body;
  expected.refuses_graphql_errors = operation && expected.body_text != "errors";
  return {name_of(command, all, operation.value_or("")), request, expected};
}

// Short enough to tell nothing of a password in the request.
std::string fingerprint_of(const Request& request) {
  std::string text =
      request.method + request.target.path_and_query + watch::fingerprint_of(request.body.view());
  for (const auto& [name, value] : request.target.headers) {
    const auto is = [&header = name](std::string_view other) {
      return equals_ignoring_case(header, other);
    };
    if (!is("Host") && !is("User-Agent") && !is("Authorization") && !is("Cookie"))
      text += value;  // those may change between runs
  }
  return watch::fingerprint_of(text).substr(0, 4);
}

// Those that share a name are numbered, and `compare` knows them by their requests.
void tell_apart(std::vector<Workload>& workloads) {
  std::map<std::string, std::vector<Workload*>> by_name;
  for (Workload& workload : workloads) by_name[workload.name].push_back(&workload);
  for (const auto& [name, alike] : by_name) {
    for (std::size_t i = 0; i < alike.size() && alike.size() > 1; ++i) {
      Route& route = alike[i]->routes.front();
      alike[i]->fingerprint = fingerprint_of(route.request());
      if (i > 0) alike[i]->name = route.name = fmt::format("{} #{}", name, i + 1);
    }
  }
}

// It may need the Host or the credentials that were given for the whole run, but those never go to
// another origin. The headers of a pasted command are that request's own.
Target health_target(const RunOptions& options, const Request* load, const Headers& shared) {
  const std::string url = options.health.empty() ? "/health" : options.health;
  Target health =
      Target::parse(url.starts_with('/') ? load->target.origin() + url : url, options.trust);
  health.headers.set({"User-Agent", kKubeletUserAgent});
  if (load && health.origin() != load->target.origin()) return health;
  if (load) {
    health.trust = load->target.trust;
    health.tls = load->target.tls;
    if (const Headers::Header* host = load->target.headers.find("Host")) health.headers.set(*host);
  }
  for (const Headers::Header& header : shared) {
    if (!lower_case(header.name).starts_with("content-") &&
        header.value.find(kToken) == std::string::npos)
      health.headers.set(header);
  }
  return health;
}

}  // namespace

std::vector<Workload> workloads_of(const RunOptions& options) {
  Headers given;
  for (const std::string& line : options.headers) given.add(Headers::parse(line));
  std::vector<CurlCommand> commands = commands_from_urls(options);
  for (CurlCommand& command : commands_from_file(options.requests_file, options.trust))
    commands.push_back(std::move(command));
  if (commands.empty()) return {{kOutsideLoadRun, {}, health_target(options, nullptr, given)}};
  for (CurlCommand& command : commands) command.request.target.headers.set_all(given);

  const auto token = std::make_shared<Token>(options.token_command);
  std::vector<Workload> workloads;
  bool uses_token = false;
  for (const CurlCommand& command : commands) {
    Route route = route_of(command, commands, options);
    route.token = token;
    uses_token |= route.needs_token();
    const Request& request = command.request;
    refuse_if(options.uses_wrk && (route.counts_up() || route.needs_token() ||
                                   request.method == "HEAD" || !route.expected.body_text.empty()),
              "wrk cannot count up {{n}}, fill in {{token}}, search a body or read replies to "
              "HEAD; leave out --wrk");
    Headers shared = given;
    const Headers::Header* credentials = request.target.headers.find("Authorization");
    if (credentials && workloads.size() < options.urls.size()) shared.set(*credentials);
    Target health = health_target(options, &request, shared);
    workloads.push_back({route.name, {route}, std::move(health)});
  }
  refuse_if(uses_token && options.token_command.empty(),
            "a request has {{token}}; give --token-from a command that prints it");
  refuse_if(!uses_token && !options.token_command.empty(),
            "no request has {{token}}; add it, as in -H 'Authorization: Bearer {{token}}'");
  tell_apart(workloads);
  return workloads;
}

}  // namespace looplab::cli
