#include "cli/run_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/files.h"
#include "common/text.h"
#include "loadtests/load/curl_command.h"
#include "loadtests/load/shell_words.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

void refuse_if(bool is_wrong, std::string_view advice) {
  if (is_wrong) throw std::runtime_error{std::string{advice}};
}

void check_combination(const RunOptions& options) {
  const bool has_routes = !options.urls.empty() || !options.requests_file.empty();
  refuse_if(!has_routes && options.health.empty(),
            "name a URL to load, or --requests FILE, or only --health URL to probe it");
  refuse_if(!has_routes && options.health.starts_with('/'),
            "with no route, --health needs a whole URL");
  refuse_if(
      !has_routes && (options.rate > 0 || options.finds_rate || options.mixes || options.uses_wrk),
      "--rate, --find-rate, --mix and --wrk need a URL to load, or --requests FILE");
  refuse_if(options.urls.empty() && (!options.method.empty() || !options.body_file.empty()),
            "-X and --body go with URLs; in a --requests file, each command has its own");
  refuse_if(options.finds_rate && options.max_p99 == 0ms,
            "--find-rate needs a budget to keep within, such as --max-p99 100ms");
  refuse_if(options.finds_rate && (options.rate > 0 || options.rounds > 1),
            "--find-rate chooses the rates and the rounds; leave out --rate and --repeat");
  refuse_if(options.uses_wrk && (options.rate > 0 || options.finds_rate || options.mixes ||
                                 !options.expected_body.empty()),
            "wrk cannot do --rate, --find-rate, --mix or --expect-body; leave out --wrk");
  refuse_if(options.health.find_first_of(":/.") == std::string::npos && !options.health.empty() &&
                options.health != "localhost",
            "--health takes a path, such as /health, or a whole URL");
  refuse_if(options.probe_period < 10ms, "--probe-period must be at least 10ms");
  refuse_if(options.pid != 0 && threads::threads_of(options.pid).empty(),
            fmt::format("--pid is {}, and there is no such process", options.pid));
}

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

std::vector<Request> requests_from_urls(const RunOptions& options) {
  const bool has_body = !options.body_file.empty();
  const std::string body = has_body ? read_body(options.body_file) : "";
  std::string method =
      options.method.empty() ? (has_body ? "POST" : "GET") : checked_method(options.method);
  for (char& letter : method) letter = static_cast<char>(std::toupper(letter));

  std::vector<Request> requests;
  for (const std::string& url : options.urls) {
    check_is_only_a_url(trimmed(url));
    Request& request =
        requests.emplace_back(Request{Target::parse(url, options.trust), method, body});
    if (options.body_file.ends_with(".json"))
      request.target.headers.add({"Content-Type", "application/json"});
  }
  return requests;
}

std::vector<Request> requests_from_file(const std::filesystem::path& file, const Trust& trust) {
  if (file.empty()) return {};
  try {
    std::vector<Request> requests =
        read_curl_commands(read_text_file(file), trust, file.parent_path());
    refuse_if(requests.empty(), file.string() + " has no curl command");
    return requests;
  } catch (const LineError& error) {
    throw std::runtime_error{fmt::format("{}, {}", file.string(), error.what())};
  }
}

// By path, with as much more as it takes to tell two apart.
std::vector<Route> named_routes(const std::vector<Request>& requests) {
  std::vector<Route> routes;
  std::map<std::string, int> times_seen;
  for (const Request& request : requests) {
    const std::string path = request.target.path();
    const bool needs_method = std::ranges::any_of(requests, [&](const Request& other) {
      return other.target.path() == path && other.method != request.method;
    });
    const std::string name = needs_method ? request.method + ' ' + path : path;
    const int number = ++times_seen[name];
    routes.emplace_back(number == 1 ? name : fmt::format("{} #{}", name, number), request);
  }
  return routes;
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
    if (!lower_case(header.name).starts_with("content-")) health.headers.set(header);
  }
  return health;
}

Expectation expectation_of(const RunOptions& options) {
  Expectation expected{.body_text = options.expected_body};
  if (options.expected_statuses.empty()) return expected;
  for (const std::string_view word : split(options.expected_statuses, ',')) {
    const std::optional<std::int64_t> status = parse_integer(trimmed(word), 200, 599);
    refuse_if(!status, "--expect-status takes statuses from 200 to 599, such as 200,503");
    expected.statuses.insert(static_cast<int>(*status));
  }
  return expected;
}

std::vector<Workload> workloads_of(const RunOptions& options) {
  Headers given;
  for (const std::string& line : options.headers) given.add(Headers::parse(line));
  std::vector<Request> requests = requests_from_urls(options);
  for (Request& request : requests_from_file(options.requests_file, options.trust)) {
    requests.push_back(std::move(request));
  }
  if (requests.empty()) return {{kOutsideLoadRun, {}, health_target(options, nullptr, given)}};
  for (Request& request : requests) request.target.headers.set_all(given);

  std::vector<Workload> workloads;
  for (Route& route : named_routes(requests)) {
    const Request& request = route.request();
    refuse_if(options.uses_wrk && (route.counts_up() || request.method == "HEAD"),
              "wrk cannot count up {{n}} or read replies to HEAD; leave out --wrk");
    Headers shared = given;
    const Headers::Header* credentials = request.target.headers.find("Authorization");
    if (credentials && workloads.size() < options.urls.size()) shared.set(*credentials);
    Target health = health_target(options, &request, shared);
    workloads.push_back({route.name, {route}, std::move(health)});
  }
  return workloads;
}

Workload mixed(const std::vector<Workload>& workloads) {
  Workload mix{kMixRun, {}, workloads.front().health};
  for (const Workload& workload : workloads) {
    mix.routes.push_back(workload.routes.front());
    refuse_if(
        mix.routes.back().request().target.origin() != mix.routes.front().request().target.origin(),
        "--mix loads one server, and these routes have different origins; run each apart");
  }
  return mix;
}

}  // namespace

Plan make_plan(const RunOptions& options) {
  check_combination(options);
  Plan plan{.workloads = workloads_of(options),
            .probing = {.duration = options.duration,
                        .patience = options.patience,
                        .rate = options.probe_rate,
                        .liveness = {to_seconds(options.probe_period),
                                     to_seconds(options.probe_timeout), options.probe_failures}},
            .expected = expectation_of(options),
            .connections = options.connections,
            .rate = options.rate,
            .finds_rate = options.finds_rate,
            .uses_wrk = options.uses_wrk,
            .rounds = options.rounds,
            .blame_time = options.blame_time,
            .server_pid = options.pid};
  if (options.mixes) plan.workloads = {mixed(plan.workloads)};
  if (options.max_p99 > 0ms) plan.budget_ms = to_ms(options.max_p99);
  return plan;
}

Facts settings_of(const Plan& plan) {
  std::set<std::string> methods;
  std::set<std::string> header_names;
  std::set<std::string> mixed_routes;
  std::size_t body_size = 0;
  for (const Workload& workload : plan.workloads) {
    for (const Route& route : workload.routes) {
      methods.insert(route.request().method);
      body_size += route.request().body.size();
      if (workload.name == kMixRun) mixed_routes.insert(route.name);
      for (const Headers::Header& header : route.request().target.headers)
        header_names.insert(header.name);
    }
  }
  for (const char* usual : {"Host", "User-Agent", "Accept"}) header_names.erase(usual);
  const auto listed = [](const auto& items) { return fmt::to_string(fmt::join(items, ", ")); };
  const bool is_paced = plan.rate > 0 || plan.finds_rate;
  Facts settings{
      {"connections", plan.connections > 0          ? std::to_string(plan.connections)
                      : is_paced || methods.empty() ? ""
                                                    : "8"},
      {"rate", plan.finds_rate ? "searched for"
               : plan.rate > 0 ? fmt::format("{:g} a second", plan.rate)
                               : ""},
      {"duration", fmt::format("{}s", plan.probing.duration / 1s)},
      {"rounds", std::to_string(plan.rounds)},
      {"load by", methods.empty() ? ""
                  : plan.uses_wrk ? "wrk"
                                  : "looplab"},
      {"method", listed(methods)},
      {"header names", listed(header_names)},
      {"body size", body_size > 0 ? fmt::format("{} bytes", body_size) : ""},
      {"mix", listed(mixed_routes)},
      {"expected statuses", listed(plan.expected.statuses)},
      {"expected body", plan.expected.body_text.empty() ? "" : "a given text"},
      {"health path", plan.workloads.front().health.path()},
      {"probe rate",
       plan.probing.rate == Probing{}.rate ? "" : fmt::format("{:g} a second", plan.probing.rate)}};
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

}  // namespace looplab::cli
