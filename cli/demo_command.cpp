#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "common/child_process.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "handlers/job_table.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/round.h"
#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/samples.h"
#include "loadtests/verdict/verdict.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

struct Options {
  std::string job = "pbkdf2";
  std::size_t connections = 8;
  std::chrono::seconds duration = 4s;
  std::string out = "looplab-demo";
};

// The query that makes a job take some tens of milliseconds.
std::string query_for(const std::string& job) {
  if (job == "spin") return "?ms=50";
  if (job == "pbkdf2" || job == "json" || job == "file") return "";
  throw std::runtime_error{fmt::format("--job is '{}'; there are pbkdf2, json, file, spin", job)};
}

std::string json_document() {
  constexpr std::size_t kSize = 16 << 20;
  std::string document = "[";
  for (int id = 0; document.size() < kSize; ++id) {
    document += fmt::format(R"({{"order":{},"paid":{},"items":[{{"sku":"A-{}","price":{}.99}}]}},)",
                            id, id % 2 == 0, id % 977, id % 50);
  }
  document.back() = ']';
  return document;
}

// `looplab serve`, in a process of its own.
class DemoServer {
 public:
  DemoServer() {
    if (!process_.wait_for_output("http://")) {
      throw std::runtime_error{"the demo's server did not start: " + process_.output()};
    }
    const std::string output = process_.output();
    const std::size_t start = output.find("http://");
    origin_ = output.substr(start, output.find('\n', start) - start);
  }

  Target at(const std::string& path) const {
    Target target = Target::parse(origin_ + path);
    target.find_address();
    return target;
  }

 private:
  ChildProcess process_{{std::filesystem::read_symlink("/proc/self/exe"), "serve", "--port", "0"}};
  std::string origin_;
};

// On a new server each time, so that no work is left over from the last.
Figures measure_one(const Options& options, const std::string& route_path,
                    const std::string& body) {
  const DemoServer server;
  const Target health = server.at("/health");
  const Probing probing{.health = {health, health},
                        .ready = server.at("/ready"),
                        .duration = options.duration,
                        .longest_wait = 2s};
  if (route_path.empty()) return measure_round(probing, nullptr).figures;
  Route route{route_path, {server.at(route_path), body.empty() ? "GET" : "POST", body}};
  const LoadPlan load{.routes = {&route, 1},
                      .connections = options.connections,
                      .duration = options.duration,
                      .uses_wrk = true};
  return measure_round(probing, &load).figures;
}

Result measure_every_mode(const Options& options, const std::string& query) {
  Result result = begin_result({{"job", options.job + query},
                                {"connections", std::to_string(options.connections)},
                                {"duration", fmt::format("{}s", options.duration.count())}});
  result.machine["wrk"] = wrk_version();
  const std::string body = options.job == "json" ? json_document() : "";
  if (!body.empty()) result.settings["body size"] = fmt::format("{} bytes", body.size());

  std::vector<std::string> runs{kIdleRun};
  for (const Mode& mode : modes()) runs.emplace_back(mode.name);
  try {
    for (const std::string& name : runs) {
      const bool is_idle = name == kIdleRun;
      const std::string path = is_idle ? "" : fmt::format("/{}/{}", options.job, name);
      eprint("[{}/{}] {} for {} s\n", result.runs.size() + 1, runs.size(),
             is_idle ? "no load" : "wrk on " + path, options.duration.count());
      const Figures round = measure_one(options, is_idle ? "" : path + query, body);
      if (was_interrupted()) throw Interrupted{};
      Run& run = result.run_named(name);
      run.url = path;
      run.add_round(round);
    }
  } catch (const std::runtime_error& error) {
    result.stopped_early = error.what();
  }
  return result;
}

ExitStatus demo(const Options& options) {
  const std::filesystem::path result_path = std::filesystem::path{options.out} / "result.json";
  const std::filesystem::path report_path = std::filesystem::path{options.out} / "report.html";
  const std::string query = query_for(options.job);
  check_can_write(result_path);

  defer_interrupts();
  Result result = measure_every_mode(options, query);
  if (result.runs.empty()) throw Interrupted{};
  thin_samples(result);
  result.verdict =
      judge_demo(result, {name_of(run_sync), name_of(run_microtask), name_of(run_sliced),
                          name_of(run_pool), name_of(run_worker)});

  eprint("\n");
  const Report report = demo_report(result);
  const ExitStatus status =
      deliver(report, false, {{result_path, to_json(result)}, {report_path, report.to_html()}},
              exit_status_of(result.verdict.outcome));
  eprint("\nThe result and its report go to {}\n", options.out);
  return status;
}

}  // namespace

Action define_demo(Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.text("--job", options->job, "pbkdf2, json, file or spin");
  flags.number("-c,--connections", options->connections, {1, 10'000}, "Requests kept in flight");
  flags.whole_seconds("-d,--duration", options->duration, "How long each mode is loaded");
  flags.text("--out", options->out, "Directory for result.json and report.html");
  return [options] { return demo(*options); };
}

}  // namespace looplab::cli
