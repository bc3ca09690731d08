#include "server/monitor/trace.h"

#include <fmt/format.h>

#include "server/loop/awaitables.h"

namespace looplab::monitor {
namespace {

// A route's spans closer than this are merged, so that a flood of requests keeps some history.
constexpr Duration kResolution = 50us;
constexpr Duration kSlice = 300us;

}  // namespace

class Trace::Writer {
 public:
  explicit Writer(Instant origin) : origin_{origin} {}

  void name_track(int track, std::string_view name) {
    event(R"("ph":"M","name":"thread_name","tid":{},"args":{{"name":"{}"}})", track, name);
  }

  void span(int track, std::string_view category, std::string_view name, Instant from, Instant to) {
    event(R"("ph":"X","cat":"{}","name":"{}","tid":{},"ts":{},"dur":{})", category, name, track,
          micros(from), micros(to) - micros(from));
  }

  // Requests overlap, so each is an async event with its stages nested inside.
  void request(std::string_view route, const JobRecord& job) {
    const auto edge = [&](char phase, std::string_view name, Instant at) {
      event(R"("ph":"{}","cat":"request","name":"{}","id":{},"tid":{},"ts":{})", phase, name,
            job.number, kLoopTrack, micros(at));
    };
    const auto stage = [&](std::string_view name, Instant from, Instant to) {
      edge('b', name, from);
      edge('e', name, to);
    };
    event(R"("ph":"b","cat":"request","name":"{}","id":{},"tid":{},"ts":{},)"
          R"("args":{{"outcome":"{}"}})",
          route, job.number, kLoopTrack, micros(job.accepted), job.outcome);
    stage("wait", job.accepted, job.started);
    stage("run", job.started, job.stopped);
    stage("hand-back", job.stopped, job.handed_back);
    edge('e', route, job.handed_back);
    if (job.track != kLoopTrack) span(job.track, "job", route, job.started, job.stopped);
  }

  std::string finish() {
    fmt::format_to(std::back_inserter(json_), "\n], \"otherData\": {{\"now_us\": {}}}}}\n",
                   micros(Clock::now()));
    return std::move(json_);
  }

 private:
  template <class... Values>
  void event(fmt::format_string<Values...> fields, Values&&... values) {
    json_ += ",\n{\"pid\":1,";
    json_ += fmt::format(fields, std::forward<Values>(values)...);
    json_ += '}';
  }

  std::int64_t micros(Instant at) const { return (at - origin_) / 1us; }

  Instant origin_;
  std::string json_ = R"({"displayTimeUnit": "ms", "traceEvents": [)"
                      "\n"
                      R"({"pid":1,"ph":"M","name":"process_name","args":{"name":"looplab"}})";
};

void Trace::add_loop_time(RouteId route, Instant from, Instant to) {
  if (route == RouteId::server && to - from < kResolution) return;
  Span* newest = loop_spans_.newest();
  if (newest && newest->route == route && from - newest->to < kResolution) {
    newest->to = to;
  } else {
    loop_spans_.add({route, from, to});
  }
}

void Trace::follow(JobProgress& job, RouteId route, std::string_view pool) noexcept {
  job.number = ++jobs_seen_;
  job.route = route;
  job.pool = pool;
  unfinished_.push_back(job);
}

void Trace::add_job(const JobProgress& job, const char* outcome, Instant stopped,
                    Instant handed_back) {
  jobs_.add(record_of(job, outcome, stopped, handed_back));
}

Trace::JobRecord Trace::record_of(const JobProgress& job, const char* outcome, Instant stopped,
                                  Instant handed_back) {
  const int track = track_of(job);
  const Instant started = std::min(job.started.load(), stopped);
  return {job.number, job.route, outcome, track, job.accepted, started, stopped, handed_back};
}

int Trace::track_of(const JobProgress& job) {
  const int thread = job.thread;
  if (job.pool.empty() || thread == 0) return kLoopTrack;
  if (!tracks_.contains(thread)) {
    const int number = kStallTrack + 1 + static_cast<int>(tracks_.size());
    tracks_[thread] = {number, fmt::format("{} {}", job.pool, ++threads_seen_[job.pool])};
  }
  return tracks_[thread].number;
}

Task<std::string> Trace::to_json(Loop& loop, std::deque<Stall> stalls, Duration last) {
  const Instant now = Clock::now();
  const Instant since = now - std::min(last, now - started_);
  const std::deque<Span> spans = loop_spans_.items();
  std::deque<JobRecord> jobs = jobs_.items();
  for (const JobProgress& job : unfinished_) {
    if (jobs.size() == 2 * kJobsKept) break;
    jobs.push_back(record_of(job, job.started.load() < now ? "running" : "queued", now, now));
  }

  Writer out{started_};
  out.name_track(kStallTrack, "stalls");
  out.name_track(kLoopTrack, "loop");
  for (const auto& [thread_id, track] : tracks_) out.name_track(track.number, track.name);
  for (const Stall& stall : stalls) {
    const std::string_view name = names_[stall.route];
    if (stall.ended() >= since) out.span(kStallTrack, "stall", name, stall.began, stall.ended());
  }

  const auto slice_is_over = [&loop] { return Clock::now() - loop.now() > kSlice; };
  for (const Span& span : spans) {
    if (span.to < since) continue;
    out.span(kLoopTrack, "loop", names_[span.route], span.from, span.to);
    if (slice_is_over()) co_await immediate(loop);
  }
  for (const JobRecord& job : jobs) {
    if (job.handed_back < since) continue;
    out.request(names_[job.route], job);
    if (slice_is_over()) co_await immediate(loop);
  }
  co_return out.finish();
}

}  // namespace looplab::monitor
