// A machine with one thread, one memory and no other process.
#include "platform/fail.hpp"
#include "platform/fork.hpp"
#include "platform/process.hpp"
#include "platform/ranks.hpp"
#include "platform/thread.hpp"

namespace kiln::platform {

CgroupLimits read_cgroup_limits(const std::string& /*root*/) { return {}; }

int own_processors(const CgroupLimits& /*limits*/) { return 1; }

// The runtime is linked with this limit, below which no address looks negative to JavaScript.
UsableMemory usable_memory(const CgroupLimits& /*limits*/) {
  constexpr std::uint64_t kBytes = std::uint64_t{2} << 30U;
  return {kBytes, kBytes};
}

Thread::Thread(const std::string& name, std::function<void()> body)
    : body_(std::move(body)), generation_(fork_generation()) {
  fail(ErrorCode::unsupported, "cannot start thread '{}': WebAssembly has only one", name);
}

Thread::~Thread() { static_cast<void>(handle_); }

void sleep_on(const std::atomic<std::uint32_t>& /*word*/, std::uint32_t /*expected*/,
              std::optional<std::chrono::nanoseconds> /*limit*/) {}

void wake_sleepers(const std::atomic<std::uint32_t>& /*word*/, int /*count*/) {}

void yield_processor() {}

void run_program(const std::vector<std::string>& words) {
  fail(ErrorCode::unsupported, "cannot run '{}': WebAssembly has no processes, so link first",
       words.at(0));
}

}  // namespace kiln::platform
