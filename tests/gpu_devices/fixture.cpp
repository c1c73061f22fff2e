#include "tests/gpu_devices/fixture.hpp"

#include <cstdlib>
#include <sstream>

namespace kiln::gpu_test {
namespace {

// Addresses and handles are all one word, so pointers serve for both vendors.
template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  EXPECT_EQ(control().find<int(Arguments...)>(name)(arguments...), 0) << name;
}

std::size_t bytes_of(int count) { return count * sizeof(int); }

}  // namespace

Table table_from(int value) {
  Table table{};
  table.values.front() = 1;
  table.values.back() = value;
  return table;
}

std::string standin_name() {
  const char* name = std::getenv("KILN_TEST_STANDIN");
  if (name == nullptr) throw std::runtime_error("run these through: ctest -L gpu-devices");
  return name;
}

bool is_cuda() { return standin_name() == "cuda"; }

const char* pick(const char* cuda, const char* hip) { return is_cuda() ? cuda : hip; }

std::string device_name(int ordinal) { return pick("cuda:", "amdgpu:") + std::to_string(ordinal); }

const standin::Control& control() {
  static const standin::Control kControl(
      pick("libcuda.so.1", standin_name() == "hip5" ? "libamdhip64.so.5" : "libamdhip64.so.6"));
  return kControl;
}

OtherLibrary::OtherLibrary(int ordinal) : ordinal_(ordinal) {
  call(pick("cuInit", "hipInit"), 0U);
  if (is_cuda()) {
    call("cuDevicePrimaryCtxRetain", &context_, ordinal);
    call("cuCtxPushCurrent_v2", context_);
  } else {
    call("hipSetDevice", ordinal);
  }
}

OtherLibrary::~OtherLibrary() {
  for (void* stream : streams_) {
    call(pick("cuStreamSynchronize", "hipStreamSynchronize"), stream);
    call(pick("cuStreamDestroy_v2", "hipStreamDestroy"), stream);
  }
  for (void* memory : memory_) call(pick("cuMemFree_v2", "hipFree"), memory);
  if (is_cuda()) {
    call("cuCtxPopCurrent_v2", &context_);
    call("cuDevicePrimaryCtxRelease_v2", ordinal_);
  } else {
    call("hipSetDevice", 0);
  }
}

bool OtherLibrary::is_current() const {
  if (is_cuda()) {
    void* current = nullptr;
    call("cuCtxGetCurrent", &current);
    return current == context_;
  }
  int current = -1;
  call("hipGetDevice", &current);
  return current == ordinal_;
}

void* OtherLibrary::create_stream() {
  call(pick("cuStreamCreate", "hipStreamCreateWithFlags"), &streams_.emplace_back(), 1U);
  return streams_.back();
}

int* OtherLibrary::allocate(int count) {
  call(pick("cuMemAlloc_v2", "hipMalloc"), &memory_.emplace_back(), bytes_of(count));
  return static_cast<int*>(memory_.back());
}

void OtherLibrary::set_bytes(void* data, int byte, int count, void* stream) const {
  call(pick("cuMemsetD8Async", "hipMemsetAsync"), data, byte, bytes_of(count), stream);
}

void OtherLibrary::copy(void* to, const void* from, int count, void* stream) const {
  constexpr int kInferDirection = 4;
  if (is_cuda()) {
    call("cuMemcpyAsync", to, from, bytes_of(count), stream);
  } else {
    call("hipMemcpyAsync", to, from, bytes_of(count), kInferDirection, stream);
  }
}

Ints OtherLibrary::read(const void* data, int count, void* stream) const {
  Ints values(count);
  copy(values.data(), data, count, stream);
  call(pick("cuStreamSynchronize", "hipStreamSynchronize"), stream);
  return values;
}

void Gpu::TearDown() {
  control().hold_work(false);
  control().revive_devices();
  EXPECT_EQ(control().take_violations(), "");
  EXPECT_EQ(control().live(), 0U);
}

Module kernels_on(const Executor& executor) { return executor.compile_file(KILN_GPU_KERNELS); }

Calls calls_during(const std::function<void()>& action) {
  control().reset_calls();
  action();
  Calls calls;
  std::istringstream summary(control().call_summary());
  for (std::string name; std::getline(summary >> std::ws, name, '=');) summary >> calls[name];
  for (const char* name : {"cuCtxGetCurrent", "cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2",
                           "hipGetDevice", "hipSetDevice", "hipGetLastError"}) {
    calls.erase(name);
  }
  return calls;
}

const char* launch_call() { return pick("cuLaunchKernel", "hipModuleLaunchKernel"); }

}  // namespace kiln::gpu_test
