#include <fmt/format.h>

#include "common/in_flight.h"
#include "common/json.h"
#include "handlers/parameters.h"
#include "handlers/routes.h"
#include "lessons/catalogue.h"
#include "lessons/lesson_json.h"
#include "lessons/parse.h"
#include "lessons/puzzle.h"
#include "lessons/simulation.h"

namespace looplab {
namespace {

constexpr std::size_t kMaxProgramSize = 2 * http::kMiB;

// Only lesson programs, which are data. A server never runs JavaScript that it is sent.
lessons::Lesson lesson_asked_for(const http::Request& request, const Parameters& given) {
  const std::int64_t seed = given.integer("seed", -1, 0, INT64_MAX);
  if (request.last_segment() == "random") {
    return lessons::make_puzzle(seed < 0 ? std::nullopt : std::optional{seed});
  }
  if (seed >= 0) throw http::Error{400, "'seed' goes only with /lessons/random"};
  if (request.method == "POST") {
    return lessons::simulated(lessons::parse_program(request.body.joined()));
  }
  if (const auto* lesson = lessons::find_built_in(request.last_segment())) return *lesson;
  throw http::Error{404, fmt::format("no such lesson; there are: {}", lessons::built_in_names())};
}

// Reading the program, running it on a loop of its own and writing the reply all happen on a
// lesson thread, so that nothing a program does can reach the server's loop.
Task<http::Reply> run_lesson(ThreadPool& threads, InFlight& lessons_running,
                             const http::Request& request, std::stop_token stop) {
  if (lessons_running.count() == threads.size()) {
    throw http::Error{503, fmt::format("{} lessons are running, which is the limit "
                                       "(--max-lessons); try again shortly",
                                       threads.size())};
  }
  const auto running = lessons_running.enter();
  http::Reply reply = http::error_reply(503, "the server shut down before this lesson ended");
  const Callback work = [&] {
    try {
      Parameters given{"guess", "seed"};
      const lessons::Lesson lesson = lesson_asked_for(request, given.add_form(request.query()));
      const std::string guess = given.text("guess", "");
      if (!is_utf8(guess)) throw http::Error{400, "'guess' must be in UTF-8"};
      const lessons::Playback playback = play(lesson, {.guess = guess}, stop);
      reply = {.body = to_json(lesson, playback)};
    } catch (const lessons::PoolBusy& error) {
      reply = http::error_reply(503, error.what());
    } catch (const lessons::ProgramError& error) {
      if (!stop.stop_requested()) reply = http::error_reply(400, error.what());
    }
  };
  co_await threads.run(work, stop);
  co_return reply;
}

Task<http::Reply> list_lessons() {
  static const std::string list = lessons::catalogue_json();
  co_return http::Reply{.constant_body = list};
}

}  // namespace

void add_lesson_routes(http::Router& router, ThreadPool& lesson_threads) {
  const auto running = std::make_shared<InFlight>();
  const auto run = [&lesson_threads, running](const http::Request& request, std::stop_token stop) {
    return run_lesson(lesson_threads, *running, request, std::move(stop));
  };
  const auto list = [](auto&&...) { return list_lessons(); };
  router.add({.path = "/lessons", .reply_later = list, .burns_cpu = true});
  router.add({.path = "/lessons/{name}", .reply_later = run, .burns_cpu = true});
  router.add({.method = "POST",
              .path = "/lessons",
              .reply_later = run,
              .burns_cpu = true,
              .max_body = kMaxProgramSize});
}

}  // namespace looplab
