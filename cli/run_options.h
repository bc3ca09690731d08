#pragma once

#include <filesystem>

#include "loadtests/measure/plan.h"

namespace looplab::cli {

// The flags of `looplab run`, as they were typed.
struct RunOptions {
  std::vector<std::string> urls;
  std::string requests_file;
  std::string method;
  std::vector<std::string> headers;
  std::string body_file;
  std::string expected_statuses;
  std::string expected_body;
  std::string token_command;
  loadtests::Trust trust;

  std::size_t connections = 0;
  double rate = 0;
  std::chrono::seconds duration{};
  int rounds = 1;
  bool mixes = false;
  bool finds_rate = false;
  bool uses_wrk = false;

  std::string health;
  double probe_rate = loadtests::Probing{}.rate;
  Duration probe_period = from_seconds(loadtests::LivenessProbe{}.period_s);
  Duration probe_timeout = from_seconds(loadtests::LivenessProbe{}.timeout_s);
  int probe_failures = loadtests::LivenessProbe{}.failures;
  Duration max_p99{};
  Duration blame_time = loadtests::Plan{}.blame_time;
  pid_t pid = 0;
  Duration patience = loadtests::Probing{}.patience;

  std::vector<std::string> command;
  Duration start_timeout = 60s;
  std::string out;
  std::string html;
  std::string cpu_profile;
  bool as_markdown = false;
};

void refuse_if(bool is_wrong, std::string_view advice);

// Reads the files that the flags name. Throws, with what to write instead, if they make no sense.
loadtests::Plan make_plan(const RunOptions& options);

// The plan as it is saved: with no secret, and only what would make two results differ.
loadtests::Facts settings_of(const loadtests::Plan& plan);

}  // namespace looplab::cli
