#include "loadtests/results/result_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/value.hpp>

#include "loadtests/results/json_fields.h"
#include "loadtests/results/samples.h"

// The templates find these by their argument's namespace.
namespace looplab::threads {

using loadtests::Is;

std::span<const std::string_view> names_of(Cause /*any*/) { return kCauseNames; }
std::span<const std::string_view> names_of(Obstacle /*any*/) { return kObstacleNames; }

void fields(auto& io, Is<LoopSamples> auto& loop) {
  io.sparse("not_known", loop.obstacle);
  io.sparse("program", loop.program);
  for (std::size_t i = 0; i < loop.time.ms.size(); ++i)
    io.sparse(fmt::format("{}_ms", kActivityNames[i]), loop.time.ms[i]);
}

}  // namespace looplab::threads

namespace looplab::watch {

using loadtests::Is;

void saved_as_pair(const Stall& stall);

void fields(auto& io, Is<Blocker> auto& blocker) {
  io.required("function", blocker.function);
  io.required("file", blocker.file);
  io.required("line", blocker.line);
  io.optional("call", blocker.call);
  io.sparse("library", blocker.library);
  io.sparse("request", blocker.request);
  io.sparse("language", blocker.language);
  io.sparse("pool", blocker.pool);
  io.sparse("kind", blocker.kind);
  io.sparse("function_line", blocker.function_line);
  io.sparse("file_is_missing", blocker.file_is_missing);
  io.sparse("needs_source_map", blocker.needs_source_map);
  io.required("blocked_ms", blocker.blocked_ms);
  io.optional("stalls", blocker.stalls);
  io.sparse("spans", blocker.spans);
}

void fields(auto& io, Is<Pool> auto& pool) {
  io.required("name", pool.name);
  io.required("threads", pool.threads);
  io.required("full_ms", pool.full_ms);
}

void fields(auto& io, Is<PoolUse> auto& use) {
  io.sparse("pools", use.pools);
  io.sparse("pool_users", use.users);
}

void fields(auto& io, Is<StallEntry> auto& stall) {
  io.required("time", stall.time);
  io.sparse("at_ms", stall.at_ms);
  io.required("pid", stall.pid);
  io.required("duration_ms", stall.duration_ms);
  io.optional("ongoing", stall.is_ongoing);
  io.sparse("startup", stall.is_startup);
  io.optional("cause", stall.cause);
  io.optional("request", stall.request);
  io.optional("blockers", stall.blockers);
  io.sparse("left_out", stall.left_out);
  io.sparse("left_out_ms", stall.left_out_ms);
}

bool is_blank(const Blocking& blocking) { return !blocking.blockers; }

void fields(auto& io, Is<Blocking> auto& blocking) {
  io.sparse("blockers", blocking.blockers);
  io.sparse("stalls", blocking.stalls);
  io.sparse("stall_cause", blocking.stall_cause);
  io.sparse("processes", blocking.processes);
  io.sparse("blocked_ms", blocking.blocked_ms);
  io.sparse("waiting_for_cpu_ms", blocking.waiting_for_cpu_ms);
  io.sparse("longest_stall_ms", blocking.longest_stall_ms);
  io.sparse("watched_ms", blocking.watched_ms);
}

}  // namespace looplab::watch

namespace looplab::loadtests {

namespace json = boost::json;

std::span<const std::string_view> names_of(Failure /*any*/) { return kFailureNames; }
std::span<const std::string_view> names_of(Restart /*any*/) { return kRestartNames; }
std::span<const std::string_view> names_of(Recovery /*any*/) { return kRecoveryNames; }
std::span<const std::string_view> names_of(Outcome /*any*/) { return kOutcomeNames; }

bool is_blank(const ProbeFigures& probe) { return probe.sent == 0; }

void fields(auto& io, Is<ProbeFigures> auto& probe) {
  io.required("sent", probe.sent);
  io.required("failed", probe.failed);
  io.required("p50_ms", probe.p50_ms);
  io.required("p99_ms", probe.p99_ms);
  io.required("max_ms", probe.max_ms);
  io.derived("p99_has_enough_samples", has_enough_samples(probe, 99));
  io.optional("slower_than_1s", probe.slower_than_1s);
  io.optional("on_new_connections", probe.on_new_connections);
  io.sparse("late_p99_ms", probe.late_p99_ms);
  io.sparse("late_max_ms", probe.late_max_ms);
  io.sparse("failures", probe.failures);
  io.sparse("down_at_ms", probe.down_at_ms);
  io.sparse("stalls", probe.stalls);
  io.sparse("closes", probe.closes);
  io.sparse("percentiles", probe.percentiles);
  io.sparse("samples", probe.samples);
}

void fields(auto& io, Is<Sample> auto& sample) {
  io.required("at_ms", sample.at_ms);
  io.required("latency_ms", sample.latency_ms);
  io.required("late_ms", sample.late_ms);
  io.required("status", sample.status);
  io.sparse("error", sample.error);
}

void fields(auto& io, Is<WrkLatency> auto& wrk) {
  io.required("p50_ms", wrk.p50_ms);
  io.required("p99_ms", wrk.p99_ms);
  io.required("max_ms", wrk.max_ms);
  io.required("left_out", wrk.left_out);
}

void fields(auto& io, Is<LoadFigures> auto& load) {
  io.required("ok_per_s", load.ok_per_s);
  io.required("failed", load.failed);
  io.optional("ok", load.ok);
  io.optional("in_flight_at_end", load.in_flight_at_end);
  io.optional("seconds", load.seconds);
  io.optional("silent_seconds", load.silent_seconds);
  io.optional("statuses", load.statuses);
  io.sparse("failures", load.failures);
  io.sparse("failed_by_route", load.failed_by_route);
  io.sparse("renewing_seconds", load.renewing_seconds);
  io.sparse("refused_as", load.refused_as);
  io.sparse("ok_bytes", load.ok_bytes);
  io.sparse("sent_again", load.sent_again);
  io.sparse("rate", load.rate);
  io.sparse("connections", load.connections);
  io.sparse("accepted_before_start", load.accepted_before_start);
  io.sparse("p50_ms", load.p50_ms);
  io.sparse("p99_ms", load.p99_ms);
  io.sparse("max_ms", load.max_ms);
  io.sparse("first_byte_p50_ms", load.first_byte_p50_ms);
  io.sparse("late_p99_ms", load.late_p99_ms);
  io.sparse("wrk", load.wrk);
}

void fields(auto& io, Is<LivenessProbe> auto& probe) {
  io.required("period_s", probe.period_s);
  io.required("timeout_s", probe.timeout_s);
  io.required("failures", probe.failures);
}

void fields(auto& io, Is<Liveness> auto& liveness) {
  io.required("restart", liveness.restart);
  io.sparse("after_s", liveness.after_s);
  io.sparse("chance", liveness.chance);
}

void fields(auto& io, Is<Trial> auto& trial) {
  io.required("rate", trial.rate);
  io.required("ok_per_s", trial.ok_per_s);
  io.required("health_p99_ms", trial.health_p99_ms);
  io.required("load_p99_ms", trial.load_p99_ms);
  io.sparse("problem", trial.problem);
}

void fields(auto& io, Is<Memory> auto& memory) {
  io.required("peak_mb", memory.peak_mb);
  io.sparse("samples", memory.samples);
}

void fields(auto& io, Is<RoundPair> auto& pair) {
  io.required("connections", pair.connections);
  io.required("round_s", pair.round_s);
  io.required("spacing_s", pair.spacing_s);
  io.required("load_comes_first", pair.load_comes_first);
  io.required("late_under_load", pair.late_under_load);
  io.required("late_at_rest", pair.late_at_rest);
}

void fields(auto& io, Is<Experiment> auto& experiment) {
  io.required("suspects", experiment.suspects);
  io.required("late_ms", experiment.late_ms);
  io.required("pairs", experiment.pairs);
}

void step_fields(auto& io, auto& figures) {
  io.sparse("began_s", figures.began_s);
  io.sparse("duration_s", figures.duration_s);
  io.sparse("recovery", figures.recovery);
  io.sparse("wait_after_ms", figures.wait_after_ms);
  io.sparse("frozen_at_s", figures.frozen_at_s);
  io.sparse("loop", figures.loop);
}

void fields(auto& io, Is<FirstRequest> auto& first) {
  io.required("route", first.route);
  io.required("latency_ms", first.latency_ms);
  io.sparse("problem", first.problem);
  step_fields(io, first);
  fields(io, first.blocking);
  io.sparse("health", first.health);
}

void figure_fields(auto& io, auto& figures) {
  step_fields(io, figures);
  io.sparse("machine_busy", figures.machine_busy);
  io.optional("load", figures.load);
  io.required("health", figures.health);
  io.sparse("fresh", figures.fresh);
  io.sparse("ready", figures.ready);
}

void fields(auto& io, Is<Figures> auto& figures) { figure_fields(io, figures); }

void fields(auto& io, Is<Run> auto& run) {
  io.required("name", run.name);
  io.optional("url", run.url);
  io.sparse("fingerprint", run.fingerprint);
  io.sparse("health_url", run.health_url);
  io.sparse("doubt_about_check", run.doubt_about_check);
  io.sparse("blamed", run.is_blamed);
  io.sparse("cause", run.cause);
  io.sparse("experiment", run.experiment);
  io.sparse("liveness", run.liveness);
  io.sparse("safe_rate", run.safe_rate);
  io.sparse("curve", run.curve);
  io.sparse("memory", run.memory);
  fields(io, run.blocking);
  fields(io, run.pool_use);
  figure_fields(io, run);
  io.optional("rounds", run.rounds);
  io.sparse("retests", run.retests);
}

void fields(auto& io, Is<Verdict> auto& verdict) {
  io.required("outcome", verdict.outcome);
  io.required("headline", verdict.headline);
  io.required("culprit", verdict.culprit);
  io.optional("findings", verdict.findings);
  io.optional("notes", verdict.notes);
}

void fields(auto& io, Is<Result> auto& result) {
  io.derived("format", Result::kFormat);
  io.optional("verdict", result.verdict);
  io.optional("measured_at", result.measured_at);
  io.optional("server", result.server);
  io.optional("command", result.command);
  io.optional("stopped_early", result.stopped_early);
  io.sparse("server_ending", result.server_ending);
  io.optional("settings", result.settings);
  io.optional("machine", result.machine);
  io.sparse("budget_ms", result.budget_ms);
  io.optional("liveness_probe", result.liveness_probe);
  fields(io, result.blocking);
  fields(io, result.pool_use);
  io.sparse("timeline", result.timeline);
  io.sparse("has_gaps", result.has_gaps);
  io.sparse("served", result.served);
  io.sparse("startup", result.startup);
  io.sparse("first_requests", result.first_requests);
  io.required("runs", result.runs);
}

namespace {

int format_of(const json::value& document) {
  const json::value* format =
      document.is_object() ? document.get_object().if_contains("format") : nullptr;
  if (!format || !format->is_int64() || format->get_int64() < 1) {
    throw std::runtime_error{"not a looplab result file: it has no \"format\" number"};
  }
  if (format->get_int64() > Result::kFormat) {
    throw std::runtime_error{
        fmt::format("it has format {}, which is newer than this looplab's "
                    "format {}; upgrade looplab",
                    format->get_int64(), Result::kFormat)};
  }
  return static_cast<int>(format->get_int64());
}

// Format 1 left to its samples and statuses what later ones spell out.
void add_what_format_1_lacks(Run& run) {
  for (ProbeFigures* probe : {&run.health, &run.fresh}) {
    const ProbeFigures derived = summarise(probe->samples);
    probe->failures = derived.failures;
    probe->percentiles = derived.percentiles;
  }
  std::span<const Sample> rest = run.health.samples;
  for (Figures& round : run.rounds) {
    const auto own = rest.first(std::min<std::size_t>(round.health.sent, rest.size()));
    rest = rest.subspan(own.size());
    if (own.empty()) break;
    round.duration_s = static_cast<double>(own.size()) / 100;
    round.health.stalls = find_stalls(own);
    for (Stall& stall : round.health.stalls)
      stall.at_ms = std::max(stall.at_ms - own.front().at_ms, 0.0);
  }
  for (const auto& [status, count] : run.load.statuses) {
    if (!status.starts_with('2') && status != "304") run.load.failures["status " + status] = count;
  }
  // Its fresh probes waited for as long as it took, where the kubelet gives up after a second.
  if (run.fresh.slower_than_1s > 0)
    run.fresh.failures[std::string{name_of(Failure::timed_out)}] = run.fresh.slower_than_1s;
}

}  // namespace

std::string to_json(const Result& result) { return JsonWriter::write(result, 0) + '\n'; }

std::string to_json_line(const watch::StallEntry& stall) {
  return JsonWriter::write(stall, JsonWriter::kOneLine) + '\n';
}

Result result_from_json(std::string_view text) {
  json::value document;
  try {
    document = parse_json(text);
  } catch (const JsonError& error) {
    throw std::runtime_error{
        fmt::format("the result file is truncated or damaged: {}", error.what())};
  }
  Result result{.format = format_of(document)};
  JsonReader::read(document, "", result);
  for (Run& run : result.runs) {
    if (result.format == 1) add_what_format_1_lacks(run);
    if (result.format == 2) run.is_blamed = run.name == result.verdict.culprit;
  }
  return result;
}

}  // namespace looplab::loadtests
