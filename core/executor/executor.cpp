#include <algorithm>
#include <kiln/backend.hpp>
#include <kiln/executor.hpp>
#include <tuple>

#include "core/executor/access.hpp"
#include "core/executor/executor_state.hpp"
#include "core/executor/mark_state.hpp"
#include "core/launch/kernel_module.hpp"
#include "core/profiler/profile_range.hpp"
#include "core/recording/recording_state.hpp"
#include "core/tensor/storage.hpp"
#include "core/tvm/library.hpp"
#include "image/module_file.hpp"
#include "platform/files.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::ExecutorState;
using detail::Profiler;
using detail::Queue;

ExecutorState& state_of(const std::shared_ptr<ExecutorState>& state) {
  return detail::required(state, "Executor");
}

// Executor handles are counted apart from the other owners, so that the state learns of the last.
std::shared_ptr<ExecutorState> make_handle(std::shared_ptr<ExecutorState> state) {
  ExecutorState* const pointer = state.get();
  return {pointer, [owner = std::move(state)](ExecutorState* /*same*/) mutable {
            owner->orphan();
            owner.reset();
          }};
}

Module make_module(ExecutorState& state, std::string name,
                   const std::vector<std::shared_ptr<Program>>& programs) {
  return Access::make<Module>(
      std::make_shared<detail::KernelModule>(state, std::move(name), programs));
}

Module make_module(ExecutorState& state, const std::shared_ptr<Program>& program) {
  program->check_runs_on(state.info());
  return make_module(state, program->name(), {program});
}

Module compile_module(ExecutorState& state, std::string_view name,
                      const std::function<std::shared_ptr<Program>()>& compile) {
  Queue& queue = state.queue();
  const detail::ProfileRange range(queue, ProfileEventKind::compile, name);
  const auto start = Profiler::Clock::now();
  Module module = make_module(state, compile());
  if (queue.is_profiled()) {
    const auto end = Profiler::Clock::now();
    const Queue::Guard guard(queue);
    if (Profiler* profiler = queue.profiler()) profiler->add_compile(name, start, end);
  }
  return module;
}

Profile read_profile(ExecutorState& state, bool stop) {
  state.refuse_in_recording("read a profile");
  Queue& queue = state.queue();
  queue.finish();
  std::unique_ptr<Profiler> stopped;
  const Queue::Guard guard(queue);
  if (queue.profiler() == nullptr) {
    fail(ErrorCode::invalid_state, "there is no profile; call start_profiling() first");
  }
  Profile profile = queue.profiler()->profile();
  if (stop) stopped = queue.exchange_profiler(nullptr);
  return profile;
}

}  // namespace

Executor::Executor(std::string_view name, const ExecutorOptions& options)
    : Executor(open_device(name, options), options) {}

Executor::Executor(std::shared_ptr<Device> device, const ExecutorOptions& options)
    : state_(make_handle(std::make_shared<ExecutorState>(std::move(device), options))) {}

Module Executor::compile(std::string_view source, const CompileOptions& options,
                         std::string_view name) const {
  return compile_module(state_of(state_), name, [&] {
    return Program::compile({std::string(name), std::string(source)}, options,
                            state_of(state_).options().cache);
  });
}

Module Executor::compile_file(const std::string& path, const CompileOptions& options) const {
  return compile_module(state_of(state_), path, [&] {
    return Program::compile_file(path, options, state_of(state_).options().cache);
  });
}

Module Executor::load(const std::string& path) const {
  return load(platform::read_file(path, kMaxModuleBytes), path);
}

Module Executor::load(std::span<const std::byte> bytes, std::string_view name) const {
  if (platform::is_shared_library(bytes))
    return tvm::load_library(state_of(state_), bytes, std::string(name));
  return make_module(state_of(state_),
                     Program::load(bytes, std::string(name), state_of(state_).options().cache));
}

Module Executor::system_library() const {
  return make_module(state_of(state_), "system library", system_library_programs(options().cache));
}

Recording Executor::record(const std::function<void()>& body) const {
  if (!body) fail(ErrorCode::invalid_argument, "record() was given an empty function");
  auto recording = std::make_shared<detail::RecordingState>(state_of(state_));
  recording->capture(body);
  return Access::make<Recording>(std::move(recording));
}

void Executor::wait() const { state_of(state_).wait(); }

Mark Executor::mark() const {
  ExecutorState& state = state_of(state_);
  state.refuse_in_recording("make a mark");
  return Access::make<Mark>(std::make_shared<detail::MarkState>(state));
}

void Executor::follow(const Mark& mark) const {
  ExecutorState& state = state_of(state_);
  state.refuse_in_recording("follow a mark");
  if (const auto& leader = Access::state(mark)) {
    state.follow(leader->executor(), leader->checkpoint());
  }
}

const std::shared_ptr<Device>& Executor::device() const {
  return state_of(state_).queue().device();
}

const DeviceInfo& Executor::info() const { return state_of(state_).info(); }

const ExecutorOptions& Executor::options() const { return state_of(state_).options(); }

void* Executor::native_stream() const {
  const Queue::Guard guard(state_of(state_).queue());
  return device()->native_stream();
}

MemoryStats Executor::memory_stats() const {
  Queue& queue = state_of(state_).queue();
  const Queue::Guard guard(queue);
  return queue.memory().stats();
}

MemoryReport Executor::memory_report() const {
  ExecutorState& state = state_of(state_);
  MemoryReport report;
  report.fields = state.fields().report(state.queue());
  {
    const Queue::Guard guard(state.queue());
    report.device = state.queue().memory().stats();
    report.staging = state.queue().staging().stats();
    report.scratch_bytes = state.queue().device()->scratch_bytes();
    for (const detail::Storage* storage : state.storages()) {
      report.allocations.push_back(storage->report());
    }
  }
  std::ranges::sort(report.allocations, [](const AllocationReport& a, const AllocationReport& b) {
    return std::tie(b.bytes, a.description, a.borrowed) <
           std::tie(a.bytes, b.description, b.borrowed);
  });
  return report;
}

std::uint64_t Executor::trim() const {
  ExecutorState& state = state_of(state_);
  state.refuse_in_recording("trim");
  Queue& queue = state.queue();
  queue.finish();  // The managers would wait too, but with the lock held.
  const Queue::Guard guard(queue);
  queue.staging().trim();
  return queue.memory().trim() + queue.device()->release_scratch();
}

void Executor::start_profiling(const ProfilerOptions& options) const {
  ExecutorState& state = state_of(state_);
  state.refuse_in_recording("start profiling");
  Queue& queue = state.queue();
  queue.finish();
  std::unique_ptr<Profiler> earlier;
  const Queue::Guard guard(queue);
  earlier = queue.exchange_profiler(std::make_unique<Profiler>(*queue.device(), options));
}

Profile Executor::profile() const { return read_profile(state_of(state_), false); }

Profile Executor::stop_profiling() const { return read_profile(state_of(state_), true); }

}  // namespace kiln
