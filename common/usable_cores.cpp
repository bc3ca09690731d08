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

}  // namespace

std::vector<fs::path> cgroups_of(std::string_view process, const fs::path& root) {
  std::vector<fs::path> directories;
  std::ifstream groups{root / "proc" / process / "cgroup"};
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;  // version 2 names no controller
    directories.push_back(group);
    for (const fs::path& part : fs::path{path}.relative_path())
      directories.push_back(group /= part);
  }
  return directories;
}

std::size_t usable_cores(const fs::path& root) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  double cores = CPU_COUNT(&allowed);
  for (const fs::path& group : cgroups_of("self", root)) cores = std::min(cores, quota_of(group));
  // A fraction rounds down: going over a quota suspends every thread, the loop's too.
  return std::max<std::size_t>(static_cast<std::size_t>(cores), 1);
}

}  // namespace looplab
