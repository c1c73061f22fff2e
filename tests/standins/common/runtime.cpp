#include "tests/standins/common/runtime.hpp"

#include <cstdio>
#include <cstring>
#include <vector>

namespace standin {
namespace {

/// Whether an end of a copy is plain host memory. Checks it against the side that the call names.
bool is_pageable(const Memory& memory, std::uint64_t address, std::uint64_t bytes, bool on_device,
                 bool on_host) {
  const bool device_address = Memory::is_device_address(address);
  if (on_host && device_address) {
    violate(Status::invalid_value, "{:#x} is device memory, not the host's", address);
  }
  const Allocation* allocation = memory.find(address);
  if (allocation != nullptr && allocation->holds(address, bytes)) return false;
  if (allocation != nullptr || device_address || on_device || address == 0) {
    violate(Status::invalid_value, "{}", memory.explain(0, address, bytes));
  }
  return true;
}

}  // namespace

Runtime& runtime() {
  static auto* const kRuntime = new Runtime;
  return *kRuntime;
}

Status Runtime::call(const char* name, CallKind kind, const std::function<void()>& body) {
  const std::lock_guard lock(mutex_);
  auto counter = calls_.find(name);
  if (counter == calls_.end()) counter = calls_.emplace(name, 0).first;
  ++counter->second;

  const bool counts = calls_until_failure_ != 0 && (name_to_fail_.empty() || name_to_fail_ == name);
  if (counts) --calls_until_failure_;
  const bool planted = counts && calls_until_failure_ == 0;
  if (planted) {
    failed_call_ = name;
    if (kind == CallKind::plain) return Status::unknown;
    if (kind == CallKind::allocates) return Status::out_of_memory;
  }
  try {
    body();
  } catch (const Failure& failure) {
    if (!failure.violation.empty()) report(fmt::format("{}: {}", name, failure.violation));
    return failure.status;
  }
  return planted ? Status::unknown : Status::success;
}

void Runtime::check_alive(int device) const {
  if (const Status error = queues.error_of(device); error != Status::success) refuse(error);
}

void Runtime::report(const std::string& violation) {
  fmt::print(stderr, "stand-in violation: {}\n", violation);
  violations_.push_back(violation);
}

void Runtime::copy(int device, Handle stream, std::uint64_t to, std::uint64_t from,
                   std::uint64_t bytes, Direction direction) {
  if (bytes == 0) return;
  const bool named = direction != Direction::inferred;
  const bool to_host = direction == Direction::device_to_host;
  const bool from_host = direction == Direction::host_to_device;
  const bool to_pageable = is_pageable(memory, to, bytes, named && !to_host, to_host);
  const bool from_pageable = is_pageable(memory, from, bytes, named && !from_host, from_host);
  if (to < from + bytes && from < to + bytes) {
    violate(Status::invalid_value, "the two ranges of a copy overlap");
  }
  if ((to_pageable || from_pageable) && queues.is_capturing(device, stream)) {
    violate(Status::capture_unsupported, "a copy with pageable memory cannot be captured");
  }
  std::vector<std::byte> staged;
  if (from_pageable) {
    const auto* source = reinterpret_cast<const std::byte*>(from);
    staged.assign(source, source + bytes);
  }
  queues.enqueue(device, stream, [=, this, staged = std::move(staged)] {
    std::memcpy(to_pageable ? reinterpret_cast<std::byte*>(to) : memory.translate(to, bytes),
                from_pageable ? staged.data() : memory.translate(from, bytes), bytes);
  });
  if (to_pageable) queues.synchronize_stream(device, stream);
}

void Runtime::fill(int device, Handle stream, std::uint64_t to, std::uint32_t value, unsigned width,
                   std::uint64_t count) {
  const std::uint64_t bytes = count * width;
  if (bytes == 0) return;
  is_pageable(memory, to, bytes, true, false);
  if (to % width != 0) violate(Status::invalid_value, "{:#x} is not aligned to {}", to, width);
  queues.enqueue(device, stream, [=, this] {
    std::byte* data = memory.translate(to, bytes);
    if (width == 1) {
      std::memset(data, static_cast<int>(value), bytes);
      return;
    }
    for (std::uint64_t at = 0; at < bytes; at += width) std::memcpy(data + at, &value, width);
  });
}

}  // namespace standin
