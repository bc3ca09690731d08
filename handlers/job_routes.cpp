#include <fmt/format.h>

#include "common/text.h"
#include "handlers/routes.h"
#include "workers/job_runner.h"

namespace looplab {
namespace {

http::Reply reply_to(const Job& job, const JobReport& report) {
  try {
    if (report.error) std::rethrow_exception(report.error);
  } catch (...) {
    return http::reply_to_current_exception();
  }
  if (report.outcome == Outcome::finished) return {.body = job.result() + '\n'};
  // A client that has gone reads no reply, so only a shutdown is worth explaining.
  return http::error_reply(503, "the server shut down before this job ended (--grace)");
}

// A browser opens only six connections to a host: too few to fill the pool and watch it as well.
std::size_t copies_asked_for(const http::Request& request) {
  const auto [value, count] = request.headers.find("job-copies");
  if (count == 0) return 1;
  const auto copies = parse_integer(value, 1, kMaxCopies);
  if (copies) return *copies;
  throw http::Error{400, fmt::format("Job-Copies must be a number from 1 to {}", kMaxCopies)};
}

// Replies for the last copy, or for the first that did not finish.
Task<http::Reply> run_jobs(JobRunner& runner, std::vector<std::unique_ptr<Job>> copies,
                           std::stop_token stop) {
  const std::vector<JobReport> reports = co_await runner.run_all(copies, stop);
  const auto is_unfinished = [](const JobReport& each) {
    return each.error || each.outcome != Outcome::finished;
  };
  const JobReport& report = *std::find_if(reports.begin(), reports.end() - 1, is_unfinished);
  http::Reply reply = reply_to(*copies.back(), report);
  reply.add_header("Server-Timing", fmt::format("queue;dur={:.3f}, run;dur={:.3f}, loop;dur={:.3f}",
                                                to_ms(report.queued), to_ms(report.ran),
                                                to_ms(Loop::current().context()->time_on_loop)));
  co_return reply;
}

}  // namespace

void add_job_routes(http::Router& router, monitor::Monitor& monitor, Runtime& runtime,
                    const JobResources& resources, std::size_t max_waiting) {
  for (const Mode& mode : modes()) {
    const auto runner = std::make_shared<JobRunner>(mode, runtime, max_waiting,
                                                    monitor.metrics.mode(mode.name), monitor.trace);
    const auto refusal = [runner, &mode,
                          max_waiting](const http::Request& request) -> std::optional<http::Reply> {
      const std::size_t copies = copies_asked_for(request);
      if (copies > 1 && copies > runner->capacity()) {
        return http::error_reply(400, "Job-Copies is more than this mode can hold (--queue)");
      }
      if (runner->admit(copies)) return std::nullopt;
      return http::error_reply(
          503, fmt::format("the {} queue is full at {} jobs (--queue); try again shortly",
                           mode.name, max_waiting));
    };
    for (const JobKind& kind : job_kinds()) {
      const auto handler = [runner, &kind, resources](const http::Request& request,
                                                      std::stop_token stop) {
        if (kind.method == "GET" && request.body.size() > 0) {
          throw http::Error{400, "a GET's body is not read; use the query, or POST"};
        }
        std::vector<std::unique_ptr<Job>> copies(copies_asked_for(request));
        for (auto& copy : copies) copy = kind.make(request, resources);
        return run_jobs(*runner, std::move(copies), std::move(stop));
      };
      router.add({
          .method = kind.method,
          .path = fmt::format("/{}/{}", kind.name, mode.name),
          .reply_later = handler,
          .refusal = refusal,
          .burns_cpu = true,
          .max_body = kind.max_body,
      });
    }
  }
}

}  // namespace looplab
