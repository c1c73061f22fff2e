// AMD GPUs, through the HIP runtime.
#include "backends/amdgpu/amdgpu_backend.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backends/amdgpu/hip_api.hpp"
#include "backends/gpu/function.hpp"
#include "backends/gpu/gpu_backend.hpp"
#include "backends/gpu/gpu_device.hpp"
#include "image/gpu_abi.hpp"
#include "platform/files.hpp"

namespace kiln::amdgpu {
namespace {

using gpu::Failure;
using gpu::Handle;
using gpu::Status;

constexpr std::array kLibraries{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                "libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"};
// Below CUDA's: a machine with both most often has its AMD GPU inside the processor.
constexpr int kPreference = 90;
constexpr int kDlpackRocm = 10;
constexpr gpu::Dim3 kMaxGrid{0x7fffffff, 0xffff, 0xffff};

struct Api {
  platform::Library library;
  // NOLINTBEGIN(readability-identifier-naming): the vendor's names.
  KILN_HIP_REQUIRED_FUNCTIONS(KILN_GPU_REQUIRED_MEMBER)
  KILN_HIP_OPTIONAL_FUNCTIONS(KILN_GPU_OPTIONAL_MEMBER)
  // NOLINTEND(readability-identifier-naming)
};

// One that the process already has comes first, since two runtimes share no streams or memory.
platform::Library load_library() {
  std::array names = kLibraries;
  std::ranges::stable_partition(names, platform::Library::is_loaded);
  std::string reason = "libamdhip64.so.7, .6 and .5 are not on the library search path";
  for (const char* name : names) {
    try {
      platform::Library library = platform::Library::open(name);
      library.keep_loaded();
      return library;
    } catch (const Error& error) {
      // The loader names another file if it found this one, and then could not load it.
      if (!std::string_view(error.what()).starts_with(name)) reason = error.what();
    }
  }
  fail(ErrorCode::device_unavailable, "no driver: {}", reason);
}

std::string text_at(const std::byte* field) {
  const auto* text = reinterpret_cast<const char*>(field);
  return {text, strnlen(text, hip::kPropertiesTextBytes)};
}

ihipStream_t* to_stream(Handle stream) { return static_cast<ihipStream_t*>(stream); }
ihipEvent_t* to_event(Handle event) { return static_cast<ihipEvent_t*>(event); }

class HipDriver final : public gpu::Driver {
 public:
  HipDriver() : api_{load_library()} {
    Status status = api_.hipRuntimeGetVersion(&version_);
    if (status.ok()) status = api_.hipInit(0);
    if (status.ok()) status = api_.hipGetDeviceCount(&count_);
    if (!status.ok()) acknowledge(status.code);
    if (status.code == hip::kErrorNoDevice || status.code == hip::kErrorInvalidDevice ||
        (status.ok() && count_ <= 0)) {
      fail(ErrorCode::device_unavailable,
           "no GPU: {} found none, cannot open /dev/kfd, or HIP_VISIBLE_DEVICES hides them",
           version_ != 0 ? name() : "HIP");
    }
    if (!status.ok()) {
      fail(ErrorCode::device_unavailable, "the driver did not start: {}",
           describe_failure(*this, status));
    }
    if (major_version() < 5 || !(api_.hipGetDeviceProperties || api_.hipGetDevicePropertiesR0600)) {
      fail(ErrorCode::device_unavailable,
           "the driver is too old or incomplete: it is {}, and Kiln needs HIP 5 or later with "
           "hipGetDeviceProperties",
           name());
    }
  }

  // Early releases of HIP 5 have the graph functions, but run a module's kernel on a stream that is
  // being captured, where they should record it.
  gpu::Abilities abilities() const override {
    return {.timing = bool{api_.hipEventElapsedTime},
            .occupancy = bool{api_.hipModuleOccupancyMaxPotentialBlockSize},
            .pointer_queries = bool{api_.hipPointerGetAttributes},
            .graphs = major_version() >= 6 && api_.hipStreamBeginCapture &&
                      api_.hipStreamEndCapture && api_.hipGraphInstantiateWithFlags &&
                      api_.hipGraphLaunch && api_.hipGraphDestroy && api_.hipGraphExecDestroy};
  }

  const char* error_name(int code) const override { return api_.hipGetErrorName.value(code); }

  Failure acknowledge(int code) const override {
    api_.hipGetLastError();
    if (code == hip::kErrorNotReady) return Failure::not_ready;
    if (code == hip::kErrorOutOfMemory) return Failure::out_of_memory;
    if (std::ranges::count(hip::kImageErrors, code) != 0) return Failure::bad_image;
    return std::ranges::count(hip::kLastingErrors, code) != 0 ? Failure::lost : Failure::other;
  }

  int device_count() const override { return count_; }

  gpu::Chip describe(int ordinal) const override {
    const bool newer = bool{api_.hipGetDevicePropertiesR0600};
    const hip::PropertiesLayout& layout = newer ? hip::kPropertiesR0600 : hip::kPropertiesR0000;
    alignas(16) std::array<std::byte, 8192> properties{};  // Far more than any version writes.
    const auto& read = newer ? api_.hipGetDevicePropertiesR0600 : api_.hipGetDeviceProperties;
    check_available(*this, read(properties.data(), ordinal));
    const auto attribute = [&](int which) {
      int value = 0;
      check_available(*this, api_.hipDeviceGetAttribute(&value, which, ordinal));
      return value;
    };

    // Code objects are built to run with either setting of what follows a colon, such as xnack.
    std::string target = text_at(&properties[layout.chip_offset]);
    target.resize(std::min(target.find(':'), target.size()));
    if (!target.starts_with("gfx")) {
      fail(ErrorCode::device_unavailable, "{} names no AMD chip for device {}", name(), ordinal);
    }
    // Not one nested initialiser: if a part of it throws, GCC 12 destroys the earlier ones twice.
    gpu::Chip chip;
    chip.info.name = text_at(properties.data());
    chip.info.driver = name();
    chip.info.targets = {target};
    chip.info.max_shared_bytes = device_abi::kAmdMaxSharedBytes;
    chip.info.compute_units = attribute(hip::kAttributeMultiprocessors);
    chip.info.dlpack_type = kDlpackRocm;
    chip.limits = {static_cast<std::uint32_t>(attribute(hip::kAttributeWarpSize)), kMaxGrid};
    chip.reaches_host_memory = attribute(hip::kAttributePageableMemoryAccess) != 0;
    std::memcpy(&chip.info.memory_bytes, &properties[layout.memory_offset], sizeof(std::uint64_t));
    if (chip.info.name.empty()) chip.info.name = target;
    if (major_version() >= 6) chip.info.features.emplace_back(device_abi::kAmdCodeObject5Feature);
    return chip;
  }

  Status open(int ordinal, gpu::Session& session) const override {
    session.device = ordinal;
    return {};
  }
  Status close(const gpu::Session& /*session*/) const override { return {}; }
  Status enter(const gpu::Session& session, gpu::Visit& visit) const override {
    const Status status = api_.hipGetDevice(&visit.previous_device);
    visit.switched = visit.previous_device != session.device;
    return status.ok() && visit.switched ? api_.hipSetDevice(session.device) : status;
  }
  Status leave(const gpu::Visit& visit) const override {
    // Nobody can be told of a failure here, and a second try is harmless.
    const Status status = api_.hipSetDevice(visit.previous_device);
    if (status.ok()) return status;
    acknowledge(status.code);
    return api_.hipSetDevice(visit.previous_device);
  }

  Status allocate_device(Handle& memory, std::size_t bytes) const override {
    return api_.hipMalloc.create(memory, bytes);
  }
  Status free_device(Handle memory) const override { return api_.hipFree(memory); }
  Status allocate_pinned(Handle& memory, std::size_t bytes) const override {
    // The host reads it after an event, which orders only coherent memory.
    return api_.hipHostMalloc.create(memory, bytes,
                                     hip::kHostMallocPortable | hip::kHostMallocCoherent);
  }
  Status free_pinned(Handle memory) const override { return api_.hipHostFree(memory); }
  Status knows_address(const void* address, bool& known) const override {
    hip::PointerAttributes attributes{};
    const Status status = api_.hipPointerGetAttributes(&attributes, address);
    known = status.ok() && attributes.device_address != nullptr;
    if (status.code != hip::kErrorInvalidValue) return status;
    acknowledge(status.code);
    return {};
  }
  Status copy(Handle to, const void* from, std::size_t bytes, Handle stream) const override {
    return api_.hipMemcpyAsync(to, from, bytes, hip::kMemcpyDefault, to_stream(stream));
  }
  Status zero(Handle to, std::size_t bytes, Handle stream) const override {
    return api_.hipMemsetAsync(to, 0, bytes, to_stream(stream));
  }

  Status load_module(Handle& module, std::span<const std::byte> code,
                     std::string& /*log*/) const override {
    return api_.hipModuleLoadData.create(module, code.data());
  }
  Status unload_module(Handle module) const override {
    return api_.hipModuleUnload(static_cast<ihipModule_t*>(module));
  }
  Status find_function(Handle& function, Handle module, const char* name) const override {
    return api_.hipModuleGetFunction.create(function, static_cast<ihipModule_t*>(module), name);
  }
  Status best_occupancy(Handle function, int& blocks, int& block_threads) const override {
    return api_.hipModuleOccupancyMaxPotentialBlockSize(&blocks, &block_threads,
                                                        static_cast<ihipModuleSymbol_t*>(function),
                                                        0, device_abi::kGpuMaxBlockThreads);
  }
  Status launch(Handle function, const gpu::Dim3& grid, const gpu::Dim3& block,
                std::span<std::byte> parameter, Handle stream) const override {
    std::size_t size = parameter.size();
    std::array<void*, 5> extra{reinterpret_cast<void*>(hip::kLaunchBufferPointer), parameter.data(),
                               reinterpret_cast<void*>(hip::kLaunchBufferSize), &size,
                               reinterpret_cast<void*>(hip::kLaunchEnd)};
    return api_.hipModuleLaunchKernel(static_cast<ihipModuleSymbol_t*>(function), grid.x, grid.y,
                                      grid.z, block.x, block.y, block.z, 0, to_stream(stream),
                                      nullptr, extra.data());
  }

  Status create_stream(Handle& stream) const override {
    return api_.hipStreamCreateWithFlags.create(stream, hip::kStreamNonBlocking);
  }
  Status destroy_stream(Handle stream) const override {
    return api_.hipStreamDestroy(to_stream(stream));
  }
  Status wait_for_stream(Handle stream) const override {
    return api_.hipStreamSynchronize(to_stream(stream));
  }
  Status follow_event(Handle stream, Handle event) const override {
    return api_.hipStreamWaitEvent(to_stream(stream), to_event(event), 0);
  }

  Status create_event(Handle& event, bool timed) const override {
    return api_.hipEventCreateWithFlags.create(event, timed ? 0 : hip::kEventDisableTiming);
  }
  Status destroy_event(Handle event) const override {
    return api_.hipEventDestroy(to_event(event));
  }
  Status record_event(Handle event, Handle stream) const override {
    return api_.hipEventRecord(to_event(event), to_stream(stream));
  }
  Status poll_event(Handle event) const override { return api_.hipEventQuery(to_event(event)); }
  Status wait_for_event(Handle event) const override {
    return api_.hipEventSynchronize(to_event(event));
  }
  Status time_between(Handle start, Handle end, float& milliseconds) const override {
    return api_.hipEventElapsedTime(&milliseconds, to_event(start), to_event(end));
  }

  Status begin_capture(Handle stream) const override {
    return api_.hipStreamBeginCapture(to_stream(stream), hip::kCaptureRelaxed);
  }
  Status end_capture(Handle stream, Handle& graph) const override {
    ihipGraph* captured = nullptr;
    const Status status = api_.hipStreamEndCapture(to_stream(stream), &captured);
    graph = captured;
    return status;
  }
  Status destroy_graph(Handle graph) const override {
    return api_.hipGraphDestroy(static_cast<ihipGraph*>(graph));
  }
  Status instantiate(Handle& executable, Handle graph) const override {
    return api_.hipGraphInstantiateWithFlags.create(executable, static_cast<ihipGraph*>(graph), 0U);
  }
  Status launch_executable(Handle executable, Handle stream) const override {
    return api_.hipGraphLaunch(static_cast<hipGraphExec*>(executable), to_stream(stream));
  }
  Status destroy_executable(Handle executable) const override {
    return api_.hipGraphExecDestroy(static_cast<hipGraphExec*>(executable));
  }

 private:
  int major_version() const { return version_ / 10'000'000; }
  std::string name() const {
    return fmt::format("HIP {}.{}", major_version(), version_ / 100'000 % 100);
  }

  Api api_;
  int count_ = 0;
  int version_ = 0;
};

class AmdgpuDevice final : public gpu::GpuDevice {
 public:
  using GpuDevice::GpuDevice;
};

class AmdgpuBackend final : public gpu::GpuBackend {
 public:
  AmdgpuBackend() : GpuBackend("amdgpu", kPreference) {}

  // HIP is slow to load, and often installed where there is no GPU. The second file is WSL's.
  int preference_bound() override {
    return platform::file_status("/dev/kfd") || platform::file_status("/dev/dxg") ? kPreference : 0;
  }

 protected:
  std::unique_ptr<gpu::Driver> load_driver() override { return std::make_unique<HipDriver>(); }

  std::shared_ptr<Device> make_device(const gpu::Driver& driver, gpu::Chip chip,
                                      const ExecutorOptions& options) override {
    return std::make_shared<AmdgpuDevice>(driver, std::move(chip), options);
  }
};

}  // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<AmdgpuBackend>(); }

}  // namespace kiln::amdgpu
