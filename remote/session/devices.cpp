#include "remote/session/devices.hpp"

#include <kiln/remote.hpp>

#include "core/launch/conversion.hpp"
#include "core/tensor/dlpack.hpp"
#include "core/tensor/storage.hpp"

namespace kiln::remote {
namespace {

std::string name_of(DeviceId device) {
  constexpr std::pair<int, const char*> kBackends[] = {
      {kDLCPU, "cpu"}, {kDLCUDA, "cuda"}, {kDLVulkan, "vulkan"}, {kDLROCM, "amdgpu"}};
  for (const auto& [type, backend] : kBackends) {
    if (type == device.type) return fmt::format("{}:{}", backend, device.ordinal);
  }
  fail(ErrorCode::device_unavailable, "Kiln has no back end for DLPack's device type {}",
       device.type);
}

}  // namespace

const Executor& Devices::executor(DeviceId device) {
  const std::pair key(device.type, device.ordinal);
  if (const auto found = executors_.find(key); found != executors_.end()) return found->second;
  return executors_.emplace(key, Executor(name_of(device))).first->second;
}

DeviceId Devices::device_of(const Tensor& tensor) const {
  for (const auto& [key, executor] : executors_) {
    if (detail::Access::state(executor).get() == &detail::executor_of(tensor))
      return {key.first, key.second};
  }
  fail(ErrorCode::unsupported, "{} cannot be sent, since its executor is not this session's",
       detail::describe(tensor));
}

Value Devices::attribute(DeviceId device, std::int64_t kind) {
  const auto is = [&](DeviceAttribute attribute) {
    return kind == static_cast<std::int64_t>(attribute);
  };
  const DeviceInfo* info = nullptr;
  try {
    info = &executor(device).info();
  } catch (const Error& error) {
    if (!is(DeviceAttribute::exists) || error.code() != ErrorCode::device_unavailable) throw;
    return 0;
  }
  if (is(DeviceAttribute::exists)) return 1;
  if (is(DeviceAttribute::name)) return info->name;
  if (is(DeviceAttribute::driver_version)) return info->driver;
  if (is(DeviceAttribute::compute_units)) return info->compute_units;
  if (is(DeviceAttribute::memory_bytes)) return info->memory_bytes;
  const std::string& target = info->targets.at(0);
  if (is(DeviceAttribute::architecture)) return target;
  if (is(DeviceAttribute::compute_version) && target.starts_with("sm_"))
    return fmt::format("{}.{}", target.substr(3, target.size() - 4), target.back());
  return {};
}

}  // namespace kiln::remote
