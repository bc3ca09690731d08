#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

namespace looplab {

// The cores that this process can keep busy: its affinity, cut to any cgroup CPU quota.
// /proc and /sys are looked for under `root`.
std::size_t usable_cores(const std::filesystem::path& root = "/");

// The directories of a process's cgroups, and of every group above them. `process` is its id, or
// "self".
std::vector<std::filesystem::path> cgroups_of(std::string_view process,
                                              const std::filesystem::path& root = "/");

}  // namespace looplab
