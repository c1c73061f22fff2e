#include "backends/cpu/cpu_backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>

#include "backends/cpu/cpu_device.hpp"
#include "image/cpu_abi.hpp"
#include "platform/environment.hpp"
#include "platform/fail.hpp"
#include "platform/host_cpu.hpp"
#include "platform/numbers.hpp"
#include "platform/ranks.hpp"

namespace kiln::cpu {
namespace {

constexpr int kMaxThreads = 4096;
constexpr int kPreference = 10;
constexpr int kDlpackCpu = 1;
// Private copies never take more than this part of the machine's memory.
constexpr std::uint64_t kScatterShare = 8;

int choose_threads(int asked, int processors) {
  if (asked < 0 || asked > kMaxThreads) {
    fail(ErrorCode::invalid_argument, "threads is {}, but must be from 0 to {}", asked,
         kMaxThreads);
  }
  if (const std::string text = platform::environment("KILN_THREADS"); asked == 0 && !text.empty()) {
    asked = platform::parse_number<int>(text).value_or(-1);
    if (asked < 0 || asked > kMaxThreads) {
      fail(ErrorCode::invalid_argument, "KILN_THREADS is '{}', but must be a number from 0 to {}",
           text, kMaxThreads);
    }
  }
  return asked != 0 ? asked : processors;
}

// Kernels call the C library's math functions, so its version bears on their results and speed.
std::string driver_name() {
  std::array<char, 64> version{};
#ifdef _CS_GNU_LIBC_VERSION
  confstr(_CS_GNU_LIBC_VERSION, version.data(), version.size());
#endif
  return version[0] != '\0' ? fmt::format("kiln-cpu {}", version.data()) : "kiln-cpu";
}

DeviceInfo describe_host(int threads, const platform::UsableMemory& memory) {
  const platform::HostCpu& host = platform::host_cpu();
  if (host.targets().empty()) {
    fail(ErrorCode::device_unavailable, "the CPU back end needs an x86-64 processor");
  }
  DeviceInfo info{.id = "cpu",
                  .name = host.name,
                  .driver = driver_name(),
                  .targets = host.targets(),
                  .memory_bytes = memory.resident_bytes,
                  .max_allocation_bytes = largest_mapping(),
                  .compute_units = threads,
                  .preference = kPreference,
                  .dlpack_type = kDlpackCpu,
                  .kernels_reach_staging = true,
                  .commits_on_touch = can_map_lazily(),
                  .max_shared_bytes = device_abi::kCpuMaxSharedBytes};
  if (!host.fingerprint.empty()) {
    info.features.push_back(std::string(device_abi::kCpuModelFeature) + host.fingerprint);
  }
  return info;
}

// A virtual machine sees all of a cache that it shares with others, so a thread counts for only so
// much of it.
std::uint64_t cached_output_bytes(int busy_threads) {
  constexpr std::uint64_t kMostPerThread = std::uint64_t{16} << 20U;
  const platform::HostCpu& host = platform::host_cpu();
  const int caches = (busy_threads + host.last_cache_threads - 1) / host.last_cache_threads;
  return std::min(host.last_cache_bytes * caches, kMostPerThread * std::max(busy_threads, 2));
}

class CpuBackend final : public Backend {
 public:
  std::vector<DeviceInfo> devices() override {
    const platform::CgroupLimits limits = platform::read_cgroup_limits();
    return {describe_host(platform::own_processors(limits), platform::usable_memory(limits))};
  }

  std::shared_ptr<Device> open(std::string_view address, const ExecutorOptions& options) override {
    if (!address.empty() && address != "0") {
      fail(ErrorCode::device_unavailable, "there is no device 'cpu:{}'; the only one is 'cpu'",
           address);
    }
    if (options.stream) {
      fail(ErrorCode::invalid_argument, "a stream was given, but 'cpu' has no streams");
    }
    if (options.spin_time.count() < 0) {
      fail(ErrorCode::invalid_argument, "spin_time is {} microseconds, but cannot be negative",
           options.spin_time.count());
    }
    const platform::CgroupLimits limits = platform::read_cgroup_limits();
    const platform::UsableMemory memory = platform::usable_memory(limits);
    const int processors = platform::own_processors(limits);
    const int threads = choose_threads(options.threads, processors);
    const QueueOptions queue{
        .threads = threads,
        .spin_time = options.spin_time,
        .oversubscribed = threads > processors,
        .repeatable = options.repeatable,
        .max_scatter_bytes =
            std::min(options.max_scatter_bytes, memory.resident_bytes / kScatterShare),
        .core_cache_bytes = platform::host_cpu().core_cache_bytes,
        .cached_output_bytes = cached_output_bytes(std::min(threads, processors))};
    return std::make_shared<CpuDevice>(describe_host(threads, memory), queue,
                                       memory.with_swap_bytes);
  }
};

}  // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<CpuBackend>(); }

}  // namespace kiln::cpu
