#include "core/modules/compiler_loader.hpp"

#include <unistd.h>

#include <array>
#include <kiln/log.hpp>
#include <mutex>

#include "image/module_file.hpp"
#include "platform/environment.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/fork.hpp"
#include "platform/library.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t kMaxSourceBytes = std::uint64_t{256} << 20U;

std::string compiler_path() {
  std::string chosen = platform::environment("KILN_COMPILER_LIBRARY");
  if (!chosen.empty()) return chosen;
  static const char anchor = 0;
  const std::string own = platform::library_path_of(&anchor);
  return own.substr(0, own.find_last_of('/') + 1) + KILN_COMPILER_FILE_NAME;
}

const Compiler* open_compiler() {
  const std::string path = compiler_path();
  platform::Library library = platform::Library::open(path);
  library.keep_loaded();
  const auto entry = reinterpret_cast<CompilerEntry>(library.find(kCompilerEntrySymbol));
  if (entry == nullptr) fail(ErrorCode::unsupported, "'{}' is not Kiln's compiler", path);
  const Compiler* compiler = entry(std::string(compiler_build_id()).c_str());
  if (compiler == nullptr) {
    fail(ErrorCode::unsupported, "'{}' belongs to another build of Kiln", path);
  }
  return compiler;
}

}  // namespace

const Compiler& load_compiler(std::string_view module_name) {
  // A fork must not catch the library half loaded.
  static auto& mutex = *new platform::ForkSafeMutex(platform::LockRank::compiler);
  static const Compiler* compiler = nullptr;
  const std::scoped_lock lock(mutex);
  try {
    if (compiler == nullptr) compiler = open_compiler();
  } catch (const Error& error) {
    fail(ErrorCode::unsupported,
         "'{}' needs Kiln's compiler: {}. Install the compiler of this release, name it in "
         "KILN_COMPILER_LIBRARY, or load a module that `kiln build` made for this device",
         module_name, error.what());
  }
  return *compiler;
}

std::string compiler_version() {
  const auto llvm = platform::file_status(KILN_LLVM_LIBRARY).value_or(platform::FileStatus{});
  // CPU images are linked against this machine's C library, and may not load under an older one.
  std::array<char, 64> c_library{};
#ifdef _CS_GNU_LIBC_VERSION
  confstr(_CS_GNU_LIBC_VERSION, c_library.data(), c_library.size());
#endif
  return fmt::format("{} {} {} {}", compiler_build_id(), llvm.size,
                     llvm.modified.time_since_epoch().count(), c_library.data());
}

Source read_source(const std::string& path) {
  return {path, platform::read_text_file(path, kMaxSourceBytes)};
}

ModuleContents translate_source(const Source& source, const CompileOptions& options) {
  if (has_module_magic(std::as_bytes(std::span(source.text)))) {
    fail(ErrorCode::compile_failed, "'{}' is a module file, not source: load it instead",
         source.path);
  }
  ModuleContents contents = load_compiler(source.path).translate(source, options);
  if (contents.warnings.size() > kMaxModuleTextBytes) contents.warnings.resize(kMaxModuleTextBytes);
  return contents;
}

void log_warnings(const ModuleContents& contents) {
  const std::string_view text = contents.warnings;
  if (!text.empty())
    log_message(LogLevel::warning, text.substr(0, text.find_last_not_of('\n') + 1));
}

}  // namespace kiln
