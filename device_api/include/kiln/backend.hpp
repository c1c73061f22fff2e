// The registry of back ends, which turns a device's name into a Device.
#pragma once

#include <kiln/device.hpp>
#include <kiln/export.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// Finds and opens the devices of one kind. Several threads may call it at once.
class KILN_API Backend {
 public:
  virtual ~Backend();

  /// This machine's devices. Where there are none, throws device_unavailable with the reason.
  virtual std::vector<DeviceInfo> devices() = 0;

  /// A quick upper bound on its devices' preferences. devices() can be slow, so "auto" calls it
  /// only while this beats the best device found. The default is no bound.
  virtual int preference_bound();

  /// Opens a new queue. `address` is what follows the back end's name and a colon: "1" for
  /// "cuda:1", and empty for "cuda". Throws device_unavailable if there is no such device.
  virtual std::shared_ptr<Device> open(std::string_view address,
                                       const ExecutorOptions& options) = 0;
};

/// Makes "name" and "name:address" open devices of `backend`. Throws if the name is taken.
KILN_API void register_backend(const std::string& name, std::shared_ptr<Backend> backend);

/// One back end's devices, or why it has none.
struct BackendStatus {
  std::string name;
  std::vector<DeviceInfo> devices;
  std::string reason;
};

/// What this machine has, for every back end.
KILN_API std::vector<BackendStatus> list_backends();

/// Opens a device by name, and never another in its place. "auto" means KILN_DEVICE if that is set,
/// and else the device of the highest preference.
KILN_API std::shared_ptr<Device> open_device(std::string_view name,
                                             const ExecutorOptions& options = {});

}  // namespace kiln
