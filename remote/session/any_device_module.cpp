#include "remote/session/any_device_module.hpp"

#include <algorithm>

#include "core/executor/access.hpp"
#include "core/modules/kernel_names.hpp"

namespace kiln::remote {

AnyDeviceModule::AnyDeviceModule(std::string name, Devices& devices,
                                 std::vector<std::string> kernels, Open open)
    : ModuleState(std::move(name)),
      devices_(devices),
      kernels_(std::move(kernels)),
      open_(std::move(open)) {}

const Module& AnyDeviceModule::opened(DeviceId device) {
  Module& module = modules_[{device.type, device.ordinal}];
  if (!module) module = open_(devices_.executor(device));
  return module;
}

Module AnyDeviceModule::on(const Module& module, DeviceId device) {
  auto* any = dynamic_cast<AnyDeviceModule*>(detail::Access::state(module).get());
  if (any == nullptr && module.imports().empty()) return module;
  Module placed = Module::from_functions(module.name(), {});
  if (any != nullptr) {
    placed.import(any->opened(device));
  } else {
    std::map<std::string, Function> own;
    for (const std::string& name : module.function_names()) own[name] = module.function(name);
    placed = Module::from_functions(module.name(), own);
  }
  for (const Module& imported : module.imports()) placed.import(on(imported, device));
  return placed;
}

Function AnyDeviceModule::own_function(std::string_view name) {
  const auto found =
      std::ranges::find(kernels_, normalize_kernel_name(name), normalize_kernel_name);
  if (found == kernels_.end()) return {};
  return [self = std::static_pointer_cast<AnyDeviceModule>(shared_from_this()),
          kernel = *found](Values arguments) {
    const auto tensor = std::ranges::find(arguments, ValueKind::tensor, &Value::kind);
    const DeviceId device =
        tensor != arguments.end() ? self->devices_.device_of(tensor->as<Tensor>()) : kHost;
    return self->opened(device).function(kernel).call(arguments);
  };
}

}  // namespace kiln::remote
