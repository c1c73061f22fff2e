#include <gtest/gtest.h>

#include <sstream>

#include "benchmarks/peers.hpp"
#include "benchmarks/stand_in.hpp"

namespace kiln::bench {
namespace {

bool holds(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

class GpuPeers : public testing::Test {
 protected:
  GpuPeers() {
    for (const char* name : {"cuda", "openmp-gcc"}) {
      std::filesystem::create_symlink("/bin/true", folder_.path() + "/" + name);
    }
  }

  // The command of each peer, without its folder.
  Words chosen(const DeviceInfo& device, const Words& asked = {}) const {
    std::ostringstream log;
    Words commands;
    for (const Peer& peer : find_peers({.peers = asked, .peer_dir = folder_.path()}, device, log)) {
      std::string command;
      for (const std::string& word : peer.command) command += " " + word;
      commands.push_back(command.substr(folder_.path().size() + 2));
    }
    return commands;
  }

  TemporaryFolder folder_;
};

TEST_F(GpuPeers, ACudaDeviceIsComparedWithCudaOnTheSameGpu) {
  const DeviceInfo device{.id = "cuda:3", .ordinal = 3};
  EXPECT_EQ(chosen(device), Words{"cuda --device=3"});
  EXPECT_EQ(chosen(device, {"cuda", "openmp-gcc"}), (Words{"openmp-gcc", "cuda --device=3"}));
  std::filesystem::remove(folder_.path() + "/cuda");
  EXPECT_THROW(chosen(device), Failure);
}

TEST_F(GpuPeers, NoOtherDeviceIsComparedWithCuda) {
  for (const char* id : {"cpu", "amdgpu:0"}) {
    EXPECT_EQ(chosen({.id = id}), Words{"openmp-gcc"});
    EXPECT_THROW(chosen({.id = id}, {"cuda"}), Failure);
  }
}

TEST(StandIn, IsVerifiedAndNeverTimed) {
  const DeviceInfo device{.id = "cuda:0", .name = "Kiln stand-in"};
  EXPECT_TRUE(is_stand_in(device));
  EXPECT_FALSE(is_stand_in({.name = "NVIDIA H100 80GB HBM3"}));

  Options options{.device = "cpu", .workloads = {"dot"}, .settings = {Settings::peer}};
  std::ostringstream out;
  std::ostringstream log;
  EXPECT_EQ(verify_without_timing(options, device, out, log), Status::ok);
  EXPECT_EQ(out.str(), "dot         peer     right\n");
  options.json = true;
  EXPECT_EQ(verify_without_timing(options, device, out, log), Status::ok);
  EXPECT_TRUE(holds(out.str(), R"("seconds":null)") && holds(out.str(), R"("quick":true)"))
      << out.str();

  for (const Options& timed :
       {Options{.compare = true}, Options{.baseline = "old.json"}, Options{.startup = true}}) {
    EXPECT_THROW(verify_without_timing(timed, device, out, log), Failure);
  }
}

// The program is linked against the stand-in driver.
TEST(CudaBaseline, EveryWorkloadIsRightAtTheQuickSize) {
#ifdef KILN_HAS_CUDA_BASELINE
  const Peer peer{"cuda", {own_program().parent_path() / "cuda-baseline-quick", "--device=0"}};
  for (const Workload& workload : workloads()) {
    if (workload.name == "sparse") continue;  // It has no twin.
    EXPECT_NEAR(peer.measure(workload.name).check / workload.expected(true), 1, kCheckTolerance)
        << workload.name;
  }
  EXPECT_TRUE(find_workload("matmul").accepts(peer.measure("matmul").check, true));
#else
  GTEST_SKIP() << "the CUDA Toolkit is not installed";
#endif
}

}  // namespace
}  // namespace kiln::bench
