// NVIDIA GPUs, through the driver API.
#include "backends/cuda/cuda_backend.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cuda/cuda_api.hpp"
#include "backends/gpu/function.hpp"
#include "backends/gpu/gpu_backend.hpp"
#include "backends/gpu/gpu_device.hpp"
#include "image/gpu_abi.hpp"

namespace kiln::cuda {
namespace {

using gpu::Failure;
using gpu::Handle;
using gpu::Status;

constexpr const char* kLibrary = "libcuda.so.1";
constexpr int kPreference = 100;
constexpr int kDlpackCuda = 2;
constexpr std::size_t kLogBytes = 8192;

// Newest first, each with the first driver that reads the PTX version that LLVM writes for it.
struct Architecture {
  int capability;
  int driver_version;
};
constexpr std::array<Architecture, 12> kArchitectures{{{121, 12090},
                                                       {120, 12080},
                                                       {110, 13000},
                                                       {103, 12090},
                                                       {100, 12070},
                                                       {90, 11080},
                                                       {89, 11080},
                                                       {88, 13000},
                                                       {87, 11040},
                                                       {86, 11010},
                                                       {80, 11000},
                                                       {75, 10000}}};

struct Api {
  platform::Library library;
  // NOLINTBEGIN(readability-identifier-naming): the vendor's names.
  KILN_CUDA_REQUIRED_FUNCTIONS(KILN_GPU_REQUIRED_MEMBER)
  KILN_CUDA_OPTIONAL_FUNCTIONS(KILN_GPU_OPTIONAL_MEMBER)
  // NOLINTEND(readability-identifier-naming)
};

platform::Library load_library() {
  try {
    platform::Library library = platform::Library::open(kLibrary);
    library.keep_loaded();
    return library;
  } catch (const Error& error) {
    fail(ErrorCode::device_unavailable, "no driver: {}", error.what());
  }
}

Address to_address(const void* pointer) { return reinterpret_cast<Address>(pointer); }
CUstream_st* to_stream(Handle stream) { return static_cast<CUstream_st*>(stream); }
CUevent_st* to_event(Handle event) { return static_cast<CUevent_st*>(event); }

class CudaDriver final : public gpu::Driver {
 public:
  CudaDriver() : api_{load_library()} {
    Status status = api_.cuInit(0);
    if (status.code == kErrorStubLibrary) {
      fail(ErrorCode::device_unavailable,
           "stub driver: '{}' is the CUDA Toolkit's library for linking, and runs nothing",
           platform::library_path_of(api_.library.find("cuInit")));
    }
    if (status.ok()) status = api_.cuDeviceGetCount(&count_);
    if (status.code == kErrorNoDevice || (status.ok() && count_ <= 0)) {
      fail(ErrorCode::device_unavailable,
           "no GPU: the driver found none, or CUDA_VISIBLE_DEVICES hides them");
    }
    if (status.ok()) status = api_.cuDriverGetVersion(&version_);
    if (!status.ok()) {
      fail(ErrorCode::device_unavailable, "the driver did not start: {}",
           describe_failure(*this, status));
    }
  }

  gpu::Abilities abilities() const override {
    return {.timing = bool{api_.cuEventElapsedTime},
            .occupancy = bool{api_.cuOccupancyMaxPotentialBlockSize},
            .pointer_queries = bool{api_.cuPointerGetAttribute},
            .graphs = api_.cuStreamBeginCapture_v2 && api_.cuStreamEndCapture &&
                      api_.cuGraphInstantiateWithFlags && api_.cuGraphLaunch &&
                      api_.cuGraphDestroy && api_.cuGraphExecDestroy};
  }

  const char* error_name(int code) const override {
    const char* name = nullptr;
    return api_.cuGetErrorName(code, &name).ok() ? name : nullptr;
  }

  Failure acknowledge(int code) const override {
    if (code == kErrorNotReady) return Failure::not_ready;
    if (code == kErrorOutOfMemory) return Failure::out_of_memory;
    if (std::ranges::count(kImageErrors, code) != 0) return Failure::bad_image;
    return std::ranges::count(kLastingErrors, code) != 0 ? Failure::lost : Failure::other;
  }

  int device_count() const override { return count_; }

  gpu::Chip describe(int ordinal) const override {
    int device = 0;
    check_available(*this, api_.cuDeviceGet(&device, ordinal));
    const auto attribute = [&](int which) {
      int value = 0;
      check_available(*this, api_.cuDeviceGetAttribute(&value, which, device));
      return value;
    };
    const auto size = [&](int which) { return static_cast<std::uint32_t>(attribute(which)); };
    std::array<char, 256> name{};
    check_available(*this, api_.cuDeviceGetName(name.data(), name.size() - 1, device));
    std::size_t memory = 0;
    check_available(*this, api_.cuDeviceTotalMem_v2(&memory, device));

    gpu::Chip chip;
    chip.info.name = name.data();
    chip.info.driver = fmt::format("CUDA {}.{}", version_ / 1000, version_ % 1000 / 10);
    chip.info.memory_bytes = memory;
    chip.info.max_shared_bytes = device_abi::kNvidiaMaxSharedBytes;
    chip.info.compute_units = attribute(kAttributeMultiprocessors);
    chip.info.dlpack_type = kDlpackCuda;
    chip.info.kernels_reach_staging = true;  // Unified addressing maps all pinned memory.
    chip.limits = {size(kAttributeWarpSize),
                   {size(kAttributeMaxGridX), size(kAttributeMaxGridY), size(kAttributeMaxGridZ)}};
    chip.reaches_host_memory = attribute(kAttributePageableMemoryAccess) != 0;
    const int capability =
        (attribute(kAttributeCapabilityMajor) * 10) + attribute(kAttributeCapabilityMinor);
    for (const Architecture& architecture : kArchitectures) {
      if (architecture.capability <= capability && architecture.driver_version <= version_) {
        chip.info.targets.push_back(fmt::format("sm_{}", architecture.capability));
      }
    }
    if (chip.info.targets.empty()) {
      fail(ErrorCode::device_unavailable,
           "{} is sm_{} under {}, and Kiln needs sm_75 and CUDA 11 or later", chip.info.name,
           capability, chip.info.driver);
    }
    return chip;
  }

  Status open(int ordinal, gpu::Session& session) const override {
    const Status status = api_.cuDeviceGet(&session.device, ordinal);
    return status.ok() ? api_.cuDevicePrimaryCtxRetain.create(session.context, session.device)
                       : status;
  }
  Status close(const gpu::Session& session) const override {
    return api_.cuDevicePrimaryCtxRelease_v2(session.device);
  }
  Status enter(const gpu::Session& session, gpu::Visit& visit) const override {
    CUctx_st* current = nullptr;
    const Status status = api_.cuCtxGetCurrent(&current);
    visit.switched = current != session.context;
    if (!status.ok() || !visit.switched) return status;
    return api_.cuCtxPushCurrent_v2(static_cast<CUctx_st*>(session.context));
  }
  Status leave(const gpu::Visit& /*visit*/) const override {
    CUctx_st* popped = nullptr;
    return api_.cuCtxPopCurrent_v2(&popped);
  }

  Status allocate_device(Handle& memory, std::size_t bytes) const override {
    return api_.cuMemAlloc_v2.create(memory, bytes);
  }
  Status free_device(Handle memory) const override { return api_.cuMemFree_v2(to_address(memory)); }
  Status allocate_pinned(Handle& memory, std::size_t bytes) const override {
    return api_.cuMemHostAlloc.create(memory, bytes, kHostAllocPortable);
  }
  Status free_pinned(Handle memory) const override { return api_.cuMemFreeHost(memory); }
  Status knows_address(const void* address, bool& known) const override {
    Address seen = 0;
    const Status status =
        api_.cuPointerGetAttribute(&seen, kPointerDeviceAddress, to_address(address));
    known = status.ok();
    return status.code == kErrorInvalidValue ? Status{} : status;
  }
  Status copy(Handle to, const void* from, std::size_t bytes, Handle stream) const override {
    return api_.cuMemcpyAsync(to_address(to), to_address(from), bytes, to_stream(stream));
  }
  Status zero(Handle to, std::size_t bytes, Handle stream) const override {
    return api_.cuMemsetD8Async(to_address(to), 0, bytes, to_stream(stream));
  }

  Status load_module(Handle& module, std::span<const std::byte> code,
                     std::string& log) const override {
    log.assign(kLogBytes, '\0');
    std::array options{kJitErrorLog, kJitErrorLogBytes};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(kLogBytes - 1)};
    const Status status =
        api_.cuModuleLoadDataEx.create(module, code.data(), 2U, options.data(), values.data());
    log.resize(std::min(log.find('\0'), log.size()));
    return status;
  }
  Status unload_module(Handle module) const override {
    return api_.cuModuleUnload(static_cast<CUmod_st*>(module));
  }
  Status find_function(Handle& function, Handle module, const char* name) const override {
    return api_.cuModuleGetFunction.create(function, static_cast<CUmod_st*>(module), name);
  }
  Status best_occupancy(Handle function, int& blocks, int& block_threads) const override {
    return api_.cuOccupancyMaxPotentialBlockSize(&blocks, &block_threads,
                                                 static_cast<CUfunc_st*>(function), nullptr, 0,
                                                 device_abi::kGpuMaxBlockThreads);
  }
  Status launch(Handle function, const gpu::Dim3& grid, const gpu::Dim3& block,
                std::span<std::byte> parameter, Handle stream) const override {
    std::array<void*, 1> parameters{parameter.data()};
    return api_.cuLaunchKernel(static_cast<CUfunc_st*>(function), grid.x, grid.y, grid.z, block.x,
                               block.y, block.z, 0, to_stream(stream), parameters.data(), nullptr);
  }

  Status create_stream(Handle& stream) const override {
    return api_.cuStreamCreate.create(stream, kStreamNonBlocking);
  }
  Status destroy_stream(Handle stream) const override {
    return api_.cuStreamDestroy_v2(to_stream(stream));
  }
  Status wait_for_stream(Handle stream) const override {
    return api_.cuStreamSynchronize(to_stream(stream));
  }
  Status follow_event(Handle stream, Handle event) const override {
    return api_.cuStreamWaitEvent(to_stream(stream), to_event(event), 0);
  }

  Status create_event(Handle& event, bool timed) const override {
    return api_.cuEventCreate.create(event, timed ? 0 : kEventDisableTiming);
  }
  Status destroy_event(Handle event) const override {
    return api_.cuEventDestroy_v2(to_event(event));
  }
  Status record_event(Handle event, Handle stream) const override {
    return api_.cuEventRecord(to_event(event), to_stream(stream));
  }
  Status poll_event(Handle event) const override { return api_.cuEventQuery(to_event(event)); }
  Status wait_for_event(Handle event) const override {
    return api_.cuEventSynchronize(to_event(event));
  }
  Status time_between(Handle start, Handle end, float& milliseconds) const override {
    return api_.cuEventElapsedTime(&milliseconds, to_event(start), to_event(end));
  }

  Status begin_capture(Handle stream) const override {
    return api_.cuStreamBeginCapture_v2(to_stream(stream), kCaptureRelaxed);
  }
  Status end_capture(Handle stream, Handle& graph) const override {
    CUgraph_st* captured = nullptr;
    const Status status = api_.cuStreamEndCapture(to_stream(stream), &captured);
    graph = captured;
    return status;
  }
  Status destroy_graph(Handle graph) const override {
    return api_.cuGraphDestroy(static_cast<CUgraph_st*>(graph));
  }
  Status instantiate(Handle& executable, Handle graph) const override {
    return api_.cuGraphInstantiateWithFlags.create(executable, static_cast<CUgraph_st*>(graph), 0U);
  }
  Status launch_executable(Handle executable, Handle stream) const override {
    return api_.cuGraphLaunch(static_cast<CUgraphExec_st*>(executable), to_stream(stream));
  }
  Status destroy_executable(Handle executable) const override {
    return api_.cuGraphExecDestroy(static_cast<CUgraphExec_st*>(executable));
  }

 private:
  Api api_;
  int count_ = 0;
  int version_ = 0;
};

class CudaDevice final : public gpu::GpuDevice {
 public:
  using GpuDevice::GpuDevice;
};

class CudaBackend final : public gpu::GpuBackend {
 public:
  CudaBackend() : GpuBackend("cuda", kPreference) {}

 protected:
  std::unique_ptr<gpu::Driver> load_driver() override { return std::make_unique<CudaDriver>(); }

  std::shared_ptr<Device> make_device(const gpu::Driver& driver, gpu::Chip chip,
                                      const ExecutorOptions& options) override {
    return std::make_shared<CudaDevice>(driver, std::move(chip), options);
  }
};

}  // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<CudaBackend>(); }

}  // namespace kiln::cuda
