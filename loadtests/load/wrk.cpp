// A load made by wrk, with load.lua.

#include <fmt/format.h>
#include <boost/json/value.hpp>

#include "common/child_process.h"
#include "common/files.h"
#include "common/json.h"
#include "common/text.h"
#include "embedded/load_lua.h"
#include "loadtests/load/load.h"

namespace looplab::loadtests {
namespace {

constexpr std::string_view kMarker = "\nlooplab: ";

std::string find_wrk() {
  if (const auto path = find_on_path("wrk")) return *path;
  throw std::runtime_error{"wrk is not on the PATH; install it, as with 'apt install wrk'"};
}

// The path, and a line for each header. These may hold secrets, and anyone can read a command line.
// wrk keeps one value for each spelling of a name, and knows only "Host" for the host.
std::string head_for_wrk(const Target& target) {
  std::map<std::string, std::string> joined;
  for (const auto& [name, value] : target.headers) {
    if (equals_ignoring_case(name, "Content-Length")) continue;
    std::string& all = joined[equals_ignoring_case(name, "Host") ? "Host" : name];
    all += (all.empty() ? "" : equals_ignoring_case(name, "Cookie") ? "; " : ", ") + value;
  }
  std::string head = target.path_and_query;
  for (const auto& [name, value] : joined) head += fmt::format("\n{}: {}", name, value);
  return head;
}

// wrk's first line only repeats the URL.
std::string complaint_in(std::string_view output) {
  for (const std::string_view line : split(output, '\n')) {
    if (!trimmed(line).empty() && line.find("://") == std::string_view::npos)
      return printable(line);
  }
  return "it printed nothing";
}

class Wrk final : public Load {
 public:
  explicit Wrk(const LoadPlan& plan)
      : plan_{plan}, request_{plan.routes.front().request()}, body_{request_.body.view()} {}

  // Starting it and reading a large body would otherwise hold up the first probes.
  Duration time_to_start() const override {
    return Load::time_to_start() + 5ms * (request_.body.view().size() >> 20);
  }

  void start(Instant at) override {
    process_.emplace(command(at - Load::time_to_start()),
                     ChildProcess::Options{{{"LOOPLAB_HEAD_FILE", head_.path()}}});
  }
  bool has_ended() const override { return process_->exit_status().has_value(); }

  LoadFigures figures() override {
    const std::string output = process_->output();
    const std::size_t marker = output.find(kMarker);
    if (marker == std::string::npos) {
      throw std::runtime_error{"wrk reported no figures: " + complaint_in(output)};
    }
    return figures_in(parse_json(output.substr(marker + kMarker.size())));
  }

 private:
  std::vector<std::string> command(Instant connect_at) const {
    const Target& target = request_.target;
    std::vector<std::string> words = {find_wrk(),
                                      "-t1",
                                      fmt::format("-c{}", plan_.connections),
                                      fmt::format("-d{}s", plan_.duration / 1s),
                                      "-s",
                                      script_.path()};
    // By address, so that wrk loads the very server that is being probed. TLS needs the name.
    const std::string origin =
        target.tls ? target.origin()
                   : fmt::format("http://{}:{}", target.address.host(), target.port);
    words.insert(words.end(), {origin, "--", request_.method});
    if (request_.body.view().empty()) return words;
    words.insert(words.end(),
                 {body_.path(), std::to_string(to_seconds(connect_at.time_since_epoch()))});
    return words;
  }

  LoadFigures figures_in(const boost::json::value& report) const {
    const auto number = [&](const char* key) { return report.at(key).to_number<double>(); };
    const auto count = [&](const char* key) { return report.at(key).to_number<std::uint64_t>(); };
    LoadFigures figures{
        .connections = plan_.connections,
        .in_flight_at_end = plan_.connections,
        .seconds = number("seconds"),
        .silent_seconds = std::min(number("silent_seconds"), number("seconds")),
        .wrk = WrkLatency{number("p50_us") / 1000, number("p99_us") / 1000, number("max_us") / 1000,
                          count("timeouts")},
    };
    figures.add_failure("socket error", count("socket_errors"));
    for (const auto& [key, replies] : report.at("statuses").as_object()) {
      const std::string status{key};
      if (status.starts_with('1')) continue;  // wrk takes a prelude for a reply
      figures.statuses[status] = replies.to_number<std::uint64_t>();
      if (plan_.routes.front().expected.allows(std::stoi(status))) {
        figures.ok += figures.statuses[status];
      } else {
        figures.add_failure("status " + status, figures.statuses[status]);
      }
    }
    figures.summarise();
    return figures;
  }

  const LoadPlan& plan_;
  const Request& request_;
  const ScratchFile body_;
  const ScratchFile head_{head_for_wrk(request_.target)};
  const ScratchFile script_{embedded::load_lua()};
  std::optional<ChildProcess> process_;
};

}  // namespace

std::unique_ptr<Load> prepare_wrk(const LoadPlan& plan) { return std::make_unique<Wrk>(plan); }

std::string wrk_version() {
  const ChildProcess wrk{{find_wrk(), "--version"}};
  wrk.wait_for_output("\n");
  const std::string output = wrk.output();  // "wrk 4.1.0 [epoll] Copyright ..."
  const std::vector<std::string_view> words = split(output, ' ');
  return words.size() > 1 && words[0] == "wrk" ? std::string{words[1]} : "unknown";
}

}  // namespace looplab::loadtests
