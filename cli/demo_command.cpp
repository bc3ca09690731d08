#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "common/child_process.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "handlers/routes.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/memory_watch.h"
#include "loadtests/measure/round.h"
#include "loadtests/report/demo_words.h"
#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/samples.h"
#include "loadtests/results/wording.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

struct DemoOptions {
  bool is_download() const { return job == "download"; }

  std::string job = "pbkdf2";
  std::size_t connections = 8;
  std::chrono::seconds duration = 4s;
  std::string out = "looplab-demo";
};

constexpr std::size_t kDownloadSize = 32 * http::kMiB;
constexpr std::size_t kMostSlowReaders = 32;  // at 32 MiB each, they take the server to 1 GiB
constexpr std::string_view kStream = "stream";

// The query that makes a job take some tens of milliseconds.
std::string query_for(const std::string& job) {
  if (job == "spin") return "?ms=50";
  if (job == "download") return fmt::format("?mb={}", kDownloadSize / http::kMiB);
  return "";
}

std::vector<std::string_view> runs_for(const DemoOptions& options) {
  const auto [whole, unpaced, paced] = kDownloadNames;
  if (options.is_download()) return {kIdleRun, whole, unpaced, paced};
  std::vector<std::string_view> runs{kIdleRun};
  for (const Mode& mode : modes()) runs.push_back(mode.name);
  if (options.job == "json") runs.push_back(kStream);
  return runs;
}

// Each download takes a little longer than the run, so every reader makes just one.
double read_rate_for(const DemoOptions& options) {
  return options.is_download() ? kDownloadSize / to_seconds(options.duration + 200ms) : 0;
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
  ChildProcess process_{{std::filesystem::read_symlink("/proc/self/exe"), "serve", "--port", "0",
                         "--max-unsent", std::to_string(kMostSlowReaders* kDownloadSize)}};
  std::string origin_;
};

// On a new server each time, so that no work is left over from the last.
Run measure_one(const DemoOptions& options, std::string_view name, const std::string& body) {
  const DemoServer server;
  const Target health = server.at("/health");
  const Probing probing{.health = {health, health},
                        .ready = server.at("/ready"),
                        .duration = options.duration,
                        .longest_wait = 2s};
  Run run{{}, std::string{name}};
  if (!run.is_idle()) run.url = fmt::format("/{}/{}", options.job, name);
  Route route{
      run.url,
      {server.at(run.url + query_for(options.job)), body.empty() ? "GET" : "POST", Body{body}}};
  const LoadPlan load{.routes = {&route, 1},
                      .greeting = Request{health}.to_message(),
                      .connections = options.connections,
                      .read_rate = read_rate_for(options),
                      .duration = options.duration,
                      .patience = probing.patience,
                      .uses_wrk = !options.is_download()};

  std::optional<MemoryWatch> memory;
  if (options.is_download() || options.job == "json")
    memory.emplace(health.port, 20ms * (1 + options.duration / 10s));
  const Round round = measure_round(probing, run.is_idle() ? nullptr : &load);
  if (was_interrupted()) throw Interrupted{};
  run.add_round(round.figures);
  if (memory) run.memory = memory->finish(round.began);
  return run;
}

Result measure_all(const DemoOptions& options) {
  Result result = begin_result({{"job", options.job + query_for(options.job)},
                                {"connections", std::to_string(options.connections)},
                                {"duration", fmt::format("{}s", options.duration.count())}});
  if (options.is_download()) {
    result.settings["each reader takes"] = format_mb(read_rate_for(options) / 1e6) + " a second";
  } else {
    result.machine["wrk"] = wrk_version();
  }
  const std::string body = options.job == "json" ? json_document() : "";
  if (!body.empty()) result.settings["body size"] = fmt::format("{} bytes", body.size());

  const std::vector<std::string_view> runs = runs_for(options);
  try {
    for (const std::string_view name : runs) {
      const std::string load = fmt::format(
          "{} on /{}/{}", options.is_download() ? "slow readers" : "wrk", options.job, name);
      eprint("[{}/{}] {} for {} s\n", result.runs.size() + 1, runs.size(),
             name == kIdleRun ? "no load" : load, options.duration.count());
      result.runs.push_back(measure_one(options, name, body));
    }
  } catch (const std::runtime_error& error) {
    result.stopped_early = error.what();
  }
  return result;
}

Verdict verdict_on(const Result& result, const DemoOptions& options) {
  const auto [whole, unpaced, paced] = kDownloadNames;
  if (options.is_download()) return word_downloads(result, {whole, unpaced, paced});
  return word_demo(result, {name_of(run_sync), name_of(run_microtask), name_of(run_sliced),
                            name_of(run_pool), name_of(run_worker), kStream});
}

DemoOptions checked(DemoOptions options) {
  constexpr std::string_view kJobs[] = {"pbkdf2", "json", "file", "spin", "download"};
  if (std::ranges::count(kJobs, options.job) == 0) {
    throw std::runtime_error{
        fmt::format("--job is '{}'; there are {}", options.job, fmt::join(kJobs, ", "))};
  }
  if (!options.is_download()) return options;
  if (options.connections > kMostSlowReaders) {
    throw std::runtime_error{
        fmt::format("-c may be at most {}, since each slow reader costs {} MiB", kMostSlowReaders,
                    kDownloadSize / http::kMiB)};
  }
  // Readers who kept up with the server would not be slow.
  options.duration =
      std::max(options.duration, std::chrono::seconds{(options.connections + 3) / 4});
  return options;
}

ExitStatus demo(const DemoOptions& options) {
  const std::filesystem::path result_path = std::filesystem::path{options.out} / "result.json";
  const std::filesystem::path report_path = std::filesystem::path{options.out} / "report.html";
  check_can_write(result_path);

  defer_interrupts();
  Result result = measure_all(options);
  if (result.runs.empty() && was_interrupted()) throw Interrupted{};
  if (result.runs.empty()) throw std::runtime_error{result.stopped_early};
  thin_samples(result);
  result.verdict = verdict_on(result, options);

  eprint("\n");
  const Report report = options.is_download() ? download_report(result) : demo_report(result);
  const ExitStatus status =
      deliver(report, false, {{result_path, to_json(result)}, {report_path, report.to_html()}},
              exit_status_of(result.verdict.outcome));
  eprint("\nThe result and its report go to {}\n", options.out);
  return status;
}

}  // namespace

Action define_demo(Flags& flags) {
  const auto options = std::make_shared<DemoOptions>();
  flags.text("--job", options->job, "pbkdf2, json, file, spin or download");
  flags.number("-c,--connections", options->connections, {1, 10'000},
               "Requests in flight, or slow readers");
  flags.whole_seconds("-d,--duration", options->duration, "How long each mode is loaded");
  flags.text("--out", options->out, "Directory for result.json and report.html");
  return [options] { return demo(checked(*options)); };
}

}  // namespace looplab::cli
