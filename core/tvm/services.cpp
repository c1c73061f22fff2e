#include "core/tvm/services.hpp"

#include <atomic>

#include "core/executor/access.hpp"
#include "core/executor/executor_state.hpp"
#include "core/tvm/frame.hpp"
#include "core/tvm/marshal.hpp"
#include "core/tvm/parallel.hpp"
#include "platform/fail.hpp"

namespace kiln::tvm {
namespace {

// No exception may pass through generated code, so it waits in the frame.
template <class Body>
int serve(const Body& body) noexcept {
  Frame* frame = Frame::current();
  if (frame == nullptr) return -1;
  try {
    body(*frame);
    return 0;
  } catch (...) {
    frame->raise(std::current_exception());
    return -1;
  }
}

void raise_parts(const char* kind, const char** parts, std::int32_t count) {
  serve([&](Frame& /*frame*/) {
    std::string text = kind != nullptr ? fmt::format("{}: ", kind) : "";
    for (const char* part : std::span(parts, count)) text += part != nullptr ? part : "";
    throw Error(ErrorCode::call_failed, text);
  });
}

void raise_text(const char* kind, const char* text) { raise_parts(kind, &text, 1); }

void set_last_error(const char* text) { raise_text(nullptr, text); }

// Code that gets null raises an error of its own, or on some releases only returns -1.
void* allocate_workspace(int device_type, int /*ordinal*/, std::uint64_t bytes, int /*code*/,
                         int /*bits*/) {
  void* data = nullptr;
  serve([&](Frame& frame) {
    if (device_type != kDLCPU)
      fail(ErrorCode::unsupported,
           "it asks for workspace on a device of type {}, and Kiln runs only TVM's CPU code",
           device_type);
    data = frame.take_workspace(bytes);
  });
  return data;
}

int free_workspace(int /*device_type*/, int /*ordinal*/, void* data) {
  return serve([&](Frame& frame) {
    if (!frame.give_back_workspace(data))
      fail(ErrorCode::call_failed, "it frees workspace that it does not hold");
  });
}

int launch_parallel(ParallelTask task, void* data, int count) {
  return serve([&](Frame& frame) { run_parallel(frame.library(), task, data, count); });
}

int barrier(int /*number*/, ParallelEnvironment* environment) {
  return serve([&](Frame& /*frame*/) { wait_at_barrier(*environment); });
}

int look_up(void* /*module*/, const char* name, const void** callee) {
  return serve([&](Frame& frame) { *callee = frame.library().callee(name); });
}

// Threads that race all run `initialise`, which gives each the same callee.
int initialise_once(void** slot, int (*initialise)(void**)) {
  const std::atomic_ref handle(*slot);
  if (handle.load(std::memory_order_acquire) != nullptr) return 0;
  void* found = nullptr;
  const int status = initialise(&found);
  if (status == 0) handle.store(found, std::memory_order_release);
  return status;
}

Any call_out(Frame& frame, const Function& callee, std::span<const Any> arguments) {
  Library& library = frame.library();
  std::optional<Executor> executor;
  std::vector<Value> values;
  for (const Any& argument : arguments) {
    const DLTensor* tensor = tensor_in(argument);
    if (tensor != nullptr && !executor) {
      executor =
          detail::ExecutorState::is_in_host_task() ? library.loop_executor() : library.executor();
    }
    values.push_back(tensor != nullptr ? Value(wrap(*executor, *tensor))
                                       : from_any(argument, library.abi()));
  }
  // The code goes on with the tensors at once, or frees them, whatever the callee queued.
  Value result;
  try {
    result = callee.call(values);
  } catch (...) {
    if (executor) detail::Access::state(*executor)->queue().finish();
    throw;
  }
  if (executor) executor->wait();
  if (result.kind() != ValueKind::string) return to_any(result, library.abi());
  return {Tag::string, 0,
          reinterpret_cast<std::uintptr_t>(frame.keep(result.as<std::string>()).c_str())};
}

int call_current(const Function* callee, const Any* arguments, std::int32_t count, Any* result) {
  return serve(
      [&](Frame& frame) { *result = call_out(frame, *callee, std::span(arguments, count)); });
}

int call_legacy(const Function* callee, const std::uint64_t* words, const int* tags, int count,
                std::uint64_t* result, int* result_tag) {
  return serve([&](Frame& frame) {
    std::vector<Any> arguments(count);
    for (int i = 0; i < count; ++i) arguments[i] = {from_legacy_tag(tags[i]), 0, words[i]};
    const Any value = call_out(frame, *callee, arguments);
    *result = value.word;
    *result_tag = legacy_tag(value.tag);
  });
}

// A library built as a system library offers its functions at start-up, and exports them too.
int ignore_registration(const char* /*name*/, void* /*address*/) { return 0; }

template <class Service>
const void* address(Service* service) {
  return reinterpret_cast<const void*>(service);
}

}  // namespace

const void* find_service(std::string_view name) {
  const std::pair<std::string_view, const void*> services[] = {
      {"TVMAPISetLastError", address(set_last_error)},
      {"TVMBackendAllocWorkspace", address(allocate_workspace)},
      {"TVMBackendFreeWorkspace", address(free_workspace)},
      {"TVMBackendGetFuncFromEnv", address(look_up)},
      {"TVMBackendParallelBarrier", address(barrier)},
      {"TVMBackendParallelLaunch", address(launch_parallel)},
      {"TVMBackendRegisterSystemLibSymbol", address(ignore_registration)},
      {"TVMFFIEnvModLookupFromImports", address(look_up)},
      {"TVMFFIEnvModRegisterSystemLibSymbol", address(ignore_registration)},
      {"TVMFFIErrorSetRaisedFromCStr", address(raise_text)},
      {"TVMFFIErrorSetRaisedFromCStrParts", address(raise_parts)},
      {"TVMFFIFunctionCall", address(call_current)},
      {"TVMFFIHandleInitOnce", address(initialise_once)},
      {"TVMFuncCall", address(call_legacy)},
  };
  for (const auto& [known, service] : services) {
    if (known == name) return service;
  }
  return nullptr;
}

}  // namespace kiln::tvm
