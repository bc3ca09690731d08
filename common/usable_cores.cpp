#include "common/usable_cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace looplab {
namespace {

namespace fs = std::filesystem;

// In cores. Both cgroup versions say "no quota" with something that is not a positive number.
double quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

// The tightest quota on the process's group or any group above it.
double cgroup_quota(const fs::path& root) {
  double tightest = HUGE_VAL;
  std::ifstream groups{root / "proc/self/cgroup"};
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;  // version 2 names no controller
    tightest = std::min(tightest, quota_of(group));
    for (const fs::path& part : fs::path{path}.relative_path()) {
      tightest = std::min(tightest, quota_of(group /= part));
    }
  }
  return tightest;
}

}  // namespace

std::size_t usable_cores(const fs::path& root) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  // A fraction rounds down: going over a quota suspends every thread, the loop's too.
  const double cores = std::min<double>(CPU_COUNT(&allowed), cgroup_quota(root));
  return std::max<std::size_t>(static_cast<std::size_t>(cores), 1);
}

}  // namespace looplab
