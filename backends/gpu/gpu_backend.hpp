#pragma once

#include <atomic>
#include <kiln/backend.hpp>
#include <memory>
#include <string>

#include "backends/gpu/driver.hpp"
#include "backends/gpu/requests.hpp"

namespace kiln::gpu {

/// Loads its driver at first use, and names its devices "name:ordinal".
class GpuBackend : public Backend {
 public:
  GpuBackend(std::string name, int preference);

  std::vector<DeviceInfo> devices() override;
  int preference_bound() override { return preference_; }
  std::shared_ptr<Device> open(std::string_view address, const ExecutorOptions& options) override;

 protected:
  /// A started driver with at least one device. Throws device_unavailable with what is missing.
  virtual std::unique_ptr<Driver> load_driver() = 0;
  virtual std::shared_ptr<Device> make_device(const Driver& driver, Chip chip,
                                              const ExecutorOptions& options) = 0;

 private:
  const Driver& driver();
  Chip describe(int ordinal);
  Chip find(std::string_view address);

  std::string name_;
  int preference_;
  std::atomic<const Driver*> driver_{nullptr};  // Never freed: devices can outlive everything.
  DriverStart generation_{kNeverStarted};       // Of the process that started the driver.
};

}  // namespace kiln::gpu
