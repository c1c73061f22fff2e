// Bugs planted between Kiln's executor and its CUDA back end. The stand-in must expose each.
#include <cstring>
#include <kiln/backend.hpp>
#include <kiln/kiln.hpp>
#include <numeric>
#include <utility>

#include "tests/standins/cuda/tests/support.hpp"

namespace standin::test {
namespace {

using namespace kiln;

struct Bug {
  std::string right_ptx;  ///< Its first occurrence in a module becomes `wrong_ptx`.
  std::string wrong_ptx;
  bool skips_waits = false;
  bool passes_host_pointer = false;
};

class BuggyDevice : public Device {
 public:
  explicit BuggyDevice(Bug bug) : bug_(std::move(bug)) {}

  ImageId load(const Image& image) override {
    std::string text(reinterpret_cast<const char*>(image.code.data()), image.code.size());
    if (const auto at = text.find(bug_.right_ptx); at != std::string::npos) {
      text.replace(at, bug_.right_ptx.size(), bug_.wrong_ptx);
    }
    Image edited = image;
    const auto bytes = std::as_bytes(std::span(text));
    edited.code.assign(bytes.begin(), bytes.end());
    return inner_->load(edited);
  }

  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) override {
    return bug_.skips_waits || inner_->wait(mark, limit);
  }

  void submit(const Command& command) override {
    const auto* launch = std::get_if<LaunchCommand>(&command);
    if (launch == nullptr || !bug_.passes_host_pointer) return inner_->submit(command);
    std::vector<std::byte> arguments(launch->arguments.begin(), launch->arguments.end());
    const void* host = this;
    std::memcpy(&arguments[launch->bindings.back().argument_offset], &host, sizeof host);
    inner_->submit(LaunchCommand{launch->image, launch->entry, launch->rank, arguments,
                                 launch->bindings.first(launch->bindings.size() - 1)});
  }

  const DeviceInfo& info() const override { return inner_->info(); }
  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override {
    return inner_->reserve(bytes, kind);
  }
  void release(SlabId slab) noexcept override { inner_->release(slab); }
  void unload(ImageId image) noexcept override { inner_->unload(image); }
  SequenceId record(std::span<const Command> commands) override { return inner_->record(commands); }
  void replay(SequenceId sequence) override { inner_->replay(sequence); }
  void discard(SequenceId sequence) noexcept override { inner_->discard(sequence); }
  MarkId mark() override { return inner_->mark(); }
  TimestampId timestamp() override { return inner_->timestamp(); }
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp) override {
    return inner_->take_timestamp(timestamp);
  }

 private:
  Bug bug_;
  std::shared_ptr<Device> inner_ = open_device("cuda");
};

class Planted : public testing::Test {
 protected:
  static constexpr int kCount = 1000;
  static constexpr const char* kRightSum = "499500";

  void TearDown() override {
    control.revive_devices();
    EXPECT_EQ(control.take_violations(), "");
  }

  /// The sum of 0 to 999, or the error.
  static std::string outcome(Bug bug) try {
    const Executor executor(std::make_shared<BuggyDevice>(std::move(bug)), {});
    const Module module = executor.compile(R"(
      #include <kiln/kernel.hpp>
      using namespace kiln;
      KILN_KERNEL void sum(Index<1> i, View<const int> x, Sum<int> total) { total += x[i]; })");
    std::vector<int> values(kCount);
    std::iota(values.begin(), values.end(), 0);
    const Tensor total = executor.zeros<int>({});
    module.kernel("sum").launch({kCount}, executor.upload(values), total);
    return std::to_string(total.item<int>());
  } catch (const Error& error) {
    return error.what();
  }

  Control control{"libcuda.so.1"};
};

TEST_F(Planted, NoBugGivesTheRightSum) { EXPECT_EQ(outcome({}), kRightSum); }

TEST_F(Planted, AWrongShuffleDistanceGivesAWrongSum) {
  EXPECT_THAT(outcome({", 16, 31, -1;", ", 8, 31, -1;"}),
              testing::AllOf(testing::MatchesRegex("[0-9]+"), testing::Ne(kRightSum)));
}

TEST_F(Planted, AMissingBarrierGivesAWrongSum) {
  EXPECT_THAT(outcome({"bar.sync", "// bar.sync"}),
              testing::AllOf(testing::MatchesRegex("-?[0-9]+"), testing::Ne(kRightSum)));
}

TEST_F(Planted, AMissingWaitIsCaught) {
  EXPECT_NE(outcome({.skips_waits = true}), kRightSum);
  control.take_violations();  // The work may also have outlived its memory.
}

TEST_F(Planted, AHostPointerAsAnArgumentLosesTheDevice) {
  EXPECT_THAT(outcome({.passes_host_pointer = true}), HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_THAT(control.take_violations(), HasSubstr("a host pointer"));
}

TEST_F(Planted, AnUnknownInstructionReachesTheUserWithTheDriversLog) {
  EXPECT_THAT(outcome({"shfl.sync", "shuffle.sync"}), HasSubstr("unknown instruction"));
  EXPECT_THAT(control.take_violations(), HasSubstr("unknown instruction"));
}

}  // namespace
}  // namespace standin::test
