#include "platform/resources.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/platform/scratch_folder.hpp"

namespace kiln::platform {
namespace {

class Cgroups : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root_.path() + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }

  CgroupLimits limits() const { return read_cgroup_limits(root_.path()); }

 private:
  ScratchFolder root_;
};

TEST_F(Cgroups, Version2TakesTheTightestLimitUpTheHierarchy) {
  write("/proc/self/cgroup", "0::/jobs/job:7/step");
  write("/proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  write("/sys/fs/cgroup/jobs/cpu.max", "800000 100000");
  write("/sys/fs/cgroup/jobs/job:7/cpu.max", "250000 100000");
  write("/sys/fs/cgroup/jobs/job:7/step/cpu.max", "max 100000");
  write("/sys/fs/cgroup/jobs/other/cpu.max", "1000 100000");
  write("/sys/fs/cgroup/jobs/memory.max", "1000000");
  write("/sys/fs/cgroup/jobs/job:7/memory.max", "max");
  write("/sys/fs/cgroup/jobs/job:7/step/memory.swap.max", "24");
  EXPECT_EQ(limits().processors, 2.5);
  EXPECT_EQ(limits().memory_bytes, 1000000);
  EXPECT_EQ(limits().memory_and_swap_bytes, 1000024);
}

TEST_F(Cgroups, Version1InAContainerWhoseGroupIsTheMountsRoot) {
  write("/proc/self/cgroup", "5:cpuset:/box/a\n4:cpu,cpuacct:/box/a/inner\n3:memory:/box/a\n0::/");
  write("/proc/self/mountinfo",
        "1 0 0:1 /box/a /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
        "2 0 0:2 /box/a /cg/cpu\\040time rw - cgroup cgroup rw,cpu,cpuacct\n"
        "3 0 0:3 /box/a /cg/memory rw - cgroup cgroup rw,memory");
  write("/cg/cpu time/cpu.cfs_quota_us", "150000");
  write("/cg/cpu time/cpu.cfs_period_us", "50000");
  write("/cg/cpu time/inner/cpu.cfs_quota_us", "-1");
  write("/cg/cpu time/inner/cpu.cfs_period_us", "100000");
  write("/cg/memory/memory.limit_in_bytes", "4096");
  write("/cg/memory/memory.memsw.limit_in_bytes", "8192");
  EXPECT_EQ(limits().processors, 3.0);
  EXPECT_EQ(limits().memory_bytes, 4096);
  EXPECT_EQ(limits().memory_and_swap_bytes, 8192);
}

TEST_F(Cgroups, MissingOrMalformedFilesSetNoLimit) {
  EXPECT_EQ(limits().processors, std::nullopt);
  write("/proc/self/cgroup", "nonsense\n0::/");
  write("/proc/self/mountinfo",
        "-\n1 0 0:1 / /cg rw - cgroup2\n1 0 0:1 / /cg rw - cgroup2 none rw");
  write("/cg/cpu.max", "100000 0");
  write("/cg/memory.max", "");
  EXPECT_EQ(limits().processors, std::nullopt);
  EXPECT_EQ(limits().memory_bytes, std::nullopt);
}

TEST(Resources, ProcessorsAreTheQuotaRoundedUpWithinTheAffinity) {
  const int allowed = affinity_processors();
  EXPECT_EQ(usable_processors({}), allowed);
  EXPECT_EQ(usable_processors({.processors = 0.1}), 1);
  EXPECT_EQ(usable_processors({.processors = 1.5}), std::min(2, allowed));
  EXPECT_EQ(usable_processors({.processors = 1e15}), allowed);
}

TEST(Resources, MemoryIsBoundedByTheCgroup) {
  const UsableMemory memory = usable_memory({.memory_bytes = 4096, .memory_and_swap_bytes = 4096});
  EXPECT_EQ(memory.resident_bytes, 4096);
  EXPECT_EQ(memory.with_swap_bytes, 4096);
  EXPECT_GT(usable_memory({}).resident_bytes, 4096);
}

}  // namespace
}  // namespace kiln::platform
