#include "loadtests/load/wrk.h"

#include <fmt/format.h>
#include <boost/json/value.hpp>

#include "common/json.h"
#include "common/text.h"
#include "embedded/load_lua.h"

namespace looplab::loadtests {
namespace {

constexpr std::string_view kMarker = "\nlooplab: ";

std::filesystem::path find_wrk() {
  if (const auto path = find_on_path("wrk")) return *path;
  throw std::runtime_error{"wrk is not on the PATH; install it, as with 'apt install wrk'"};
}

std::vector<std::string> arguments_for(const Load& load, std::chrono::seconds duration,
                                       const ScratchFile& script) {
  std::vector<std::string> arguments = {"-t1", fmt::format("-c{}", load.connections),
                                        fmt::format("-d{}s", duration.count()), "-s",
                                        script.path()};
  const Target& target = load.target;
  for (const auto& [name, value] : target.headers) {
    arguments.insert(arguments.end(), {"-H", fmt::format("{}: {}", name, value)});
  }
  // By address, so that wrk loads the very server that is being probed.
  arguments.insert(arguments.end(), {fmt::format("http://{}:{}{}", target.address.host(),
                                                 target.port, target.path_and_query),
                                     "--", load.method});
  if (load.body) arguments.push_back(load.body->path());
  return arguments;
}

// wrk's first line repeats the URL, query and all.
std::string complaint_in(std::string_view output) {
  for (const std::string_view line : split(output, '\n')) {
    if (!trimmed(line).empty() && line.find("://") == std::string_view::npos)
      return printable(line);
  }
  return "it printed nothing";
}

}  // namespace

Wrk::Wrk(const Load& load, std::chrono::seconds duration)
    : connections_{load.connections},
      script_{embedded::load_lua()},
      process_{find_wrk(), arguments_for(load, duration, script_)} {}

LoadFigures Wrk::figures() const {
  const std::string output = process_.output();
  const std::size_t marker = output.find(kMarker);
  if (marker == std::string::npos) {
    throw std::runtime_error{"wrk reported no figures: " + complaint_in(output)};
  }
  const boost::json::value report = parse_json(output.substr(marker + kMarker.size()));
  const auto number = [&](const char* key) { return report.at(key).to_number<double>(); };
  const auto count = [&](const char* key) { return report.at(key).to_number<std::uint64_t>(); };

  LoadFigures figures{
      .failed = count("socket_errors"),
      .in_flight_at_end = connections_,
      .seconds = number("seconds"),
      .silent_seconds = std::min(number("silent_seconds"), number("seconds")),
      .wrk = {number("p50_us") / 1000, number("p99_us") / 1000, number("max_us") / 1000,
              count("timeouts")},
  };
  for (const auto& [status, replies] : report.at("statuses").as_object()) {
    figures.statuses[status] = replies.to_number<std::uint64_t>();
    (is_success(std::stoi(status)) ? figures.ok : figures.failed) += figures.statuses[status];
  }
  figures.ok_per_s = static_cast<double>(figures.ok) / figures.seconds;
  return figures;
}

std::string Wrk::version() {
  const ChildProcess wrk{find_wrk(), {"--version"}};
  wrk.wait_for_output("\n");
  const std::string output = wrk.output();  // "wrk 4.1.0 [epoll] Copyright ..."
  const std::vector<std::string_view> words = split(output, ' ');
  return words.size() > 1 && words[0] == "wrk" ? std::string{words[1]} : "unknown";
}

}  // namespace looplab::loadtests
