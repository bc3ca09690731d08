#include "loadtests/measure/first_request.h"

#include "common/text.h"
#include "loadtests/load/reply_advice.h"
#include "loadtests/load/secrets.h"
#include "loadtests/load/wait_until.h"
#include "loadtests/measure/probe.h"
#include "server/loop/run_to_end.h"
#include "watch/threads/loop_sampler.h"

namespace looplab::loadtests {
namespace {

Task<> ask_into(Loop& loop, Route& route, Client& client, std::optional<Reply>& reply) {
  reply = co_await route.ask(loop, client, {.wants_excerpt = true});
}

Task<FirstReply> send(Loop& loop, Route& route, const Probing& probing) {
  const Expectation& expected = route.expected;
  Probe health{loop, probing.health.reached, probing.rate};
  co_await health.open(1, 0ms);  // just one, so as not to use up a rate limit
  std::optional<threads::LoopSampler> sampler;
  const auto longest_wait = [&] { return health.longest_wait(); };
  if (probing.loops) sampler.emplace(*probing.loops, longest_wait, probing.worrying_wait);

  Client client{loop, route.request().target};
  std::optional<Reply> reply;
  const Instant began = Clock::now();
  Task<> asking = ask_into(loop, route, client, reply);
  health.start(began, 2ms, probing.patience);

  const auto is_answered = [&] { return reply.has_value(); };
  const auto probes_answered = [&] { return health.has_all_answers(); };
  co_await wait_until(loop, is_answered, began + probing.patience);
  client.hang_up();
  co_await asking;
  health.stop();
  co_await wait_until(loop, probes_answered, reply->ended + probing.patience);

  FirstReply first{.figures = {{}, route.name, to_ms(reply->ended - began)}, .sent = began};
  first.figures.duration_s = to_seconds(reply->ended - began);
  if (sampler) first.figures.loop = sampler->finish();
  first.figures.health = co_await health.finish();
  first.figures.health.percentiles.clear();
  if (expected.fault_in(*reply)) {
    first.figures.problem = explain_bad_reply(route.request(), *reply, expected);
    first.may_be_unwell = reply->status == 0 || reply->status >= 500;
    // A success that was only not the one expected may hold a new token.
    const bool is_other_success = reply->status / 100 == 2 && !expected.allows(reply->status);
    const Request sent = route.with_secrets();
    if (!is_other_success && !reply->is_event_stream)
      first.excerpt = without_secrets(trimmed(reply->excerpt), {&sent, 1});
  }
  co_return first;
}

}  // namespace

FirstReply send_first_request(Route& route, const Probing& probing) {
  return run_to_end([&](Loop& loop) { return send(loop, route, probing); });
}

}  // namespace looplab::loadtests
