#include <kiln/device.hpp>

#include "platform/fail.hpp"

namespace kiln {

Device::~Device() = default;

std::string Device::limit_met() const { return ""; }

Slab Device::borrow(void* /*address*/, std::uint64_t /*bytes*/) {
  fail(ErrorCode::unsupported, "device '{}' cannot use memory that it did not allocate", info().id);
}

void Device::follow(const std::shared_ptr<Device>& other, MarkId mark) {
  other->wait(mark, std::nullopt);
}

std::uint64_t Device::scratch_bytes() const { return 0; }

std::uint64_t Device::release_scratch() { return 0; }

void* Device::native_stream() { return nullptr; }

void Device::follow_stream(void* /*stream*/) {}

bool Device::lead_stream(void* /*stream*/) { return false; }

int Device::host_threads() { return 0; }

void Device::submit_host_tasks(const HostTasks& /*tasks*/) {
  fail(ErrorCode::unsupported, "device '{}' cannot run host code", info().id);
}

}  // namespace kiln
