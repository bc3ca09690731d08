#include "loadtests/measure/first_request.h"

#include "loadtests/load/wait_until.h"
#include "loadtests/measure/probe.h"
#include "loadtests/measure/reply_advice.h"
#include "server/loop/run_to_end.h"

namespace looplab::loadtests {
namespace {

Task<> ask_into(Client& client, Message message, std::optional<Reply>& reply) {
  reply = co_await client.ask(std::move(message));
}

Task<FirstReply> send(Loop& loop, Route& route, const Expectation& expected,
                      const Probing& probing) {
  Probe health{loop, probing.health.reached, probing.rate};
  co_await health.open(1);

  Message message = route.next_message(expected);
  message.wants_excerpt = true;
  Client client{loop, route.request().target};
  std::optional<Reply> reply;
  const Instant began = Clock::now();
  Task<> asking = ask_into(client, message, reply);
  health.start(began, 2ms, probing.patience);

  const auto is_answered = [&] { return reply.has_value(); };
  const auto probes_answered = [&] { return health.has_all_answers(); };
  co_await wait_until(loop, is_answered, began + probing.patience);
  client.hang_up();
  co_await asking;
  health.stop();
  co_await wait_until(loop, probes_answered, reply->ended + 1s);

  FirstReply first{{route.name, to_ms(reply->ended - began)}};
  first.figures.health = co_await health.finish();
  if (expected.fault_in(*reply)) {
    first.figures.problem = explain_bad_reply(route.request(), *reply, expected);
    first.excerpt = excerpt_without_secrets(route.request(), *reply);
  }
  co_return first;
}

}  // namespace

FirstReply send_first_request(Route& route, const Expectation& expected, const Probing& probing) {
  return run_to_end([&](Loop& loop) { return send(loop, route, expected, probing); });
}

}  // namespace looplab::loadtests
