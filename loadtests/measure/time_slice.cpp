#include "loadtests/measure/time_slice.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace looplab::loadtests {

void ask_to_be_woken_promptly() {
  if (sched_getscheduler(0) != SCHED_OTHER) return;  // leave a policy that was set on purpose
  constexpr std::uint64_t kNotForChildren = 1;       // SCHED_FLAG_RESET_ON_FORK
  const struct {  // sched_attr, which glibc declares only from 2.41
    std::uint32_t size = 48, policy = SCHED_OTHER;
    std::uint64_t flags = kNotForChildren;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0), priority = 0;
    std::uint64_t slice_ns = 100'000, deadline = 0, period = 0;
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace looplab::loadtests
