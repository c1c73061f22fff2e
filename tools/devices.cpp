#include <fmt/format.h>

#include <kiln/backend.hpp>

#include "tools/commands.hpp"

namespace kiln::cli {

void devices() {
  constexpr double kGibibyte = 1024.0 * 1024.0 * 1024.0;
  const std::vector<BackendStatus> backends = list_backends();
  if (backends.empty()) fmt::print("This build of Kiln has no back end.\n");
  for (const BackendStatus& backend : backends) {
    if (backend.devices.empty()) fmt::print("{}: absent: {}\n", backend.name, backend.reason);
    for (const DeviceInfo& device : backend.devices) {
      fmt::print("{}: {}\n", device.id, device.name);
      fmt::print("  driver:         {}\n", device.driver);
      if (device.compute_units != 0) fmt::print("  compute units:  {}\n", device.compute_units);
      fmt::print("  largest group:  {} items", device.max_group_items);
      if (device.max_shared_bytes != 0) fmt::print(", {} shared bytes", device.max_shared_bytes);
      fmt::print("\n");
      fmt::print("  memory:         {:.1f} GiB\n",
                 static_cast<double>(device.memory_bytes) / kGibibyte);
      fmt::print("  targets:        {}\n", fmt::join(device.targets, ", "));
      // One with a value, such as a CPU's fingerprint, only tells machines apart.
      std::vector<std::string> features = device.features;
      std::erase_if(features, [](const auto& name) { return name.find('=') != name.npos; });
      if (!features.empty()) fmt::print("  features:       {}\n", fmt::join(features, ", "));
    }
  }
}

}  // namespace kiln::cli
