#include "server/loop/loop.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>

#include "common/log.h"

namespace looplab {
namespace {

thread_local Loop* this_threads_loop = nullptr;

// After a full batch of events libuv polls again at once, without passing the prepare handle.
constexpr int kEventsPerPoll = 1024;

}  // namespace

Loop::UvLoop::UvLoop() : uv_loop_t{} {
  check_uv(uv_loop_init(this), "cannot create an event loop");
}

Loop::UvLoop::~UvLoop() {
  uv_run(this, UV_RUN_NOWAIT);  // frees the handles that have just been closed
  if (uv_loop_close(this) == 0) return;
  std::fputs("looplab: a handle or request outlived its loop\n", stderr);
  uv_print_all_handles(this, stderr);
  std::abort();
}

Loop::Loop() {
  assert(this_threads_loop == nullptr);
  timer_ = {&uv_, this, uv_timer_init};
  prepare_ = {&uv_, this, uv_prepare_init};
  check_ = {&uv_, this, uv_check_init};
  stay_awake_ = {&uv_, this, uv_idle_init};

  uv_prepare_start(prepare_.get(), [](uv_prepare_t* handle) {
    // libuv's cached time is stale after a block, and poll would oversleep by that much.
    uv_update_time(handle->loop);
    owner_of<Loop>(handle)->end_turn();
  });
  uv_check_start(check_.get(),
                 [](uv_check_t* handle) { owner_of<Loop>(handle)->run_immediates(); });
  uv_unref(prepare_.base());
  uv_unref(check_.base());
  uv_.data = this_threads_loop = this;
}

Loop::~Loop() {
  observer_ = nullptr;
  timer_.close();
  prepare_.close();
  check_.close();
  stay_awake_.close();
  uv_run(&uv_, UV_RUN_NOWAIT);  // close callbacks run while there is a whole Loop to enter
  this_threads_loop = nullptr;
}

Loop& Loop::current() { return *this_threads_loop; }

void Loop::run(const Callback& entry) {
  enter(Phase::entry, nullptr, entry);
  uv_run(&uv_, UV_RUN_DEFAULT);
  end_turn();
}

// Ticks and microtasks

void Loop::next_tick(Callback callback) { ticks_.push({std::move(callback), context_}); }

void Loop::queue_microtask(Callback callback) { microtasks_.push({std::move(callback), context_}); }

void Loop::queue_microtask(CallbackQueue::Node& node, QueuedCallback callback) noexcept {
  microtasks_.push(node, std::move(callback));
}

void Loop::begin_callback(Phase phase, std::shared_ptr<RequestContext> context) {
  if (phase == Phase::poll && ++io_callbacks_this_turn_ > kEventsPerPoll) end_turn();
  if (!in_turn_) {
    in_turn_ = true;
    now_ = Clock::now();
    if (observer_) observer_->turn_began(now_);
  }
  phase_ = phase;
  queue_ = Queue::callback;
  if (context) switch_context(std::move(context));
}

void Loop::end_callback() {
  while (!ticks_.empty() || !microtasks_.empty()) {
    drain(Queue::tick, ticks_);
    drain(Queue::microtask, microtasks_);
  }
  update_time();
  context_ = nullptr;
}

// Runs callbacks queued meanwhile too, which is how either queue can starve the loop.
void Loop::drain(Queue name, CallbackQueue& queue) {
  queue_ = name;
  while (!queue.empty()) {
    QueuedCallback next = queue.pop();
    switch_context(std::move(next.context));
    try {
      next.run();
    } catch (...) {
      report_uncaught(std::current_exception());
    }
  }
}

void Loop::report_uncaught(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& uncaught) {
    log_line("looplab: uncaught exception: {}", uncaught.what());
  } catch (...) {
    log_line("looplab: uncaught exception of an unknown type");
  }
}

void enter_close_phase(uv_loop_t* loop, const QueuedCallback& callback) {
  owner_of<Loop>(loop)->enter(Phase::close, callback.context, callback.run);
}

// Timers

TimerId Loop::set_timeout(Duration delay, Callback callback) {
  return add_timer(delay, false, std::move(callback));
}

TimerId Loop::set_interval(Duration delay, Callback callback) {
  return add_timer(delay, true, std::move(callback));
}

void Loop::clear_timer(TimerId id) {
  timers_.remove(id);
  arm_timer();
}

TimerId Loop::add_timer(Duration delay, bool repeats, Callback callback) {
  uv_update_time(&uv_);  // or a timer set after a block would fire early
  const auto delay_ms = std::max<std::int64_t>(delay / 1ms, 1);
  const TimerId id = timers_.add(delay_ms, uv_now(&uv_), repeats, {std::move(callback), context_});
  arm_timer();
  return id;
}

void Loop::arm_timer() {
  const std::optional<std::uint64_t> expiry = timers_.next_expiry();
  if (!expiry) {
    uv_timer_stop(timer_.get());
    return;
  }
  // Within the timers phase, libuv 1.44 would run a timer that is already due again at once,
  // and never reach I/O.
  const std::uint64_t earliest = uv_now(&uv_) + (phase_ == Phase::timers ? 1 : 0);
  const auto on_expiry = [](uv_timer_t* handle) { owner_of<Loop>(handle)->run_timers(); };
  uv_timer_start(timer_.get(), on_expiry, std::max(*expiry, earliest) - uv_now(&uv_), 0);
}

void Loop::run_timers() {
  phase_ = Phase::timers;
  uv_update_time(&uv_);
  const std::uint64_t phase_began = uv_now(&uv_);  // timers due after this wait for the next turn
  while (const auto timer = timers_.take_due(phase_began, uv_hrtime() / 1'000'000)) {
    enter(Phase::timers, timer->context, timer->run);
  }
  // As in Node, libuv's time is left stale, so a timer that fell due during a long callback runs in
  // the very next turn, and not a millisecond from now.
  arm_timer();
}

// Immediates

void Loop::set_immediate(Callback callback) {
  immediates_.push({std::move(callback), context_});
  stay_awake();
}

void Loop::set_immediate(CallbackQueue::Node& node, Callback callback) noexcept {
  immediates_.push(node, {std::move(callback)});
  stay_awake();
}

void Loop::stay_awake() {
  uv_idle_start(stay_awake_.get(), [](uv_idle_t*) {});
}

void Loop::run_immediates() {
  CallbackQueue due;
  due.swap(immediates_);  // those queued from here on wait for the next turn
  while (!due.empty()) {
    QueuedCallback next = due.pop();
    enter(Phase::check, std::move(next.context), next.run);
  }
  if (immediates_.empty()) uv_idle_stop(stay_awake_.get());
}

// Charging time

void Loop::switch_context(std::shared_ptr<RequestContext> context) {
  if (context_ == context) return;
  if (context_) update_time();
  context_ = std::move(context);
  if (context_ && observer_) observer_->route_began(context_->route);
}

Instant Loop::update_time() {
  const Instant from = std::exchange(now_, Clock::now());
  if (context_) context_->time_on_loop += now_ - from;
  if (observer_) observer_->time_spent(context_ ? context_->route : RouteId::server, from, now_);
  return now_;
}

void Loop::end_turn() {
  io_callbacks_this_turn_ = 0;
  if (std::exchange(in_turn_, false) && observer_) observer_->turn_ended(now_);
}

}  // namespace looplab
