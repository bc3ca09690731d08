#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// A result with no runs yet, that knows the time and this machine.
Result begin_result(Facts settings);

// How busy other processes keep the machine, from now on.
class OtherWork {
 public:
  double share_of_all_cores() const;

 private:
  struct Reading {
    double busy_s = 0;
    double all_s = 0;
  };

  static Reading read();

  const Reading start_ = read();
};

// Enough of a command to know it by: the program and its script or task. The other arguments may
// hold secrets, and directories say whose machine it was.
std::string describe_command(const std::vector<std::string>& command);

}  // namespace looplab::loadtests
