#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "common/text.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/round.h"
#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"
#include "loadtests/verdict/judgement.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

struct Options {
  std::vector<std::string> urls;
  std::string health;
  std::size_t connections = 8;
  std::chrono::seconds duration = 5s;
  std::string method;
  std::vector<std::string> headers;
  std::string body;
  int rounds = 1;
  Duration max_p99{};
  Duration patience = Probing{}.patience;
  std::string out;
  std::string html;
};

struct Step {
  std::string name;
  std::optional<Load> load;
};

std::string method_of(const Options& options) {
  std::string method = !options.method.empty() ? options.method
                       : options.body.empty()  ? "GET"
                                               : "POST";
  for (char& letter : method) letter = static_cast<char>(std::toupper(letter));
  if (method == "HEAD") throw std::runtime_error{"wrk cannot read replies to HEAD; use GET"};
  if (!std::ranges::all_of(method, [](char letter) { return letter >= 'A' && letter <= 'Z'; })) {
    throw std::runtime_error{"-X takes a method, such as POST"};
  }
  return method;
}

HeaderMap headers_of(const Options& options) {
  HeaderMap headers;
  for (const std::string& line : options.headers) add_header(headers, line);
  if (options.body.ends_with(".json")) headers.emplace("Content-Type", "application/json");
  return headers;
}

// Idle first, then each URL, named by its path.
std::vector<Step> plan_steps(const Options& options, const ScratchFile* body) {
  std::vector<Step> steps = {{kIdleRun}};
  std::map<std::string, int> times_seen;
  for (const std::string& url : options.urls) {
    Target target = Target::parse(url);
    for (const auto& [name, value] : headers_of(options)) target.headers[name] = value;
    const int number = ++times_seen[target.path()];
    steps.push_back({number == 1 ? target.path() : fmt::format("{} #{}", target.path(), number),
                     Load{target, method_of(options), body, options.connections}});
  }
  return steps;
}

// It may need the load's Host or credentials, but those never go to another origin.
Target health_target(const Options& options, const Target& first_load) {
  const std::string url = options.health.empty() ? "/health" : options.health;
  Target health = Target::parse(url.starts_with('/') ? first_load.origin() + url : url);
  if (health.origin() != first_load.origin()) return health;
  health.headers.erase("Host");
  for (const auto& [name, value] : first_load.headers) {
    if (!name.starts_with("Content-")) health.headers.emplace(name, value);
  }
  return health;
}

Facts settings_of(const Options& options, const Target& health, const ScratchFile* body) {
  Facts settings{{"connections", std::to_string(options.connections)},
                 {"duration", fmt::format("{}s", options.duration.count())},
                 {"rounds", std::to_string(options.rounds)},
                 {"method", method_of(options)},
                 {"health path", health.path()}};
  if (body) settings["body size"] = fmt::format("{} bytes", body->size());
  for (const auto& [name, value] : headers_of(options)) {
    std::string& names = settings["header names"];
    names += (names.empty() ? "" : ", ") + name;
  }
  return settings;
}

// Rounds are interleaved, so that a slow spell of the machine falls on every URL alike. Throws if
// it has to stop early, and `result` then holds what was measured.
void measure(const Options& options, const std::vector<Step>& steps, const Probing& probing,
             Result& result) {
  const std::size_t total = options.rounds * steps.size();
  for (std::size_t done = 0; done < total; ++done) {
    const Step& step = steps[done % steps.size()];
    const std::string url = step.load ? step.load->target.without_secrets() : "";
    eprint("[{}/{}] {} for {} s\n", done + 1, total, step.load ? "wrk on " + url : "no load",
           options.duration.count());
    const Round round = measure_round(probing, step.load ? &*step.load : nullptr);
    result.add_round(step.name, url, round.figures, to_ms(options.duration));

    if (!step.load || done + 1 == total) continue;
    if (!wait_for_recovery(probing, round, options.connections, result.runs.front().health)) {
      throw std::runtime_error{
          fmt::format("the server was gone or still slow {:g} s after the load on {}; if it is "
                      "only slow, lower -c or raise --patience",
                      to_seconds(probing.patience), step.name)};
    }
  }
}

// Adds the gate's verdict to the report. A broken budget is news even from a spoilt measurement.
ExitStatus judge(const Options& options, ResultReport& report) {
  const bool has_gate = options.max_p99 > 0ms;
  bool is_valid = report.result.stopped_early.empty();
  bool is_over_budget = false;
  for (const Run& run : report.result.runs) {
    if (why_invalid(run) || (has_gate && was_mostly_unanswered(run))) is_valid = false;
    const auto reason = has_gate ? why_over_budget(run, to_ms(options.max_p99)) : std::nullopt;
    if (!reason) continue;
    is_over_budget = true;
    report.findings.push_back(fmt::format("FAIL {}: {}.", run.name, *reason));
  }
  if (is_over_budget) return ExitStatus::verdict_failed;
  if (!is_valid) return ExitStatus::unusable;
  if (has_gate) {
    report.findings.push_back(fmt::format(
        "PASS: health p99 stayed within {:g} ms, and no probe failed.", to_ms(options.max_p99)));
  }
  return ExitStatus::ok;
}

ExitStatus measure_and_report(const Options& options) {
  // A copy, so that every round sends the same bytes even if the file is a pipe.
  std::optional<ScratchFile> body;
  if (!options.body.empty()) body.emplace(read_whole_file(options.body));
  std::vector<Step> steps = plan_steps(options, body ? &*body : nullptr);
  Probing probing{.health = health_target(options, steps[1].load->target),
                  .duration = options.duration,
                  .patience = options.patience};
  Result result = begin_result(settings_of(options, probing.health, body ? &*body : nullptr));

  for (Step& step : steps) {
    if (step.load) step.load->target.find_address();
  }
  probing.health.find_address();
  check_health_url(probing);
  for (const std::string& path : {options.out, options.html}) {
    if (!path.empty()) check_can_write(path);
    check_differs(path, options.body);
  }
  check_differs(options.out, options.html);

  try {
    measure(options, steps, probing, result);
  } catch (const std::runtime_error& error) {
    if (result.runs.empty()) throw;
    result.stopped_early = error.what();
  }
  ResultReport report = run_report(result);
  const ExitStatus status = judge(options, report);

  eprint("\n");
  print("{}", report.to_text());
  if (status == ExitStatus::unusable) {
    eprint("looplab: the measurement is not valid; the notes above say why\n");
  }
  if (!options.out.empty()) write_file_atomically(options.out, to_json(result));
  if (!options.html.empty()) write_file_atomically(options.html, report.to_html());
  return status;
}

}  // namespace

Action define_run(Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.texts("URL", options->urls, "Routes to load, one after another");
  flags.require("URL");
  flags.text("--health", options->health,
             "URL or path to probe; /health on the first URL's origin");
  flags.number("-c,--connections", options->connections, {1, 10'000}, "Requests kept in flight");
  flags.whole_seconds("-d,--duration", options->duration, "How long each URL is loaded");
  flags.text("-X,--method", options->method, "GET, or POST with --body");
  flags.texts("-H,--header", options->headers, "A header, as 'Name: value'");
  flags.text("--body", options->body, "File to send as the body");
  flags.number("--repeat", options->rounds, {1, 1000},
               "Rounds, so that compare can give intervals");
  flags.duration("--max-p99", options->max_p99, "Exit with 1 if health p99 is over this");
  flags.duration("--patience", options->patience, "Wait after a load for answers and recovery");
  flags.text("--out", options->out, "Write the result file here");
  flags.text("--html", options->html, "Write the report here");
  return [options] { return measure_and_report(*options); };
}

}  // namespace looplab::cli
