// The module files that programs and their libraries have embedded.
#include <kiln/module_file.hpp>
#include <mutex>

#include "core/modules/program.hpp"
#include "platform/fork.hpp"

namespace kiln {
namespace {

struct Registration {
  const EmbeddedModule* owner;
  std::string name;
  std::span<const std::byte> bytes;
};

struct Registry {
  platform::ForkSafeMutex mutex{platform::LockRank::leaf};
  std::vector<Registration> modules;
};

// Never destroyed, since its users are static objects of other libraries.
Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

}  // namespace

EmbeddedModule::EmbeddedModule(std::string_view name, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(registry().mutex);
  registry().modules.push_back({this, std::string(name), bytes});
}

EmbeddedModule::~EmbeddedModule() {
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().modules, [&](const Registration& entry) { return entry.owner == this; });
}

std::vector<std::shared_ptr<Program>> system_library_programs(const CacheOptions& cache) {
  // The lock keeps a library from being unloaded while its bytes are copied.
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::shared_ptr<Program>> programs;
  for (const Registration& entry : registry().modules) {
    programs.push_back(Program::load(entry.bytes, entry.name, cache));
  }
  return programs;
}

}  // namespace kiln
