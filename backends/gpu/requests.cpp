#include "backends/gpu/requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "image/argument_layout.hpp"
#include "platform/fail.hpp"
#include "platform/fork.hpp"
#include "platform/numbers.hpp"

namespace kiln::gpu {
namespace {

void check_range(const device_abi::LaunchHeader& header, int rank) {
  std::int64_t items = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t extent = header.extent[axis];
    std::int64_t last = 0;
    if (extent < 1 || __builtin_mul_overflow(items, extent, &items) ||
        __builtin_add_overflow(header.origin[axis], extent - 1, &last)) {
      fail(ErrorCode::invalid_argument, "a range cannot have extent {} on axis {}", extent, axis);
    }
  }
}

}  // namespace

int parse_ordinal(std::string_view backend, std::string_view address) {
  if (address.empty()) return 0;
  const int ordinal = platform::parse_number<int>(address).value_or(-1);
  if (ordinal < 0 || address.front() == '-') {
    fail(ErrorCode::device_unavailable, "a device is named by its number, as in '{}:0'", backend);
  }
  return ordinal;
}

std::uint64_t claim_driver(DriverStart& start) {
  const std::uint64_t generation = platform::fork_generation();
  std::uint64_t started = kNeverStarted;
  if (!start.compare_exchange_strong(started, generation) && started != generation) {
    fail(ErrorCode::device_unavailable,
         "the driver was started before a fork, and does not work in the child; start a new "
         "process, or fork before the first use of a GPU");
  }
  return generation;
}

void refuse_forked(std::string_view device) {
  fail(ErrorCode::device_lost,
       "'{}' was opened before a fork, and its driver does not work in the child; start a new "
       "process, or fork before the first use of a GPU",
       device);
}

void check_ordinal(std::string_view backend, int ordinal, int count) {
  if (ordinal >= count) {
    fail(ErrorCode::device_unavailable, "there is no such device; the last is '{}:{}'", backend,
         count - 1);
  }
}

void check_fits(const Target& target, const DeviceInfo& device) {
  const auto has_feature = [&](const std::string& feature) {
    return std::ranges::count(device.features, feature) != 0;
  };
  if (std::ranges::count(device.targets, target.name) == 0 ||
      !std::ranges::all_of(target.features, has_feature)) {
    fail(ErrorCode::unsupported, "an image for {} cannot run on '{}', which runs {} under {}",
         target.to_string(), device.id, fmt::to_string(fmt::join(device.targets, ", ")),
         device.driver);
  }
}

std::span<const std::byte> bind_arguments(const LaunchCommand& command, std::size_t entries,
                                          std::span<std::byte> storage,
                                          std::uint64_t (*address_of)(const Location&)) {
  const std::size_t bytes = command.arguments.size();
  if (command.entry >= entries || command.rank < 0 || command.rank > device_abi::kMaxRank ||
      bytes < sizeof(device_abi::LaunchHeader) || bytes > kMaxArgumentBytes) {
    fail(ErrorCode::invalid_argument,
         "cannot launch entry {} of {} with rank {} and {} bytes of arguments", command.entry,
         entries, command.rank, bytes);
  }
  std::ranges::copy(command.arguments, storage.begin());
  for (const Binding& binding : command.bindings) {
    if (binding.argument_offset > bytes - sizeof(std::uint64_t)) {
      fail(ErrorCode::invalid_argument, "a binding at byte {} is outside {} bytes of arguments",
           binding.argument_offset, bytes);
    }
    const std::uint64_t address = address_of(binding.location);
    std::memcpy(storage.data() + binding.argument_offset, &address, sizeof address);
  }
  check_range(header_of(storage), command.rank);
  return storage.first(bytes);
}

device_abi::LaunchHeader header_of(std::span<const std::byte> arguments) {
  device_abi::LaunchHeader header{};
  std::memcpy(&header, arguments.data(), sizeof header);
  return header;
}

}  // namespace kiln::gpu
