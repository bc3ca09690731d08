#pragma once

namespace looplab::loadtests {

// Asks for the shortest time slice for this thread, and not for those that it starts. The kernel
// runs such a thread as soon as it wakes, ahead of busy ones, without giving it more of the CPU.
// It needs no privilege, and does nothing before Linux 6.12.
void ask_to_be_woken_promptly();

}  // namespace looplab::loadtests
