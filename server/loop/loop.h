#pragma once

#include <uv.h>

#include <exception>

#include "common/clock.h"
#include "server/loop/callback_queue.h"
#include "server/loop/handle.h"
#include "server/loop/timer_lists.h"

namespace looplab {

// Where running code was called from: a phase of libuv's cycle (or the entry code before it),
// and within that the phase's own callback or one of the two queues drained after it.
enum class Phase { entry, timers, pending, poll, check, close };
enum class Queue { callback, tick, microtask };

// A turn is everything between two polls for I/O: the time in which nobody new can be heard.
class TurnObserver {
 public:
  virtual void turn_began(Instant at) noexcept = 0;
  virtual void route_began(RouteId route) noexcept = 0;
  virtual void time_spent(RouteId route, Instant from, Instant to) noexcept = 0;
  virtual void turn_ended(Instant at) noexcept = 0;

 protected:
  ~TurnObserver() = default;
};

// A libuv loop that schedules callbacks by Node's rules. A thread has at most one, and only that
// thread may touch it; other threads go through an Inbox.
//
//   Loop loop;
//   loop.run([&] { loop.set_timeout(5ms, [] { std::puts("later"); }); });
class Loop {
 public:
  Loop();
  ~Loop();  // aborts if a handle outlives the loop
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // This thread's loop.
  static Loop& current();

  // Calls `entry` as Node calls a CommonJS file, then turns until nothing is left to wait for.
  void run(const Callback& entry = [] {});

  void next_tick(Callback callback);
  void queue_microtask(Callback callback);
  void set_immediate(Callback callback);

  TimerId set_timeout(Duration delay, Callback callback);
  TimerId set_interval(Duration delay, Callback callback);
  void clear_timer(TimerId id);

  // These use the caller's node, so they cannot fail, and can be cancelled. Neither inherits the
  // current context.
  void queue_microtask(CallbackQueue::Node& node, QueuedCallback callback) noexcept;
  void set_immediate(CallbackQueue::Node& node, Callback callback) noexcept;

  // Every libuv callback comes in through here. It runs `callback`, keeps exceptions out of
  // libuv, drains ticks and microtasks, and charges the time to `context`.
  template <class Function>
  void enter(Phase phase, std::shared_ptr<RequestContext> context, Function&& callback) noexcept {
    begin_callback(phase, std::move(context));
    try {
      callback();
    } catch (...) {
      report_uncaught(std::current_exception());
    }
    end_callback();
  }

  // Charges time from now on to `context`, and with it any time not yet charged.
  void switch_context(std::shared_ptr<RequestContext> context);
  const std::shared_ptr<RequestContext>& context() const { return context_; }

  // Reads the clock and charges the time since the last reading to the current context.
  Instant update_time();
  // When the clock was last read: free, and never earlier than the previous callback's end.
  Instant now() const { return now_; }

  Phase phase() const { return phase_; }
  Queue queue() const { return queue_; }

  void observe(TurnObserver* observer) { observer_ = observer; }

  // An exception that nobody caught goes to standard error, and the loop goes on.
  static void report_uncaught(const std::exception_ptr& error) noexcept;

  uv_loop_t* uv() { return &uv_; }

  // A socket's owner has finished with its bytes before the next read, so all of them share this.
  char read_buffer[64 * 1024];

 private:
  // A member of its own, so that it is closed even if the rest of a Loop cannot be made.
  struct UvLoop : uv_loop_t {
    UvLoop();
    ~UvLoop();
  };

  void begin_callback(Phase phase, std::shared_ptr<RequestContext> context);
  void end_callback();
  void drain(Queue name, CallbackQueue& queue);
  void end_turn();

  TimerId add_timer(Duration delay, bool repeats, Callback callback);
  void arm_timer();
  void run_timers();
  void stay_awake();
  void run_immediates();

  UvLoop uv_;
  Handle<uv_timer_t> timer_;      // one libuv timer serves all the lists
  Handle<uv_prepare_t> prepare_;  // runs just before poll
  Handle<uv_check_t> check_;      // runs just after poll
  Handle<uv_idle_t> stay_awake_;  // while active, poll does not sleep

  CallbackQueue ticks_;
  CallbackQueue microtasks_;
  CallbackQueue immediates_;
  TimerLists timers_;

  Phase phase_ = Phase::entry;
  Queue queue_ = Queue::callback;
  std::shared_ptr<RequestContext> context_;
  Instant now_ = Clock::now();
  bool in_turn_ = false;
  int io_callbacks_this_turn_ = 0;
  TurnObserver* observer_ = nullptr;
};

}  // namespace looplab
