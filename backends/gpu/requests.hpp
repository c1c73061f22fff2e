// Checks what a GPU back end is asked to open, load and launch.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <kiln/device.hpp>
#include <kiln/kernel/abi.hpp>
#include <span>
#include <string_view>

namespace kiln::gpu {

/// The N of "backend:N", or 0 for no address. Throws device_unavailable.
int parse_ordinal(std::string_view backend, std::string_view address);

/// Throws device_unavailable unless `ordinal` is below `count`.
void check_ordinal(std::string_view backend, int ordinal, int count);

/// The fork generation in which a driver was started, or else kNeverStarted.
using DriverStart = std::atomic<std::uint64_t>;
inline constexpr std::uint64_t kNeverStarted = ~std::uint64_t{0};

/// Notes that the driver starts in this process, and returns the generation. Throws
/// device_unavailable if it was started in a parent.
std::uint64_t claim_driver(DriverStart& start);

/// Throws device_lost, for a device that a parent process opened.
[[noreturn]] void refuse_forked(std::string_view device);

/// Throws unsupported unless the device runs code for `target`.
void check_fits(const Target& target, const DeviceInfo& device);

/// Checks a launch of an image with that many entries, and writes its argument block, with the
/// addresses filled in, to the start of `storage`.
std::span<const std::byte> bind_arguments(const LaunchCommand& command, std::size_t entries,
                                          std::span<std::byte> storage,
                                          std::uint64_t (*address_of)(const Location&));

device_abi::LaunchHeader header_of(std::span<const std::byte> arguments);

}  // namespace kiln::gpu
