// Entry points for modules and launches.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>

#include "tests/standins/hip/api.hpp"
#include "tests/standins/hip/code_object.hpp"
#include "tests/standins/hip/dispatch.hpp"

namespace standin::hip {
namespace {

constexpr std::uint64_t kMaxArgumentBytes = 1024;

struct Module {
  int device = 0;
  std::string ir;
  std::map<std::string, Handle> functions;
};

struct Function {
  const Module* module = nullptr;
  KernelInfo info;
  std::unique_ptr<HostKernel> code;  ///< Made at the first launch.
};

struct Loaded {
  std::map<Handle, Module> modules;
  std::map<Handle, Function> functions;
};

Loaded& loaded() {
  static auto* const all = new Loaded;
  return *all;
}

Module& find(hipModule_t module) {
  const auto found = loaded().modules.find(reinterpret_cast<Handle>(module));
  if (found == loaded().modules.end()) violate(Status::invalid_handle, "the module is not loaded");
  return found->second;
}

Function& find(hipFunction_t function) {
  const auto found = loaded().functions.find(reinterpret_cast<Handle>(function));
  if (found == loaded().functions.end()) {
    violate(Status::invalid_handle, "the function's module is not loaded");
  }
  return found->second;
}

void check_current(const Module& module) {
  if (module.device == current_device()) return;
  violate(Status::invalid_device, "the module is on device {}, and the current one is {}",
          module.device, current_device());
}

hipError_t load(hipModule_t* result, const void* image) {
  return call_on_device("hipModuleLoadData", CallKind::allocates, [&] {
    if (image == nullptr) violate(Status::invalid_value, "the image is null");
    CodeObject object = read_code_object(image, Chip(), major_version());
    const Handle handle = new_handle();
    output(result) = reinterpret_cast<hipModule_t>(handle);
    Module& module = loaded().modules[handle] = {current_device(), std::move(object.ir)};
    for (const KernelInfo& info : object.kernels) {
      loaded().functions[module.functions[info.name] = new_handle()] = {&module, info};
    }
    runtime().add_live("module", 1);
  });
}

hipError_t unload(hipModule_t module) {
  return call_on_device("hipModuleUnload", CallKind::releases, [&] {
    for (const auto& [name, function] : find(module).functions) loaded().functions.erase(function);
    loaded().modules.erase(reinterpret_cast<Handle>(module));
    runtime().add_live("module", -1);
  });
}

hipError_t get_function(hipFunction_t* function, hipModule_t handle, const char* name) {
  return call_on_device("hipModuleGetFunction", CallKind::plain, [&] {
    const Module& module = find(handle);
    check_current(module);
    const auto found = module.functions.find(name);
    if (found == module.functions.end()) refuse(Status::not_found);
    output(function) = reinterpret_cast<hipFunction_t>(found->second);
  });
}

hipError_t best_block_size(int* blocks, int* threads, hipFunction_t handle,
                           std::size_t /*shared_bytes*/, int limit) {
  return call_on_device("hipModuleOccupancyMaxPotentialBlockSize", CallKind::plain, [&] {
    check_current(*find(handle).module);
    // Only the caller's limit keeps the answer within the kernel's flat work-group size.
    output(threads) = limit > 0 ? std::min<int>(limit, kMaxBlockThreads) : kMaxBlockThreads;
    output(blocks) = kMultiprocessors;
  });
}

void check_sizes(const Launch& launch, const KernelInfo& info) {
  std::uint64_t threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint64_t along = std::uint64_t{launch.grid[axis]} * launch.block[axis];
    if (along == 0 || along >> 32 != 0 || launch.block[axis] > kMaxBlockThreads) {
      violate(Status::invalid_value, "{} is launched with {} blocks of {} threads on axis {}",
              info.name, launch.grid[axis], launch.block[axis], axis);
    }
    threads *= launch.block[axis];
  }
  if (threads > info.max_block_threads) {
    violate(Status::launch_failed, "{} allows blocks of {} threads, not {}", info.name,
            info.max_block_threads, threads);
  }
}

std::vector<std::byte> read_arguments(void** parameters, void** extra, const KernelInfo& info) {
  if (parameters != nullptr) violate(Status::invalid_value, "arguments must travel in `extra`");
  if (extra == nullptr && info.arguments.empty()) return {};
  if (extra == nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END) {
    violate(Status::invalid_value, "`extra` must hold the pointer, the size and the end marker 3");
  }
  const std::size_t bytes = *static_cast<const std::size_t*>(extra[3]);
  if (bytes != info.argument_bytes() || bytes > kMaxArgumentBytes) {
    violate(Status::invalid_value,
            "{} takes {} bytes of arguments and is given {}; the limit is {}", info.name,
            info.argument_bytes(), bytes, kMaxArgumentBytes);
  }
  const auto* start = static_cast<const std::byte*>(extra[1]);
  return {start, start + bytes};
}

void run(hipFunction_t handle, const Launch& launch) {
  const Function& function = find(handle);
  try {
    dispatch(function.info, *function.code, launch, runtime().memory, runtime().next_order());
  } catch (const Failure& failure) {
    if (major_version() < 6) throw;
    fmt::print(stderr, "HIP 6 aborts on a device exception: {}\n", failure.violation);
    std::abort();
  }
}

hipError_t launch_kernel(hipFunction_t handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z,
                         unsigned shared_bytes, hipStream_t stream, void** parameters,
                         void** extra) {
  return call_on_device("hipModuleLaunchKernel", CallKind::plain, [&] {
    Function& function = find(handle);
    check_current(*function.module);
    if (shared_bytes != 0) violate(Status::not_supported, "the stand-in has no dynamic LDS");
    Launch launch{{grid_x, grid_y, grid_z},
                  {block_x, block_y, block_z},
                  read_arguments(parameters, extra, function.info),
                  current_device()};
    check_sizes(launch, function.info);
    if (function.code == nullptr) {
      function.code = std::make_unique<HostKernel>(function.module->ir, function.info);
    }
    runtime().queues.enqueue(current_device(), handle_of(stream),
                             [handle, launch = std::move(launch)] { run(handle, launch); });
  });
}

}  // namespace
}  // namespace standin::hip

STANDIN_EXPORT(hipModuleLoadData, standin::hip::load)
STANDIN_EXPORT(hipModuleUnload, standin::hip::unload)
STANDIN_EXPORT(hipModuleGetFunction, standin::hip::get_function)
STANDIN_EXPORT(hipModuleOccupancyMaxPotentialBlockSize, standin::hip::best_block_size)
STANDIN_EXPORT(hipModuleLaunchKernel, standin::hip::launch_kernel)
