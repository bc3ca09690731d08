#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace looplab::loadtests {

// What one run of plain wrk printed.
struct WrkOutput {
  std::string origin;
  std::string path;  // of its URL, without the query
  std::string duration;
  std::string threads;
  std::string connections;
  double mean_ms = -1;
  double max_ms = -1;
  std::map<double, double> percentiles_ms;  // only with --latency; 0 where wrk could not tell
  double requests = -1;
  double elapsed_ms = -1;
  double requests_per_s = -1;
  double bad_statuses = 0;
  double read_errors = 0;
  double other_socket_errors = 0;
  double timeouts = 0;
  bool is_in_uncorrected_table = false;  // which wrk2 -U prints after the one that counts
};

// Finds every run in text as people paste it, among prompts and other lines. Throws if there is
// none, or if one is cut short, holds no real latency or contradicts itself.
std::vector<WrkOutput> parse_wrk_output(std::string_view text);

}  // namespace looplab::loadtests
