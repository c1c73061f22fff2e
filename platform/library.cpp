#include "platform/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <kiln/log.hpp>
#include <system_error>
#include <utility>

#include "platform/elf_symbols.hpp"
#include "platform/environment.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/hash.hpp"

namespace kiln::platform {
namespace {

namespace fs = std::filesystem;

void* load(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

std::string loader_error() {
  const char* text = dlerror();
  return text != nullptr ? text : "the loader gave no reason";
}

// Writes a new file in `folder` and returns its path.
std::string write_unique_file(const std::string& folder, std::span<const std::byte> bytes) {
  std::string path = folder + "/kiln-image-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  const bool written = descriptor >= 0 && write_all(descriptor, bytes) == 0;
  const std::error_code cause(errno, std::generic_category());
  if (descriptor >= 0) close(descriptor);
  if (written) return path;
  if (descriptor >= 0) unlink(path.c_str());
  fail(ErrorCode::io, "cannot write a kernel image in '{}': {}", folder, cause.message());
}

// A path to an open file. It names the process by number, since a debugger would take "self" to be
// its own. The loader hands back an earlier library of the same name, and descriptors are reused,
// so the file's inode is spelled out in steps that lead nowhere.
std::string unique_path_to(int descriptor) {
  std::error_code error;
  const fs::path process = fs::read_symlink("/proc/self", error);
  struct stat status{};
  if (error || fstat(descriptor, &status) != 0) return "";
  std::string path = "/proc/" + process.string() + "/fd";
  for (auto bits = status.st_ino; bits != 0; bits /= 2) path += bits % 2 != 0 ? "/." : "/";
  return path + "/" + std::to_string(descriptor);
}

// Once its descriptor is closed, the path may come to name a pipe or a socket, and a debugger that
// attaches would hang reading it. This makes the loader's copy name nothing.
void disown_path(void* handle) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) map->l_name[1] = '_';
}

// Keeping images only helps a profiler, so trouble here is a warning and yields null.
void* load_kept_copy(const std::string& folder, std::span<const std::byte> elf) {
  try {
    fs::create_directories(folder);
    const fs::path path = fs::absolute(folder) / ("kiln-" + digest(elf) + ".so");
    if (!fs::exists(path)) fs::rename(write_unique_file(folder, elf), path);
    if (void* handle = load(path)) return handle;
    fail(ErrorCode::io, "{}", loader_error());
  } catch (const std::runtime_error& error) {
    log_message(LogLevel::warning, fmt::format("ignoring KILN_IMAGE_DIR: {}", error.what()));
    return nullptr;
  }
}

// The loader remembers a relative path as it was given, and the program may have changed folder.
std::string mapped_file_at(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t begin = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t end = std::strtoull(rest + 1, nullptr, 16);
    const std::size_t path = line.find('/');
    if (begin <= wanted && wanted < end && path != std::string::npos) return line.substr(path);
  }
  return "";
}

}  // namespace

Library Library::open(const std::string& name) {
  Library library;
  library.handle_ = load(name);
  if (library.handle_ == nullptr) fail(ErrorCode::not_found, "{}", loader_error());
  return library;
}

bool Library::is_loaded(const std::string& name) {
  Library library;
  library.handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library.handle_ != nullptr;
}

Library Library::from_bytes(std::span<const std::byte> code, bool debuggable) {
  Library library;
  const std::string folder = environment("KILN_IMAGE_DIR");
  if (!folder.empty()) library.handle_ = load_kept_copy(folder, code);
  return library.handle_ != nullptr ? std::move(library) : from_new_file(code, debuggable);
}

Library Library::private_copy(std::span<const std::byte> code, const Bindings& bindings) {
  return from_new_file(bind_elf(code, bindings), false);
}

Library Library::from_new_file(std::span<const std::byte> elf, bool debuggable) {
  Library library = from_memory_file(elf, debuggable);
  return library.handle_ != nullptr ? std::move(library) : from_temporary_file(elf, debuggable);
}

// The result is empty where a sandbox forbids memory files or hides /proc.
Library Library::from_memory_file(std::span<const std::byte> elf, bool debuggable) {
  Library library;
  library.descriptor_ = memfd_create("kiln-image", MFD_CLOEXEC);
  if (library.descriptor_ < 0 || write_all(library.descriptor_, elf) != 0) return library;
  const std::string path = unique_path_to(library.descriptor_);
  if (!path.empty()) library.handle_ = load(path);
  if (!debuggable) {
    if (library.handle_ != nullptr) disown_path(library.handle_);
    close(std::exchange(library.descriptor_, -1));
  }
  return library;
}

Library Library::from_temporary_file(std::span<const std::byte> elf, bool debuggable) {
  Library library;
  library.owner_process_ = getpid();
  library.temporary_path_ = write_unique_file(temporary_files_folder(), elf);
  library.handle_ = load(library.temporary_path_);
  if (library.handle_ == nullptr) {
    fail(ErrorCode::invalid_file, "cannot load the machine code: {}", loader_error());
  }
  if (!debuggable) unlink(std::exchange(library.temporary_path_, "").c_str());
  return library;
}

Library::Library(Library&& other) noexcept { *this = std::move(other); }

Library& Library::operator=(Library&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(kept_, other.kept_);
  std::swap(descriptor_, other.descriptor_);
  std::swap(temporary_path_, other.temporary_path_);
  std::swap(owner_process_, other.owner_process_);
  return *this;
}

Library::~Library() {
  if (handle_ != nullptr && !kept_) dlclose(handle_);
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_path_.empty() && owner_process_ == getpid()) unlink(temporary_path_.c_str());
}

void* Library::find(const char* symbol) const {
  return handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
}

std::string library_path_of(const void* address) {
  Dl_info found{};
  if (dladdr(address, &found) == 0 || found.dli_fname == nullptr) return "";
  std::string path = found.dli_fname;
  if (!path.starts_with('/')) {
    if (std::string mapped = mapped_file_at(found.dli_fbase); !mapped.empty()) path = mapped;
  }
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  return error ? path : resolved.string();
}

}  // namespace kiln::platform
