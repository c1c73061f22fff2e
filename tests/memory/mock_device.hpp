#pragma once

#include <gtest/gtest.h>

#include <kiln/device.hpp>
#include <map>
#include <stdexcept>

namespace kiln {

/// Hands out addresses with no memory behind them, and runs nothing.
class MockDevice : public Device {
 public:
  explicit MockDevice(std::uint64_t capacity) : info_{.id = "mock", .memory_bytes = capacity} {}
  ~MockDevice() override { EXPECT_TRUE(slabs.empty()); }

  const DeviceInfo& info() const override { return info_; }

  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind /*kind*/) override {
    ++reserve_calls;
    if (bytes > info_.memory_bytes - reserved_bytes) return std::nullopt;
    const std::uint64_t address = next_address_;
    next_address_ += (bytes + kSlabSpacing) / kSlabSpacing * kSlabSpacing;
    slabs[address] = bytes;
    reserved_bytes += bytes;
    return Slab{SlabId{address}, address};
  }

  void release(SlabId slab) noexcept override {
    EXPECT_FALSE(busy) << "released a slab that queued work may use";
    const auto node = slabs.extract(static_cast<std::uint64_t>(slab));
    ASSERT_TRUE(node);
    reserved_bytes -= node.mapped();
  }

  MarkId mark() override { return {}; }
  bool wait(MarkId /*mark*/, std::optional<std::chrono::nanoseconds> /*limit*/) override {
    busy = false;
    return true;
  }

  ImageId load(const Image& /*image*/) override { unexpected(); }
  void unload(ImageId /*image*/) noexcept override { ADD_FAILURE(); }
  void submit(const Command& /*command*/) override { unexpected(); }
  SequenceId record(std::span<const Command> /*commands*/) override { unexpected(); }
  void replay(SequenceId /*sequence*/) override { unexpected(); }
  void discard(SequenceId /*sequence*/) noexcept override { ADD_FAILURE(); }
  TimestampId timestamp() override { unexpected(); }
  std::chrono::nanoseconds take_timestamp(TimestampId /*timestamp*/) override { unexpected(); }

  std::map<std::uint64_t, std::uint64_t> slabs;  ///< Bytes by address, which is also the id.
  std::uint64_t reserved_bytes = 0;
  int reserve_calls = 0;
  bool busy = false;  ///< Stands for queued work, until the next wait.

 private:
  static constexpr std::uint64_t kSlabSpacing = std::uint64_t{2} << 20;

  [[noreturn]] static void unexpected() { throw std::logic_error("no call for an allocator"); }

  DeviceInfo info_;
  std::uint64_t next_address_ = kSlabSpacing;
};

}  // namespace kiln
