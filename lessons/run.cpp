#include "lessons/run.h"

#include <algorithm>
#include <array>
#include <thread>

#include "common/files.h"
#include "server/loop/awaitables.h"
#include "server/loop/inbox.h"
#include "server/loop/shared_pool.h"

namespace looplab::lessons {
namespace {

constexpr Duration kTimeLimit = 5s;
// Node 20's readFile goes to the pool to open, stat, read and close, so it takes four turns.
constexpr int kTripsPerReadFile = 4;
constexpr std::uint64_t kLimitCheckPeriodMs = 20;

// Does what each step says, on the same scheduler that serves HTTP.
class Run {
 public:
  explicit Run(std::stop_token stop) : stop_{std::move(stop)} {
    // A plain libuv timer, so that it has no place among the program's own.
    const auto check = [](uv_timer_t* handle) { owner_of<Run>(handle)->must_stop(); };
    uv_timer_start(limit_check_.get(), check, kLimitCheckPeriodMs, kLimitCheckPeriodMs);
    uv_unref(limit_check_.base());
  }

  Events perform(const Program& program, Duration start_up) {
    const Callback entry = callback_for(program.steps);
    if (program.is_module) {
      // Node reads a module asynchronously, so it runs when the loop is already in its poll phase.
      module_loaded_.expect();
      module_loaded_.post(module_entry_, [&] { loop_.queue_microtask(entry); });
    } else {
      loop_.enter(Phase::entry, nullptr, entry);
    }
    std::this_thread::sleep_for(start_up);
    loop_.run();
    if (was_stuck_in_pool_) {
      throw PoolBusy{
          "a readFile was still queued in libuv's shared pool after 5 s; try again when "
          "the pool jobs have ended"};
    }
    if (stopping_.stop_requested()) {
      throw ProgramError{"the program was stopped at the limit of 5 s; shorten its waits"};
    }
    return std::move(events_);
  }

 private:
  Callback callback_for(const std::vector<Step>& steps) {
    return [this, &steps] {
      note_callback();
      perform_all(steps);
    };
  }

  void note_callback() {
    ++callbacks_;
    if (loop_.queue() == Queue::callback) ++outer_callbacks_;
  }

  void perform_all(const std::vector<Step>& steps) {
    for (const Step& step : steps) perform(step);
  }

  void perform(const Step& step) {
    if (must_stop()) return;
    switch (step.op) {
      case Op::log:
        return events_.push_back({&step, outer_callbacks_ == 0 ? Phase::entry : loop_.phase(),
                                  loop_.queue(), Clock::now() - started_, outer_callbacks_,
                                  callbacks_});
      case Op::block:
        return block(from_ms(step.ms));
      case Op::async:
        async_function(step.steps);
        return;
      case Op::chain:
        return chain(step, step.times);
      case Op::set_timeout:
        return timers_.push_back(loop_.set_timeout(from_ms(step.ms), callback_for(step.steps)));
      case Op::read_file:
        return read_a_file(callback_for(step.steps), kTripsPerReadFile);
      case Op::close:
        return Handle<uv_idle_t>{loop_.uv(), this, uv_idle_init}.close(callback_for(step.steps));
      default:
        return queue(step.op, callback_for(step.steps));
    }
  }

  void queue(Op via, Callback callback) {
    if (via == Op::next_tick) {
      loop_.next_tick(std::move(callback));
    } else if (via == Op::set_immediate) {
      loop_.set_immediate(std::move(callback));
    } else {
      loop_.queue_microtask(std::move(callback));
    }
  }

  Task<> async_function(const std::vector<Step>& body) {
    for (const Step& step : body) {
      if (step.op == Op::await) {
        co_await microtask();
        note_callback();
      } else {
        perform(step);
      }
    }
  }

  void chain(const Step& step, std::int64_t times_left) {
    if (times_left == 0) return perform_all(step.steps);
    if (must_stop()) return;
    queue(step.via, [this, &step, times_left] {
      note_callback();
      chain(step, times_left - 1);
    });
  }

  void block(Duration time) {
    const Instant end = Clock::now() + time;
    while (Clock::now() < end && !must_stop()) {
    }
  }

  void read_a_file(const Callback& then, int trips_left) {
    if (!file_) file_.emplace("a few bytes for readFile");
    const auto buffer = std::make_shared<std::array<char, 32>>();
    read_file(loop_, file_->descriptor(), *buffer, stopping_.get_token(),
              [this, buffer, then, trips_left](ssize_t result) {
                if (result == UV_ECANCELED) was_stuck_in_pool_ = true;
                if (trips_left == 1 || must_stop()) return then();
                read_a_file(then, trips_left - 1);
              });
  }

  // Once true, every step does nothing, so the loop soon runs out of things to wait for.
  bool must_stop() {
    const bool is_over = stop_.stop_requested() || Clock::now() - started_ > kTimeLimit;
    if (is_over && stopping_.request_stop()) {
      for (const TimerId timer : timers_) loop_.clear_timer(timer);
    }
    return is_over;
  }

  Loop loop_;
  Handle<uv_timer_t> limit_check_{loop_.uv(), this, uv_timer_init};
  Inbox module_loaded_{loop_};
  CallbackQueue::Node module_entry_;
  const Instant started_ = Clock::now();
  const std::stop_token stop_;
  std::stop_source stopping_;
  std::optional<ScratchFile> file_;
  std::vector<TimerId> timers_;
  Events events_;
  bool was_stuck_in_pool_ = false;
  int outer_callbacks_ = 0;
  int callbacks_ = 0;
};

}  // namespace

Tally run_repeatedly(const Program& program, int runs, const std::stop_token& stop) {
  Tally tally;
  for (int run = 0; run < runs; ++run) {
    const Duration start_up = 1us * (run * 1237 % 2000);  // strides over the range evenly
    Events events = Run{stop}.perform(program, start_up);
    const auto seen = std::ranges::find(
        tally, order_of(events), [](const ObservedOrder& each) { return order_of(each.events); });
    if (seen == tally.end()) {
      tally.push_back({std::move(events), 1});
    } else {
      ++seen->count;
    }
  }
  std::ranges::stable_sort(tally, std::greater{}, &ObservedOrder::count);
  return tally;
}

std::vector<std::string_view> order_of(const Events& events) {
  std::vector<std::string_view> order;
  for (const Event& event : events) order.emplace_back(event.log->text);
  return order;
}

std::string_view name_of(Phase phase) {
  constexpr std::string_view kNames[] = {"entry", "timers", "pending", "poll", "check", "close"};
  return kNames[static_cast<int>(phase)];
}

std::string_view name_of(Queue queue) {
  constexpr std::string_view kNames[] = {"callback", "tick", "microtask"};
  return kNames[static_cast<int>(queue)];
}

}  // namespace looplab::lessons
