// Loading PTX and launching its kernels.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "tests/standins/cuda/driver.hpp"
#include "tests/standins/cuda/ptx/machine.hpp"
#include "tests/standins/cuda/ptx/tokens.hpp"

namespace standin::cuda {
namespace {

struct LoadedModule {
  std::shared_ptr<ptx::Module> module;
  int device = 0;
};

struct LoadedKernel {
  Handle module = 0;
  const ptx::Kernel* kernel = nullptr;
};

struct Loaded {
  std::map<Handle, LoadedModule> modules;
  std::map<Handle, LoadedKernel> kernels;
};

Loaded& loaded() {
  static auto* const kLoaded = new Loaded;
  return *kLoaded;
}

/// The newest PTX that the driver reads, as 78 for 7.8.
int newest_ptx() {
  const int major = driver_version() / 1000;
  const int minor = driver_version() % 1000 / 10;
  if (major == 10) return 63 + minor;
  return 10 * (major - 4) + minor - (major == 12 && minor >= 6 ? 1 : 0);
}

/// The first PTX that has a target, or 0 if there is no such target.
int oldest_ptx(int capability) {
  const std::map<int, int> versions{{70, 60},  {72, 61},  {75, 63},  {80, 70},  {86, 71},
                                    {87, 74},  {88, 73},  {89, 78},  {90, 78},  {100, 86},
                                    {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88}};
  const auto found = versions.find(capability);
  return found == versions.end() ? 0 : found->second;
}

void check_module(const ptx::Module& module) {
  if (module.version > newest_ptx()) {
    violate(Status::unsupported_image_version, "PTX version {} is newer than the driver's {}",
            module.version, newest_ptx());
  }
  const int oldest = oldest_ptx(module.capability);
  if (oldest == 0 || module.version < oldest) {
    violate(Status::invalid_image, "PTX version {} has no target {}", module.version,
            module.target);
  }
  const bool this_chip_only = !ptx::is_number(module.target.substr(module.target.size() - 1));
  if (module.capability > capability() || (this_chip_only && module.capability != capability())) {
    violate(Status::invalid_image, "PTX for {} does not run on sm_{}", module.target, capability());
  }
  const std::uint64_t max_parameter_bytes = module.version >= 81 ? 32'764 : 4'096;
  for (const auto& [name, kernel] : module.kernels) {
    if (kernel.parameter_bytes > max_parameter_bytes) {
      violate(Status::invalid_image, "{} has {} bytes of parameters", name, kernel.parameter_bytes);
    }
    if (kernel.shared_bytes > kMaxSharedBytes) {
      violate(Status::invalid_image, "{} has {} bytes of shared memory", name, kernel.shared_bytes);
    }
  }
}

CUresult load(CUmodule* result, const void* image, unsigned option_count, CUjit_option* options,
              void** values) {
  return call_in_context("cuModuleLoadDataEx", CallKind::allocates, [&](int device) {
    char* log = nullptr;
    std::size_t log_bytes = 0;
    for (unsigned at = 0; at < option_count; ++at) {
      if (options[at] == CU_JIT_ERROR_LOG_BUFFER) {
        log = static_cast<char*>(values[at]);
      } else if (options[at] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
        log_bytes = static_cast<unsigned>(handle_of(values[at]));
      } else {
        violate(Status::invalid_value, "unknown option {}", static_cast<int>(options[at]));
      }
    }
    if (image == nullptr) violate(Status::invalid_value, "the image is null");
    try {
      auto module = std::make_shared<ptx::Module>(ptx::parse(static_cast<const char*>(image)));
      check_module(*module);
      set_handle(result, new_handle());
      loaded().modules[handle_of(*result)] = {std::move(module), device};
      runtime().add_live("module", 1);
    } catch (const Failure& failure) {
      if (log != nullptr) std::snprintf(log, log_bytes, "%s", failure.violation.c_str());
      throw;
    }
  });
}

const LoadedModule& find_module(Handle handle, int device) {
  const auto found = loaded().modules.find(handle);
  if (found == loaded().modules.end()) {
    violate(Status::invalid_handle, "{:#x} is not a loaded module", handle);
  }
  if (found->second.device != device) {
    violate(Status::invalid_handle, "the module belongs to another context");
  }
  return found->second;
}

const LoadedKernel& find_kernel(CUfunction function, int device) {
  const auto found = loaded().kernels.find(handle_of(function));
  if (found == loaded().kernels.end()) {
    violate(Status::invalid_handle, "{:#x} is not a loaded function", handle_of(function));
  }
  find_module(found->second.module, device);
  return found->second;
}

CUresult unload(CUmodule module) {
  return call_in_context("cuModuleUnload", CallKind::releases, [&](int device) {
    find_module(handle_of(module), device);
    loaded().modules.erase(handle_of(module));
    std::erase_if(loaded().kernels,
                  [&](const auto& entry) { return entry.second.module == handle_of(module); });
    runtime().add_live("module", -1);
  });
}

CUresult get_function(CUfunction* function, CUmodule module, const char* name) {
  return call_in_context("cuModuleGetFunction", CallKind::plain, [&](int device) {
    const auto& kernels = find_module(handle_of(module), device).module->kernels;
    const auto found = kernels.find(name);
    if (found == kernels.end()) refuse(Status::not_found);
    set_handle(function, new_handle());
    loaded().kernels[handle_of(*function)] = {handle_of(module), &found->second};
  });
}

CUresult best_block_size(int* grid, int* block, CUfunction function, CUoccupancyB2DSize,
                         std::size_t, int limit) {
  return call_in_context("cuOccupancyMaxPotentialBlockSize", CallKind::plain, [&](int device) {
    const auto most = static_cast<int>(find_kernel(function, device).kernel->max_threads);
    output(block) = limit > 0 ? std::min(limit, most) : most;
    output(grid) = 2 * kMultiprocessors;
  });
}

void check_shape(const ptx::Kernel& kernel, ptx::Dimensions grid, ptx::Dimensions block) {
  if (std::ranges::min(grid) == 0 || grid[0] > kMaxGridX ||
      std::max(grid[1], grid[2]) > kMaxGridYZ) {
    violate(Status::invalid_value, "a grid of {} by {} by {}", grid[0], grid[1], grid[2]);
  }
  const std::uint64_t threads = std::uint64_t{block[0]} * block[1] * block[2];
  if (threads == 0 || threads > std::min<std::uint64_t>(kMaxBlockThreads, kernel.max_threads) ||
      block[2] > kMaxBlockDepth ||
      (kernel.required_block[0] != 0 && block != kernel.required_block)) {
    violate(Status::invalid_value, "{} cannot run in a block of {} by {} by {}", kernel.name,
            block[0], block[1], block[2]);
  }
}

std::vector<std::byte> gather_parameters(const ptx::Kernel& kernel, void* const* pointers) {
  std::vector<std::byte> all(kernel.parameter_bytes, std::byte{kPoison});
  for (const auto& [offset, bytes] : kernel.parameters) {
    if (pointers == nullptr || *pointers == nullptr) {
      violate(Status::invalid_value, "a parameter of {} is missing", kernel.name);
    }
    std::memcpy(all.data() + offset, *pointers++, bytes);
  }
  return all;
}

CUresult launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                CUstream stream, void** parameters, void** extra) {
  return call_in_context("cuLaunchKernel", CallKind::plain, [&](int device) {
    if (extra != nullptr || shared_bytes != 0) {
      violate(Status::not_supported, "the stand-in has no `extra` and no dynamic shared memory");
    }
    const LoadedKernel& found = find_kernel(function, device);
    const ptx::Kernel* kernel = found.kernel;
    const ptx::Dimensions grid{grid_x, grid_y, grid_z};
    const ptx::Dimensions block{block_x, block_y, block_z};
    check_shape(*kernel, grid, block);
    const std::weak_ptr<ptx::Module> module = find_module(found.module, device).module;
    runtime().queues.enqueue(
        device, handle_of(stream), [=, bytes = gather_parameters(*kernel, parameters)]() mutable {
          const auto code = module.lock();
          if (!code) violate(Status::launch_failed, "a module was unloaded before its kernel ran");
          ptx::Launch state{*code, *kernel,          grid,   block,
                            bytes, runtime().memory, device, runtime().next_order()};
          ptx::run(state);
        });
  });
}

}  // namespace
}  // namespace standin::cuda

STANDIN_EXPORT(cuModuleLoadDataEx, standin::cuda::load)
STANDIN_EXPORT(cuModuleUnload, standin::cuda::unload)
STANDIN_EXPORT(cuModuleGetFunction, standin::cuda::get_function)
STANDIN_EXPORT(cuOccupancyMaxPotentialBlockSize, standin::cuda::best_block_size)
STANDIN_EXPORT(cuLaunchKernel, standin::cuda::launch)
