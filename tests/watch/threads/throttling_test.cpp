// On saved cpu.stat files, since a test may not change the machine's cgroups.

#include <gtest/gtest.h>

#include "common/files.h"
#include "watch/threads/processes.h"
#include "watch/threads/thread_reader.h"

namespace looplab::threads {
namespace {

double throttled_ms_with(const std::map<std::string, std::string>& files) {
  const ScratchDirectory root;
  for (const auto& [name, content] : files) {
    check_can_write(root.path() / name);
    write_file_atomically(root.path() / name, content);
  }
  return throttled_ms(7, root.path());
}

TEST(Throttling, IsReadFromEitherVersionOfCgroupsAndFromAPodsLimitToo) {
  const std::string usage = "usage_usec 9000000\nuser_usec 8000000\nnr_periods 180\n";
  EXPECT_EQ(throttled_ms_with(
                {{"proc/7/cgroup", "0::/pod/app\n"},
                 {"sys/fs/cgroup/cpu.stat", usage},
                 {"sys/fs/cgroup/pod/cpu.stat", usage + "nr_throttled 9\nthrottled_usec 450000\n"},
                 {"sys/fs/cgroup/pod/app/cpu.stat", usage + "nr_throttled 0\nthrottled_usec 0\n"}}),
            450);
  EXPECT_EQ(throttled_ms_with({{"proc/7/cgroup", "5:memory:/\n3:cpu,cpuacct:/docker/abc\n"},
                               {"sys/fs/cgroup/cpu,cpuacct/docker/abc/cpu.stat",
                                "nr_periods 180\nnr_throttled 9\nthrottled_time 450000000\n"}}),
            450);
  EXPECT_EQ(throttled_ms_with({}), 0);
}

Activity main_activity_if_throttled_for(double throttled_ms) {
  TimeSpent spent;
  spent[Activity::computing] = 200;
  spent[Activity::runnable] = 800;
  separate_throttling(spent, throttled_ms);
  EXPECT_EQ(spent.total_ms(), 1000);
  return spent.main_activity(spent.main_cause().value());
}

TEST(Throttling, TakesItsShareOfTheWaitForACpuAndNoMore) {
  EXPECT_EQ(main_activity_if_throttled_for(0), Activity::runnable);
  EXPECT_EQ(main_activity_if_throttled_for(750), Activity::throttled);
  EXPECT_EQ(main_activity_if_throttled_for(3000), Activity::throttled);  // on several cores at once
}

}  // namespace
}  // namespace looplab::threads
