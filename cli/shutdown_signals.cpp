#include "cli/shutdown_signals.h"

#include <unistd.h>

#include <csignal>

namespace looplab::cli {
namespace {

// A signal handler has no argument to carry this in. The first signal takes it.
std::atomic<ShutdownSignals*> listening = nullptr;

}  // namespace

ShutdownSignals::ShutdownSignals(Loop& loop, std::atomic<bool>& signalled, Callback on_first)
    : loop_{loop},
      signalled_{signalled},
      on_first_{std::move(on_first)},
      wake_up_{loop.uv(), this, uv_async_init, [](uv_async_t* handle) {
                 auto* self = owner_of<ShutdownSignals>(handle);
                 self->loop_.enter(Phase::poll, nullptr, self->on_first_);
               }} {
  uv_unref(wake_up_.base());
  listening = this;
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

ShutdownSignals::~ShutdownSignals() { listening = nullptr; }

void ShutdownSignals::on_signal(int number) {
  ShutdownSignals* self = listening.exchange(nullptr);
  if (!self) _exit(128 + number);
  const int interrupted_errno = errno;
  self->signalled_ = true;
  uv_async_send(self->wake_up_.get());  // safe in a signal handler
  errno = interrupted_errno;
}

}  // namespace looplab::cli
