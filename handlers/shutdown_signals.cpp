#include "handlers/shutdown_signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace looplab {
namespace {

// A signal handler has no argument to carry this in. The first signal takes it.
std::atomic<uv_async_t*> loop_to_wake = nullptr;

void on_signal(int number) {
  uv_async_t* wake_up = loop_to_wake.exchange(nullptr);
  if (!wake_up) _exit(128 + number);
  const int interrupted_errno = errno;
  uv_async_send(wake_up);  // safe in a signal handler
  errno = interrupted_errno;
}

}  // namespace

ShutdownSignals::ShutdownSignals(Loop& loop, Callback on_first)
    : loop_{loop},
      on_first_{std::move(on_first)},
      wake_up_{loop.uv(), this, uv_async_init, [](uv_async_t* handle) {
                 auto* self = owner_of<ShutdownSignals>(handle);
                 self->loop_.enter(Phase::poll, nullptr, self->on_first_);
               }} {
  uv_unref(wake_up_.base());
  loop_to_wake = wake_up_.get();
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

ShutdownSignals::~ShutdownSignals() { loop_to_wake = nullptr; }

}  // namespace looplab
