// What the shim's parts share.
#pragma once

#include <mutex>
#include <string_view>

#include "tests/vulkan/shim/shim.hpp"

namespace kiln::shim {

using Hooks = std::map<std::string_view, PFN_vkVoidFunction>;

#define KILN_SHIM_HOOK(name, function) \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##name>(function))}

Hooks validation_hooks();
Hooks disguise_hooks();
Hooks audit_hooks();

/// A function of the real loader.
PFN_vkVoidFunction find_real(const char* name);
#define KILN_REAL(name) reinterpret_cast<PFN_##name>(::kiln::shim::find_real(#name))

[[noreturn]] void report(std::string_view finding);
void count(const std::string& what, int amount = 1);
const Gpu& opened();
/// Guards the parts' own records, and is never held across a call of the real loader.
std::mutex& mutex();

}  // namespace kiln::shim
