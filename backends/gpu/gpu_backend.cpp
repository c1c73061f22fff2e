#include "backends/gpu/gpu_backend.hpp"

#include <utility>

#include "backends/gpu/requests.hpp"
#include "platform/fail.hpp"
#include "platform/fork.hpp"

namespace kiln::gpu {

GpuBackend::GpuBackend(std::string name, int preference)
    : name_(std::move(name)), preference_(preference) {}

// It holds no lock, since a driver may fork a helper while it starts. Starting twice is harmless.
const Driver& GpuBackend::driver() {
  claim_driver(generation_);
  if (const Driver* known = driver_.load()) return *known;

  std::unique_ptr<Driver> loaded;
  try {
    loaded = load_driver();
  } catch (...) {
    if (driver_.load() == nullptr) generation_.store(kNeverStarted);
    throw;
  }
  const Driver* winner = nullptr;
  return driver_.compare_exchange_strong(winner, loaded.get()) ? *loaded.release() : *winner;
}

Chip GpuBackend::describe(int ordinal) {
  Chip chip = driver().describe(ordinal);
  const std::uint32_t wave = chip.limits.wave_threads;
  if ((wave != 32 && wave != 64) || chip.limits.grid.count() == 0) {
    fail(ErrorCode::device_unavailable, "{} reports waves of {} threads and grids of {} blocks",
         chip.info.name, wave, chip.limits.grid.count());
  }
  chip.info.id = fmt::format("{}:{}", name_, ordinal);
  chip.info.ordinal = ordinal;
  chip.info.preference = preference_;
  return chip;
}

// One GPU that Kiln cannot use must not hide the others.
std::vector<DeviceInfo> GpuBackend::devices() {
  std::vector<DeviceInfo> found;
  std::string reasons;
  for (int ordinal = 0; ordinal < driver().device_count(); ++ordinal) {
    try {
      found.push_back(describe(ordinal).info);
    } catch (const Error& error) {
      reasons += fmt::format("{}{}", reasons.empty() ? "" : "; ", error.what());
    }
  }
  if (found.empty()) fail(ErrorCode::device_unavailable, "no usable GPU: {}", reasons);
  return found;
}

Chip GpuBackend::find(std::string_view address) {
  const int ordinal = parse_ordinal(name_, address);
  check_ordinal(name_, ordinal, driver().device_count());
  return describe(ordinal);
}

std::shared_ptr<Device> GpuBackend::open(std::string_view address, const ExecutorOptions& options) {
  Chip chip;
  try {
    chip = find(address);
  } catch (const Error& error) {
    fail(error.code(), "cannot open '{}{}{}': {}", name_, address.empty() ? "" : ":", address,
         error.what());
  }
  return make_device(driver(), std::move(chip), options);
}

}  // namespace kiln::gpu
