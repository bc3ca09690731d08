#include "lessons/simulation.h"

#include <array>
#include <random>
#include <thread>

#include "common/files.h"
#include "lessons/javascript.h"
#include "server/loop/awaitables.h"
#include "server/loop/inbox.h"
#include "server/loop/shared_pool.h"

namespace looplab::lessons {
namespace {

constexpr Duration kTimeLimit = 5s;
constexpr std::uint64_t kLimitCheckPeriodMs = 20;

constexpr const char* kPhaseNames[] = {"entry", "timers", "pending", "poll", "check", "close"};
constexpr const char* kQueueNames[] = {"callback", "tick", "microtask"};

// What differs from one run of Node to the next, or between its versions. Races turn on these.
struct Variation {
  Duration start_up{};             // from the entry to the first turn
  std::int64_t slow_step = -1;     // the one after which the clock reaches its next millisecond
  int trips_per_read = 4;          // to the pool: open, stat, read and close. Node 26 needs one
  bool loads_module_late = false;  // in the poll phase, as up to Node 20
};

std::int64_t count_steps(const std::vector<Step>& steps) {
  std::int64_t count = 0;
  for (const Step& step : steps) count += 1 + step.times + count_steps(step.steps);
  return count;
}

Variation variation_for(int run_number, const Program& program) {
  if (run_number == 0) return {};
  std::mt19937 random(run_number);
  return {.start_up = 1us * (random() % 2000),
          .slow_step = run_number % (count_steps(program.steps) + 1),
          .trips_per_read = random() % 4 == 0 ? 1 : 4,
          .loads_module_late = random() % 4 == 0};
}

// Does what each step says, on the same scheduler that serves HTTP.
class Run {
 public:
  Run(const JavaScript& javascript, Variation variation, std::stop_token stop)
      : javascript_{javascript}, variation_{variation}, stop_{std::move(stop)} {
    // A plain libuv timer, so that it has no place among the program's own.
    const auto check = [](uv_timer_t* handle) { owner_of<Run>(handle)->must_stop(); };
    uv_timer_start(limit_check_.get(), check, kLimitCheckPeriodMs, kLimitCheckPeriodMs);
    uv_unref(limit_check_.base());
  }

  Events perform(const Program& program) {
    is_module_ = program.is_module;
    const Callback body = [&] { perform_all(program.steps); };
    const Callback module = [&] { loop_.queue_microtask(body); };
    if (program.is_module && variation_.loads_module_late) {
      module_loaded_.expect();
      module_loaded_.post(module_entry_, module);
    } else {
      loop_.enter(Phase::entry, nullptr, program.is_module ? module : body);
    }
    std::this_thread::sleep_for(variation_.start_up);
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
  const char* phase() const {
    return kPhaseNames[outer_callbacks_ == 0 ? 0 : static_cast<int>(loop_.phase())];
  }

  Callback callback_for(const Step& step) {
    return [this, &step, queued_in = phase()] {
      note_callback(queued_in, std::max(step.ms, 1.0));
      perform_all(step.steps);
    };
  }

  void note_callback(const char* queued_in, double delay_ms = 0) {
    ++callbacks_;
    if (loop_.queue() != Queue::callback) return;
    ++outer_callbacks_;
    queued_in_ = queued_in;
    delay_ms_ = delay_ms;
  }

  void perform_all(const std::vector<Step>& steps) {
    for (const Step& step : steps) perform(step);
  }

  void log(const Step& step) {
    events_.push_back({
        .text = step.text,
        .line = javascript_.line_of_log.at(&step),
        .phase = phase(),
        .queue = kQueueNames[static_cast<int>(loop_.queue())],
        .at = Clock::now() - started_,
        .outer_callback = outer_callbacks_,
        .callback = callbacks_,
        .queued_in = queued_in_,
        .delay_ms = delay_ms_,
        .is_in_module = is_module_,
    });
  }

  void perform(const Step& step) {
    if (must_stop()) return;
    const std::int64_t number = ++steps_begun_;
    act_on(step);
    if (number == variation_.slow_step) block(1ms);
  }

  void act_on(const Step& step) {
    switch (step.op) {
      case Op::log:
        return log(step);
      case Op::block:
        return block(from_ms(step.ms));
      case Op::async:
        async_function(step.steps);
        return;
      case Op::chain:
        return chain(step, step.times);
      case Op::set_timeout:
        return timers_.push_back(loop_.set_timeout(from_ms(step.ms), callback_for(step)));
      case Op::read_file:
        return read_a_file(callback_for(step), variation_.trips_per_read);
      case Op::close:
        return Handle<uv_idle_t>{loop_.uv(), this, uv_idle_init}.close(callback_for(step));
      default:
        return queue(step.op, callback_for(step));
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
        note_callback(phase());
      } else {
        perform(step);
      }
    }
  }

  void chain(const Step& step, std::int64_t times_left) {
    if (times_left == 0) return perform_all(step.steps);
    if (must_stop()) return;
    queue(step.via, [this, &step, times_left, queued_in = phase()] {
      note_callback(queued_in);
      if (++steps_begun_ == variation_.slow_step) block(1ms);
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

  const JavaScript& javascript_;
  const Variation variation_;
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
  std::int64_t steps_begun_ = 0;
  int outer_callbacks_ = 0;
  int callbacks_ = 0;
  const char* queued_in_ = "entry";
  double delay_ms_ = 0;
  bool is_module_ = false;
};

}  // namespace

Lesson simulated(Program program) {
  const auto shared = std::make_shared<const Program>(std::move(program));
  const JavaScript javascript = to_javascript(*shared);
  return {.javascript = javascript.text,
          .run = [shared, javascript](int number, const std::stop_token& stop) {
            return Run{javascript, variation_for(number, *shared), stop}.perform(*shared);
          }};
}

}  // namespace looplab::lessons
