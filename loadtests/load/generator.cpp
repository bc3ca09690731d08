// looplab's own load: a coroutine for each connection, on a loop and a thread of their own.

#include <future>

#include "common/in_flight.h"
#include "loadtests/client/open_connections.h"
#include "loadtests/load/load.h"
#include "loadtests/load/schedule.h"
#include "loadtests/load/wait_until.h"
#include "server/loop/run_to_end.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kRoomForProbes = 4;
constexpr std::size_t kMostRefusals = 200;  // in a row
constexpr Duration kTimeToSendBacklog = 250ms;
constexpr Duration kPauseAfterFailedConnect = 100ms;

class Sender {
 public:
  Sender(Loop& loop, const LoadPlan& plan, std::list<Client>& clients, Instant start,
         std::stop_source stop)
      : loop_{loop},
        plan_{plan},
        clients_{clients},
        start_{start},
        stop_{std::move(stop)},
        schedule_{loop, plan.rate, start, plan.duration},
        last_reply_{start} {}

  Task<LoadFigures> run() {
    const std::stop_token stop = stop_.get_token();
    if (plan_.routes.size() > 1) {
      for (const Route& route : plan_.routes) figures_.failed_by_route[route.name] = 0;
    }
    figures_.accepted_before_start = count_accepted(clients_) > 0 ? clients_.size() : 0;
    const Duration renewing_before = time_renewing();
    for (Client& client : clients_) keep_sending(client);

    const Instant end = start_ + plan_.duration;
    const auto is_stopped = [&] { return stop.stop_requested(); };
    const auto all_sent = [&] { return is_stopped() || schedule_.has_handed_out_all(); };
    const auto all_answered = [&] { return is_stopped() || sending_.count() == 0; };
    co_await sleep_until(loop_, end, stop);
    co_await wait_until(loop_, all_sent, end + kTimeToSendBacklog);
    schedule_.end();
    schedule_.for_each_unsent([this, now = Clock::now()](Instant due) {
      figures_.add_failure(kNotSent);
      figures_.latencies.add(now - due);
    });

    co_await wait_until(loop_, all_answered, end + plan_.patience);
    for (Client& client : clients_) client.hang_up();
    while (sending_.count() > 0) co_await timeout(loop_, 1ms);
    figures_.renewing_seconds = to_seconds(time_renewing() - renewing_before);
    co_return finish();
  }

 private:
  Duration time_renewing() const {
    const std::shared_ptr<Token>& token = plan_.routes.front().token;
    return token ? token->time_renewing() : Duration{};
  }

  Task<> keep_sending(Client& client) {
    const auto sending = sending_.enter();
    for (;;) {
      const std::optional<Instant> due = co_await schedule_.next();
      if (!due) co_return;
      Route& route = plan_.routes[next_route_++ % plan_.routes.size()];
      const Reply reply = co_await route.ask(loop_, client, {.read_rate = plan_.read_rate});
      record(route, *due, reply);
      const bool cannot_connect =
          reply.failure == Failure::cannot_connect || reply.failure == Failure::local;
      if (cannot_connect && plan_.rate == 0) co_await timeout(loop_, kPauseAfterFailedConnect);
    }
  }

  void record(const Route& route, Instant due, const Reply& reply) {
    figures_.latencies.add(reply.ended - due);
    if (reply.was_sent_again) ++figures_.sent_again;
    if (reply.status != 0) {
      ++figures_.statuses[std::to_string(reply.status)];
      last_reply_ = reply.ended;
      if (plan_.read_rate > 0) first_bytes_.add(reply.began - due);
    }
    const std::optional<std::string> fault = route.expected.fault_in(reply);
    note_refusal(reply, fault);
    if (fault) {
      figures_.add_failure(*fault);
      if (plan_.routes.size() > 1) ++figures_.failed_by_route[route.name];
    } else {
      ++figures_.ok;
      figures_.ok_bytes += reply.body_size;
    }
  }

  // Going on would only flood the server's log, or lock the account.
  void note_refusal(const Reply& reply, const std::optional<std::string>& fault) {
    const int status = reply.status;
    const bool is_refusal = fault && (status == 401 || status == 403 || status == 429 ||
                                      status / 100 == 3 || reply.has_graphql_errors);
    refusals_in_a_row_ = is_refusal ? refusals_in_a_row_ + 1 : 0;
    if (refusals_in_a_row_ != kMostRefusals) return;
    figures_.refused_as = *fault;
    schedule_.end();
    stop_.request_stop();
  }

  LoadFigures finish() {
    // On a schedule, even a server that keeps up answers the last request one latency late.
    const Duration unavoidable = from_ms(plan_.rate > 0 ? figures_.latencies.percentile_ms(0) : 0);
    const double requests = static_cast<double>(figures_.ok + figures_.failed);
    const Duration planned = plan_.rate > 0 ? from_seconds(requests / plan_.rate) : plan_.duration;
    figures_.seconds = to_seconds(std::max(planned, last_reply_ - start_ - unavoidable));
    figures_.silent_seconds = std::max(to_seconds(start_ + plan_.duration - last_reply_), 0.0);
    figures_.rate = plan_.rate;
    figures_.connections = plan_.connections;
    figures_.late_p99_ms = schedule_.lateness().percentile_ms(99);
    if (!first_bytes_.empty()) figures_.first_byte_p50_ms = first_bytes_.percentile_ms(50);
    figures_.summarise();
    return std::move(figures_);
  }

  Loop& loop_;
  const LoadPlan& plan_;
  std::list<Client>& clients_;
  const Instant start_;
  std::stop_source stop_;
  Schedule schedule_;
  InFlight sending_;
  std::size_t next_route_ = 0;
  std::size_t refusals_in_a_row_ = 0;
  Instant last_reply_;
  LatencyCounts first_bytes_;
  LoadFigures figures_;
};

class Generator final : public Load {
 public:
  explicit Generator(const LoadPlan& plan) : plan_{plan} {
    const auto on_thread = [this] { return run_to_end([this](Loop& loop) { return run(loop); }); };
    std::future<void> connected = connected_.get_future();
    figures_ = std::async(std::launch::async, on_thread);
    while (connected.wait_for(10ms) == std::future_status::timeout && !has_ended()) {
    }
  }

  ~Generator() override {
    stop_.request_stop();
    start_ = {};  // in case it is still waiting to start
  }

  Duration wait_to_connect() const override { return longest_wait_; }
  void start(Instant at) override { start_.set_value(at); }
  bool was_refused() const override { return stop_.stop_requested(); }
  bool has_ended() const override { return figures_.wait_for(0s) == std::future_status::ready; }
  LoadFigures figures() override { return figures_.get(); }

 private:
  Task<LoadFigures> run(Loop& loop) {
    OpenConnections opened =
        co_await open_connections(loop, plan_.routes.front().request().target, plan_.greeting,
                                  plan_.connections, kRoomForProbes);
    longest_wait_ = opened.longest_wait;
    connected_.set_value();
    const Instant start = started_.get();
    Sender sender{loop, plan_, opened.clients, start, stop_};
    LoadFigures figures = co_await sender.run();
    co_return figures;
  }

  const LoadPlan& plan_;
  std::stop_source stop_;
  Duration longest_wait_{};
  std::promise<void> connected_;
  std::promise<Instant> start_;
  std::future<Instant> started_ = start_.get_future();
  std::future<LoadFigures> figures_;  // last, since destroying it waits for the thread
};

}  // namespace

std::unique_ptr<Load> prepare_generator(const LoadPlan& plan) {
  return std::make_unique<Generator>(plan);
}

}  // namespace looplab::loadtests
