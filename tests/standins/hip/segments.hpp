// The memory that the runtime prepares for a launch: its arguments and its dispatch packet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "tests/standins/common/memory.hpp"
#include "tests/standins/hip/dispatch.hpp"

namespace standin::hip {

/// Poisoned bytes, as aligned as anything in a kernel.
class Segment {
 public:
  explicit Segment(std::uint64_t bytes = 0) { reset(bytes); }

  void reset(std::uint64_t bytes) {
    lines_.resize(bytes / sizeof(Line) + 1);
    bytes_ = {reinterpret_cast<std::byte*>(lines_.data()), bytes};
    std::memset(bytes_.data(), kPoison, bytes);
  }

  std::span<std::byte> bytes() const { return bytes_; }
  std::uint64_t address() const { return reinterpret_cast<std::uint64_t>(bytes_.data()); }

 private:
  struct alignas(kMaxVariableAlignment) Line {
    std::byte bytes[kMaxVariableAlignment];
  };

  std::vector<Line> lines_;
  std::span<std::byte> bytes_;
};

/// The launch's arguments, and then the hidden ones that the metadata asks for.
void write_arguments(Segment& segment, const KernelInfo& info, const Launch& launch);

/// An hsa_kernel_dispatch_packet_t, of which a kernel may read the sizes.
void write_dispatch_packet(Segment& segment, const Launch& launch);

}  // namespace standin::hip
