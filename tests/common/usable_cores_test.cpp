#include "common/usable_cores.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <map>

namespace looplab {
namespace {

std::size_t cores_with(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "looplab-" + std::to_string(getpid());
  for (const auto& [name, content] : files) {
    create_directories((root / name).parent_path());
    std::ofstream{root / name} << content;
  }
  const std::size_t cores = usable_cores(root);
  remove_all(root);
  return cores;
}

TEST(UsableCores, TheTightestQuotaOnThePathCounts) {
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "0::/pod/app\n"},
                        {"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"},
                        {"sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"}}),
            1U);
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "5:memory:/\n3:cpu,cpuacct:/docker/abc\n"},
                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1U);
}

TEST(UsableCores, WithoutAQuotaTheAffinityCounts) {
  cpu_set_t original{};
  sched_getaffinity(0, sizeof original, &original);
  EXPECT_EQ(cores_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
            static_cast<std::size_t>(CPU_COUNT(&original)));

  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  EXPECT_EQ(cores_with({}), 1U);
  sched_setaffinity(0, sizeof original, &original);
}

}  // namespace
}  // namespace looplab
