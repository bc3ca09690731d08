#include "common/interrupt.h"

#include <atomic>
#include <csignal>

namespace looplab {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void defer_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int number) { noted_signal = number; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    const bool is_under_nohup = number == SIGHUP && inherited.sa_handler == SIG_IGN;
    if (!is_under_nohup) sigaction(number, &action, nullptr);
  }
}

bool was_interrupted() { return noted_signal != 0; }

void end_if_interrupted() {
  if (was_interrupted()) std::raise(noted_signal);
}

}  // namespace looplab
