#pragma once

#include <functional>
#include <map>

#include "core/packed/module_state.hpp"
#include "remote/session/devices.hpp"

namespace kiln::remote {

/// Kernels on no device in particular, since TVM's client loads a module without naming one. A
/// call runs on the device of its first tensor, or on the host if it has none.
class AnyDeviceModule final : public detail::ModuleState {
 public:
  using Open = std::function<Module(const Executor&)>;

  /// `devices` must outlive it.
  AnyDeviceModule(std::string name, Devices& devices, std::vector<std::string> kernels, Open open);

  /// Any module and its imports, with the kernels among them on one device.
  static Module on(const Module& module, DeviceId device);

  Function own_function(std::string_view name) override;
  std::vector<std::string> function_names() const override { return kernels_; }

 private:
  const Module& opened(DeviceId device);

  Devices& devices_;
  std::vector<std::string> kernels_;
  Open open_;
  std::map<std::pair<int, int>, Module> modules_;
};

}  // namespace kiln::remote
