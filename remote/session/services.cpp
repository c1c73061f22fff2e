#include "remote/session/services.hpp"

#include <fmt/format.h>

#include <kiln/backend.hpp>
#include <kiln/graph.hpp>
#include <kiln/time_evaluator.hpp>

#include "core/executor/access.hpp"
#include "core/modules/program.hpp"
#include "image/module_file.hpp"
#include "platform/symbols.hpp"
#include "remote/session/any_device_module.hpp"
#include "remote/session/served_device.hpp"

namespace kiln::remote {
namespace {

// TVM's client cuts its copies to fit, so a tensor's size is not bounded by a frame's.
constexpr std::int64_t kPacketBytes = 4 << 20;

Module any_device_module(const std::string& name, Devices& devices,
                         const std::vector<std::shared_ptr<Program>>& programs,
                         AnyDeviceModule::Open open) {
  std::vector<std::string> kernels;
  for (const std::shared_ptr<Program>& program : programs) {
    for (const KernelInfo& kernel : program->kernels()) kernels.push_back(kernel.signature.name);
  }
  return detail::Access::make<Module>(
      std::make_shared<AnyDeviceModule>(name, devices, std::move(kernels), std::move(open)));
}

Module load_module(Devices& devices, const Scratch& scratch, const std::string& name) {
  const std::vector<std::byte> bytes = scratch.read_linked(name);
  if (platform::is_shared_library(bytes)) return devices.executor(kHost).load(bytes, name);
  return any_device_module(
      name, devices, {Program::load(bytes, name)},
      [name, bytes](const Executor& executor) { return executor.load(bytes, name); });
}

// Releases of TVM put more and more settings between the seventh argument and the last.
Function time_evaluator(Devices& devices, Values arguments) {
  constexpr std::size_t kZeroTimeLimit = 7;
  const std::size_t count = arguments.size();
  if (count != 8 && (count < 10 || count > 12))
    fail(ErrorCode::invalid_argument,
         "the time evaluator takes 8, 10, 11 or 12 arguments, but was given {}", count);
  const bool cools =
      count >= 10 && arguments[count == 10 ? kZeroTimeLimit : kZeroTimeLimit + 1].as<int>() != 0;
  const bool flushes = count == 12 && arguments[10].as<std::int64_t>() != 0;
  if (cools || flushes || !arguments.back().as<std::string_view>().empty()) {
    fail(ErrorCode::unsupported,
         "Kiln's time evaluator has no cooldown, cache flush or function to run first");
  }
  const auto name = arguments[1].as<std::string_view>();
  const DeviceId device{arguments[2].as<int>(), arguments[3].as<int>()};
  const Function function =
      arguments[0].is_none()
          ? get_function(name)
          : AnyDeviceModule::on(arguments[0].as<Module>(), device).function(name);
  const TimeEvaluator timer(devices.executor(device), function,
                            {arguments[4].as<int>(), arguments[5].as<int>(),
                             std::chrono::milliseconds(arguments[6].as<int>())});
  return [timer](Values values) {
    const std::vector<double> seconds = timer.measure(values);
    return Value(Bytes(std::as_bytes(std::span(seconds))));
  };
}

Module create_graph(Devices& devices, Values arguments) {
  if (arguments.size() < 4)
    fail(ErrorCode::invalid_argument,
         "a graph needs its JSON, a module, and a device's type and number");
  const DeviceId device{arguments[2].as<int>(), arguments[3].as<int>()};
  return Graph(devices.executor(device), arguments[0].as<std::string_view>(),
               AnyDeviceModule::on(arguments[1].as<Module>(), device))
      .as_module();
}

Function serve_device(std::int64_t version, std::int64_t format, std::string_view name,
                      std::string_view options) {
  if (version != kBatchVersion || format != kModuleFormat) {
    fail(ErrorCode::unsupported,
         "the client's Kiln has device protocol {} and module format {}, and the server's {} and "
         "{}; use one release on both",
         version, format, kBatchVersion, kModuleFormat);
  }
  if (name.starts_with("rpc:"))
    fail(ErrorCode::invalid_argument, "a server offers only its own devices");
  return [device = std::make_shared<ServedDevice>(open_device(name, decode_options(options)))](
             Bytes batch) { return Value::borrow(device->run(batch)); };
}

}  // namespace

std::map<std::string, Function, std::less<>> make_services(Devices& devices,
                                                           const Scratch& scratch) {
  const Function graph = [&](Values arguments) { return create_graph(devices, arguments); };
  const Function system_library = [&](Values /*prefix*/) {
    return any_device_module("system library", devices, system_library_programs(),
                             &Executor::system_library);
  };
  return {
      {std::string(kOpenDevice), serve_device},
      {"ffi.SystemLib", system_library},
      {"runtime.RPCTimeEvaluator",
       [&](Values arguments) { return time_evaluator(devices, arguments); }},
      {"tvm.graph_executor.create", graph},
      {"tvm.rpc.server.GetCRTMaxPacketSize", [] { return kPacketBytes; }},
      {"tvm.rpc.server.ImportModule",
       [](const Module& parent, const Module& child) { parent.import(child); }},
      {"tvm.rpc.server.ModuleGetFunction",
       [](const Module& module, std::string_view name, bool in_imports) {
         return module.find_function(name, in_imports);
       }},
      {"tvm.rpc.server.download", [&](std::string_view name) { return scratch.read(name); }},
      {"tvm.rpc.server.download_linked_module",
       [&](std::string_view name) { return scratch.read_linked(name); }},
      {"tvm.rpc.server.listdir",
       [&](Values /*path*/) { return fmt::format("{}", fmt::join(scratch.names(), ",")); }},
      {"tvm.rpc.server.load_module",
       [&](const std::string& name) { return load_module(devices, scratch, name); }},
      {"tvm.rpc.server.remove", [&](std::string_view name) { scratch.remove(name); }},
      {"tvm.rpc.server.upload",
       [&](std::string_view name, Bytes bytes) { scratch.write(name, bytes); }},
      {"tvm.rpc.server.workpath", [&](std::string_view name) { return scratch.path_of(name); }},
  };
}

}  // namespace kiln::remote
