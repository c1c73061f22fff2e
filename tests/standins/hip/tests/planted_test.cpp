// Bugs planted between the executor and the AMD back end, each of which the stand-in must expose.
#include <algorithm>
#include <cstring>
#include <functional>
#include <kiln/backend.hpp>
#include <kiln/kiln.hpp>

#include "image/gpu_abi.hpp"
#include "tests/standins/hip/tests/support.hpp"

namespace standin::hip {
namespace {

using namespace kiln;
using testing::HasSubstr;

/// The real device, with the bugs that a test turns on.
class BuggyDevice : public Device {
 public:
  std::function<void(Bytes& code)> change_code;
  std::uint64_t last_address = 0;  ///< Passed in place of a launch's last tensor.
  bool skips_waits = false;

  ImageId load(const Image& image) override {
    Image changed = image;
    changed.target.features.clear();  // Or the back end would refuse one that it did not claim.
    if (change_code) change_code(changed.code);
    return real_->load(changed);
  }

  void submit(const Command& command) override {
    const auto* launch = std::get_if<LaunchCommand>(&command);
    if (launch == nullptr || last_address == 0) return real_->submit(command);
    Bytes arguments(launch->arguments.begin(), launch->arguments.end());
    std::vector bindings(launch->bindings.begin(), launch->bindings.end());
    const auto last = std::ranges::max_element(bindings, {}, &Binding::argument_offset);
    std::memcpy(&arguments.at(last->argument_offset), &last_address, sizeof last_address);
    bindings.erase(last);
    LaunchCommand changed = *launch;
    changed.arguments = arguments;
    changed.bindings = bindings;
    real_->submit(changed);
  }

  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) override {
    return skips_waits || real_->wait(mark, limit);
  }

  const DeviceInfo& info() const override { return info_; }
  void claim_feature(std::string_view feature) { info_.features = {std::string(feature)}; }
  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override {
    return real_->reserve(bytes, kind);
  }
  void release(SlabId slab) noexcept override { real_->release(slab); }
  void unload(ImageId image) noexcept override { real_->unload(image); }
  SequenceId record(std::span<const Command> commands) override { return real_->record(commands); }
  void replay(SequenceId sequence) override { real_->replay(sequence); }
  void discard(SequenceId sequence) noexcept override { real_->discard(sequence); }
  MarkId mark() override { return real_->mark(); }
  TimestampId timestamp() override { return real_->timestamp(); }
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp) override {
    return real_->take_timestamp(timestamp);
  }

 private:
  std::shared_ptr<Device> real_ = open_device("amdgpu", {});
  DeviceInfo info_ = real_->info();
};

constexpr int kItems = 1000;
constexpr int kRightTotal = kItems * (kItems - 1) / 2;

class HipPlanted : public HipStandin {
 protected:
  void TearDown() override {
    device->skips_waits = false;
    control.revive_devices();
  }

  int total() {
    const Module module = exec.load(module_for(chip), "planted");
    const Tensor x = exec.empty<int>({kItems});
    const Tensor sum = exec.upload(std::vector{0}, {});
    module.kernel("number").launch({kItems}, x);
    module.kernel("total").launch({kItems}, x, sum);
    return sum.item<int>();
  }

  /// Makes the exchange between lanes that are `right` apart go `wrong` apart.
  void change_distance(int right, int wrong) {
    device->change_code = [=](Bytes& code) {
      std::string ir = ir_of(code);
      replace_all(ir, "call i32 @llvm.amdgcn.ds.bpermute(", "call i32 @planted(");
      set_ir(code, ir + R"(
        define i32 @planted(i32 %address, i32 %word) {
          %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
          %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
          %own = shl i32 %lane, 2
          %apart = xor i32 %own, %address
          %distance = and i32 %apart, 124
          %hit = icmp eq i32 %distance, )" +
                       std::to_string(4 * right) + R"(
          %moved = xor i32 %own, )" +
                       std::to_string(4 * wrong) + R"(
          %chosen = select i1 %hit, i32 %moved, i32 %address
          %result = call i32 @llvm.amdgcn.ds.bpermute(i32 %chosen, i32 %word)
          ret i32 %result
        })");
    };
  }

  std::shared_ptr<BuggyDevice> device = std::make_shared<BuggyDevice>();
  Executor exec{device};
};

TEST_F(HipPlanted, AChangeThatKeepsTheDistanceIsHarmless) {
  change_distance(4, 4);
  EXPECT_EQ(total(), kRightTotal);
}

TEST_F(HipPlanted, AWrongShuffleDistanceGivesAWrongSum) {
  change_distance(4, 2);
  EXPECT_NE(total(), kRightTotal);
}

TEST_F(HipPlanted, CodeForTheOtherWaveWidthGivesAWrongSum) {
  device->change_code = [&](Bytes& code) { set_ir(code, ir_of(image_for(other_chip).code)); };
  EXPECT_NE(total(), kRightTotal);
}

TEST_F(HipPlanted, AWrongChipIsAnErrorThatLeavesTheDeviceWorking) {
  device->change_code = [&](Bytes& code) { code = image_for(other_chip).code; };
  EXPECT_THROW(total(), Error);
  EXPECT_THAT(control.take_violations(), HasSubstr("the code object is for " + other_chip));
  device->change_code = nullptr;
  EXPECT_EQ(total(), kRightTotal);
}

TEST_F(HipPlanted, OnlyHip6RunsACodeObjectOfVersion5) {
  device->claim_feature(kiln::device_abi::kAmdCodeObject5Feature);
  const Module module =
      exec.compile("#include <kiln/kernel.hpp>\nKILN_KERNEL int one() { return 1; }");
  if (major >= 6) {
    EXPECT_EQ(module.kernel("one").call<int>(), 1);
    return;
  }
  EXPECT_THROW(module.kernel("one").call<int>(), Error);
  EXPECT_THAT(control.take_violations(), HasSubstr("HIP 5 cannot load a code object of version 5"));
}

TEST_F(HipPlanted, AHostPointerAsAnArgumentIsADeviceException) {
  const std::vector<int> host(kItems);
  device->last_address = reinterpret_cast<std::uint64_t>(host.data());
  if (major >= 6) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(total(), testing::KilledBySignal(SIGABRT), "device exception.*global write.*host");
    return;
  }
  EXPECT_THAT([&] { total(); },
              testing::Throws<Error>(testing::Property(&Error::code, ErrorCode::device_lost)));
  EXPECT_THAT(control.take_violations(), testing::ContainsRegex("global write.*host"));
}

TEST_F(HipPlanted, AMissingWaitGivesAStaleResult) {
  const Tensor x = exec.upload(std::vector{1});
  ASSERT_EQ(x.to_vector<int>(), std::vector{1});
  const Kernel number = exec.load(module_for(chip), "planted").kernel("number");
  number.launch({1}, x);
  device->skips_waits = true;
  EXPECT_NE(x.to_vector<int>(), std::vector{0});
  device->skips_waits = false;
  EXPECT_EQ(x.to_vector<int>(), std::vector{0});
}

}  // namespace
}  // namespace standin::hip
