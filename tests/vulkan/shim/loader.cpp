// Hands out functions, counts their calls and makes them fail.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "tests/vulkan/shim/hooks.hpp"

namespace kiln::shim {
namespace {

// Nothing here is destroyed, since an executor with static storage may call at any time.
std::map<std::string, int>& counts() {
  static auto* const by_name = new std::map<std::string, int>;
  return *by_name;
}

VkResult planned_failure(std::string_view name) {
  const std::scoped_lock lock(mutex());
  Settings& plan = settings();
  if (plan.failure == VK_SUCCESS || (!plan.failing_call.empty() && plan.failing_call != name) ||
      plan.calls_to_spare-- > 0) {
    return VK_SUCCESS;
  }
  return std::exchange(plan.failure, VK_SUCCESS);
}

template <int Id, class Pointer>
struct Watched;

template <int Id, class Result, class... Parameters>
struct Watched<Id, Result (*)(Parameters...)> {
  static inline const char* name;
  static inline Result (*next)(Parameters...);

  static Result call(Parameters... arguments) {
    count(name);
    if constexpr (std::is_same_v<Result, VkResult>) {
      if (const VkResult failure = planned_failure(name)) return failure;
    }
    return next(arguments...);
  }

  static void install(Hooks& hooks, const char* function) {
    PFN_vkVoidFunction& hook = hooks[function];
    name = function;
    next = reinterpret_cast<decltype(next)>(hook != nullptr ? hook : find_real(function));
    hook = reinterpret_cast<PFN_vkVoidFunction>(&call);
  }
};

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name);

Hooks make_hooks() {
  Hooks hooks{KILN_SHIM_HOOK(vkGetDeviceProcAddr, find_for_device)};
  for (Hooks part : {validation_hooks(), disguise_hooks(), audit_hooks()}) hooks.merge(part);
#define KILN_WATCH(name) Watched<__LINE__, PFN_##name>::install(hooks, #name)
  KILN_WATCH(vkAllocateCommandBuffers);
  KILN_WATCH(vkAllocateMemory);
  KILN_WATCH(vkBeginCommandBuffer);
  KILN_WATCH(vkBindBufferMemory);
  KILN_WATCH(vkCmdCopyBuffer);
  KILN_WATCH(vkCmdDispatch);
  KILN_WATCH(vkCmdExecuteCommands);
  KILN_WATCH(vkCreateBuffer);
  KILN_WATCH(vkCreateCommandPool);
  KILN_WATCH(vkCreateComputePipelines);
  KILN_WATCH(vkCreateDevice);
  KILN_WATCH(vkCreatePipelineCache);
  KILN_WATCH(vkCreatePipelineLayout);
  KILN_WATCH(vkCreateQueryPool);
  KILN_WATCH(vkCreateSemaphore);
  KILN_WATCH(vkCreateShaderModule);
  KILN_WATCH(vkDestroyDevice);
  KILN_WATCH(vkEndCommandBuffer);
  KILN_WATCH(vkGetPipelineCacheData);
  KILN_WATCH(vkMapMemory);
  KILN_WATCH(vkQueueSubmit);
  KILN_WATCH(vkWaitSemaphores);
#undef KILN_WATCH
  return hooks;
}

PFN_vkVoidFunction find_hook(const char* name) {
  static const auto* const hooks = new Hooks(make_hooks());
  const auto found = hooks->find(name);
  return found == hooks->end() ? nullptr : found->second;
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  const PFN_vkVoidFunction hook = find_hook(name);
  return hook != nullptr ? hook : KILN_REAL(vkGetDeviceProcAddr)(device, name);
}

Settings first_settings() {
  const char* profile = std::getenv("KILN_VULKAN_SHIM");
  if (profile == nullptr) return {};
  const std::string_view name = profile;
  if (name == "plain") {
    return {.gpus = {{.lacks = {"shaderSubgroupExtendedTypes", "shaderBufferFloat32AtomicAdd"}}},
            .plant = Plant::wrong_division};
  }
  if (name == "no-double") return {.gpus = {{.lacks = {"shaderFloat64"}}}};
  if (name != "discrete") report("KILN_VULKAN_SHIM can be 'discrete', 'plain' or 'no-double'");
  return {.gpus = {Gpu::small_discrete()}};
}

}  // namespace

PFN_vkVoidFunction find_real(const char* name) {
  static void* const loader = dlopen(KILN_REAL_VULKAN_LOADER, RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) report("cannot load " KILN_REAL_VULKAN_LOADER);
  return reinterpret_cast<PFN_vkVoidFunction>(dlsym(loader, name));
}

void report(std::string_view finding) {
  std::fflush(stdout);
  std::fprintf(stderr, "vulkan shim: %s\n", std::string(finding).c_str());
  std::_Exit(kFindingStatus);
}

std::mutex& mutex() {
  static std::mutex shared;
  return shared;
}

Settings& settings() {
  static auto* const current = new Settings(first_settings());
  return *current;
}

void count(const std::string& what, int amount) {
  const std::scoped_lock lock(mutex());
  if (amount != 0) counts()[what] += amount;
}

std::map<std::string, int> take_counts() {
  const std::scoped_lock lock(mutex());
  return std::exchange(counts(), {});
}

}  // namespace kiln::shim

// NOLINTNEXTLINE(readability-identifier-naming): Vulkan's name.
extern "C" KILN_API PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                             const char* name) {
  const PFN_vkVoidFunction hook = kiln::shim::find_hook(name);
  return hook != nullptr ? hook : KILN_REAL(vkGetInstanceProcAddr)(instance, name);
}
