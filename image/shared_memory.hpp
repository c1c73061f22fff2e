// How much shared memory a kernel with a Group needs.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <kiln/signature.hpp>
#include <string>

namespace kiln {

constexpr std::uint64_t padded_shared_bytes(std::uint64_t bytes) {
  return (bytes + device_abi::kSharedAlignment - 1) / device_abi::kSharedAlignment *
         device_abi::kSharedAlignment;
}

/// What its Shared parameters take together.
inline std::uint64_t shared_array_bytes(const Signature& kernel) {
  std::uint64_t total = 0;
  for (const std::uint64_t bytes : kernel.shared_bytes) total += padded_shared_bytes(bytes);
  return total;
}

/// The start of the message that refuses it.
inline std::string describe_shared_need(const Signature& kernel, std::uint64_t bytes) {
  const std::uint64_t own = bytes - shared_array_bytes(kernel);
  return fmt::format("kernel '{}' needs {} bytes of shared memory{}", kernel.name, bytes,
                     own == 0 ? "" : fmt::format(" ({} of them for its barriers and scans)", own));
}

}  // namespace kiln
