#include "tests/vulkan/fixture.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::vulkan_test {

Executor open_as(const Gpu& gpu, const ExecutorOptions& config) {
  settings().gpus = {gpu};
  return Executor("vulkan", config);
}

std::string kernels_path() { return KILN_VULKAN_KERNELS; }

Module kernels_on(const Executor& executor) { return executor.compile_file(kernels_path()); }

Table table_from(int first) {
  Table table{};
  std::iota(table.values.begin(), table.values.end(), first);
  return table;
}

bool has_feature(const Executor& executor, const std::string& feature) {
  return std::ranges::count(executor.info().features, feature) != 0;
}

Calls calls_during(const std::function<void()>& action) {
  shim::take_counts();
  action();
  return shim::take_counts();
}

void fail_next(const std::string& call, VkResult result) {
  settings().failing_call = call;
  settings().calls_to_spare = 0;
  settings().failure = result;
}

}  // namespace kiln::vulkan_test
