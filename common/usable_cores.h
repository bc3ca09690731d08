#pragma once

#include <cstddef>
#include <filesystem>

namespace looplab {

// The cores that this process can keep busy: its affinity, cut to any cgroup CPU quota.
// /proc and /sys are looked for under `root`.
std::size_t usable_cores(const std::filesystem::path& root = "/");

}  // namespace looplab
