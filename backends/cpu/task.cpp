#include "backends/cpu/task.hpp"

#include <algorithm>
#include <cstring>
#include <kiln/device.hpp>
#include <memory>

#include "backends/cpu/scatter.hpp"
#include "platform/float_environment.hpp"

namespace kiln::cpu {

void LoadedEntry::record_time(std::int64_t items, Clock::duration time) {
  const float nanoseconds = std::chrono::duration<float, std::nano>(time).count();
  const float sample = std::max(nanoseconds, 1.0F) / static_cast<float>(items);
  // It rises at once and falls slowly: to run a long launch on one thread costs far more than to
  // hand a short one to the pool.
  const float before = item_nanoseconds.load(std::memory_order_relaxed);
  item_nanoseconds.store(std::max(sample, ((3 * before) + sample) / 4), std::memory_order_relaxed);
}

void Task::run(std::int64_t begin, std::int64_t end, std::uint32_t chunk, device_abi::CpuMode mode,
               const std::int64_t* shifts) const {
  const auto count = static_cast<std::size_t>(end - begin);
  switch (kind) {
    case Kind::launch: {
      const platform::DefaultFloatEnvironment environment;
      const std::size_t words = entry->code.partial_bytes / sizeof(std::uint64_t);
      std::uint64_t* partial = entry->partials.data() + (chunk * words);
      for (; begin < end; mode |= device_abi::kResume) {
        Tiling::Run run = tiling.planes != 0 ? tiling.run_at(begin) : Tiling::Run{begin, end};
        run.count = std::min(run.count, end - begin);
        entry->code.run(source, run.first, run.first + run.count, partial, mode, shifts);
        begin += run.count;
      }
      break;
    }
    case Kind::copy:
      std::memcpy(static_cast<std::byte*>(target) + begin,
                  static_cast<const std::byte*>(source) + begin, count);
      break;
    case Kind::zero:
      std::memset(static_cast<std::byte*>(target) + begin, 0, count);
      break;
    case Kind::merge:
      static_cast<const Scatter*>(target)->merge(begin, end);
      break;
    case Kind::timestamp:
      *static_cast<Clock::time_point*>(target) = Clock::now();
      break;
    case Kind::call: {
      const std::unique_ptr<Callback> callback(static_cast<Callback*>(target));
      (*callback)();
      break;
    }
    case Kind::host: {
      const platform::DefaultFloatEnvironment environment;
      const auto& tasks = *static_cast<const HostTasks*>(source);
      for (; begin < end; ++begin) tasks.run(tasks.context, static_cast<int>(begin));
      break;
    }
  }
}

void Task::finish(std::uint32_t chunks) const {
  if (!reduces()) return;
  const platform::DefaultFloatEnvironment environment;
  entry->code.finish(source, entry->partials.data(), chunks);
}

}  // namespace kiln::cpu
