// Side modules, which bindings/js/src/side_modules.js instantiates.
#include "platform/library.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "platform/wasm/import.hpp"
#include "platform/wasm/side_module.hpp"

namespace {

struct BoundFunction {
  const char* name;
  const void* address;
};

}  // namespace

// The address of a module's data names it. Returns whether it loaded, or else writes the reason.
KILN_JS_IMPORT(loadSideModule)
bool kiln_load_side_module(void* data, const void* code, std::size_t code_bytes,
                           std::uint32_t table_entries, const BoundFunction* functions,
                           std::size_t function_count, char* reason, std::size_t reason_bytes);
KILN_JS_IMPORT(findSymbol) void* kiln_find_symbol(void* data, const char* name);
KILN_JS_IMPORT(unloadSideModule) void kiln_unload_side_module(void* data);

namespace kiln::platform {

Library Library::open(const std::string& name) {
  fail(ErrorCode::not_found, "WebAssembly cannot open '{}'", name);
}

Library Library::from_bytes(std::span<const std::byte> code, bool /*debuggable*/) {
  return private_copy(code, {});
}

Library Library::private_copy(std::span<const std::byte> code, const Bindings& bindings) {
  const SideModule module(code);
  std::vector<BoundFunction> functions;
  functions.reserve(bindings.functions.size());
  for (const auto& [name, address] : bindings.functions)
    functions.push_back({name.c_str(), address});

  Library library;
  const std::size_t alignment = std::max<std::size_t>(module.memory_alignment, sizeof(void*));
  if (posix_memalign(&library.handle_, alignment, std::max(module.memory_bytes, 1U)) != 0) {
    fail(ErrorCode::out_of_memory, "there is no room for its {} bytes of data",
         module.memory_bytes);
  }
  std::memset(library.handle_, 0, module.memory_bytes);
  std::array<char, 512> reason{};
  if (!kiln_load_side_module(library.handle_, code.data(), code.size(), module.table_entries,
                             functions.data(), functions.size(), reason.data(),
                             reason.size() - 1)) {
    fail(ErrorCode::invalid_file, "cannot load the code: {}", reason.data());
  }
  return library;
}

Library::Library(Library&& other) noexcept { *this = std::move(other); }

Library& Library::operator=(Library&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(kept_, other.kept_);
  return *this;
}

Library::~Library() {
  if (handle_ == nullptr || kept_) return;
  kiln_unload_side_module(handle_);
  std::free(handle_);
}

void* Library::find(const char* symbol) const { return kiln_find_symbol(handle_, symbol); }

std::string library_path_of(const void* /*address*/) { return ""; }

}  // namespace kiln::platform
