#include "tools/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <kiln/module_file.hpp>
#include <random>
#include <system_error>

#include "tools/refuse.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxInputBytes = std::size_t{1} << 30U;

[[noreturn]] void cannot(std::string_view action, const std::string& path, int reason = errno) {
  refuse(ErrorCode::io, "cannot {} '{}': {}", action, path,
         std::generic_category().message(reason));
}

void write(const fs::path& file, const char* mode, std::span<const std::byte> bytes,
           const std::string& shown) {
  std::FILE* stream = std::fopen(file.c_str(), mode);
  if (stream == nullptr) cannot("write", shown);
  const bool whole =
      bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
  const int reason = errno;
  if (std::fclose(stream) != 0) cannot("write", shown);
  if (!whole) cannot("write", shown, reason);
}

fs::path unused_name_beside(const fs::path& file) {
  std::random_device random;
  return file.parent_path() / fmt::format(".kiln-{:08x}{:08x}", random(), random());
}

// Unlike fs::weakly_canonical, this also follows a link to a file that does not exist yet.
fs::path resolve_links(fs::path path, std::error_code& error) {
  while (fs::is_symlink(fs::symlink_status(path, error))) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::weakly_canonical(fs::absolute(path), error);
}

// The shell may have opened a log as one of these, to which an output must add.
std::FILE* standard_stream_to(const std::string& path) {
  std::error_code ignored;
  if (fs::equivalent(path, "/dev/stdout", ignored)) return stdout;
  return fs::equivalent(path, "/dev/stderr", ignored) ? stderr : nullptr;
}

}  // namespace

std::ifstream open_input(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) cannot("read", path, EISDIR);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) cannot("read", path);
  return stream;
}

std::string read_input(const std::string& path) {
  std::string text;
  std::ifstream stream = open_input(path);
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(path, no_size);
  std::array<char, 65536> block{};
  while (stream) {
    if (std::max<std::uintmax_t>(no_size ? 0 : size, text.size()) > kMaxInputBytes) {
      refuse(ErrorCode::invalid_file, "'{}' is larger than the limit of {} bytes", path,
             kMaxInputBytes);
    }
    stream.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (stream.bad()) cannot("read", path);
  return text;
}

KernelFile::KernelFile(std::string file)
    : path(std::move(file)),
      text(read_input(path)),
      is_module(path.ends_with(".kiln") || is_module_file(bytes())),
      is_library(text.starts_with("\177ELF")) {}

void KernelFile::check_has_kernels() const {
  if (is_library)
    refuse(ErrorCode::invalid_argument,
           "'{}' is a shared library, and has no kernels; one of TVM's can be a graph's --library",
           path);
}

Module KernelFile::open(const Executor& executor, const CompileOptions& options) const {
  if (!is_module && !is_library) return executor.compile(text, options, path);
  check_no_compile_options(path, options);
  return executor.load(bytes(), path);
}

void check_no_compile_options(const std::string& path, const CompileOptions& options) {
  if (options != CompileOptions{}) {
    refuse(ErrorCode::invalid_argument,
           "'{}' is already compiled; give compile options to `kiln build`", path);
  }
}

void check_is_no_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::equivalent(output, input, ignored)) {
      refuse(ErrorCode::invalid_argument, "'{}' is an input, and will not be overwritten", output);
    }
  }
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) cannot("write", "standard output");
}

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const Output& output : outputs_) {
    fs::remove(output.temporary, ignored);
    fs::remove(output.backup, ignored);
  }
}

void OutputFiles::reserve(const std::string& path) {
  if (path.empty()) refuse(ErrorCode::invalid_argument, "an output file has an empty name");
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  Output output{.path = path, .destination = path, .existed = fs::exists(status)};
  if (!fs::status_known(status)) cannot("write", path, error.value());
  if (fs::is_directory(status) || path.ends_with('/')) cannot("write", path, EISDIR);
  if (output.existed && ::access(path.c_str(), W_OK) != 0) cannot("write", path);

  if (fs::is_regular_file(status)) output.stream = standard_stream_to(path);
  if (!output.existed || (fs::is_regular_file(status) && output.stream == nullptr)) {
    output.destination = resolve_links(path, error);
    if (error) cannot("write", path, error.value());
    output.temporary = unused_name_beside(output.destination);
  }
  if (std::ranges::count(outputs_, output.destination, &Output::destination) != 0) {
    refuse(ErrorCode::invalid_argument, "'{}' is named for two outputs", path);
  }
  if (!output.temporary.empty()) {
    // Only a probe: a run that is interrupted then leaves nothing behind.
    write(output.temporary, "wbx", {}, path);
    fs::remove(output.temporary);
  }
  outputs_.push_back(std::move(output));
}

void OutputFiles::append(const std::string& path, std::span<const std::byte> bytes) {
  Output& output = *std::ranges::find(outputs_, path, &Output::path);
  if (output.temporary.empty()) {
    output.held.insert(output.held.end(), bytes.begin(), bytes.end());
  } else {
    write(output.temporary, "ab", bytes, path);
  }
}

void OutputFiles::commit() {
  flush_output();
  std::error_code error;
  for (Output& output : outputs_) {
    if (output.stream != nullptr) {
      const std::size_t size = output.held.size();
      if (std::fwrite(output.held.data(), 1, size, output.stream) != size ||
          std::fflush(output.stream) != 0) {
        cannot("write", output.path);
      }
    } else if (output.temporary.empty()) {
      write(output.destination, "wb", output.held, output.path);
    } else if (output.existed) {
      fs::permissions(output.temporary, fs::status(output.destination, error).permissions(), error);
      if (&output == &outputs_.back()) continue;  // No later rename can fail.
      output.backup = unused_name_beside(output.destination);
      fs::create_hard_link(output.destination, output.backup, error);
      if (error) fs::copy_file(output.destination, output.backup, error);
      if (error) cannot("keep the old", output.path, error.value());
    }
  }
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    const Output& output = outputs_[index];
    if (output.temporary.empty()) continue;
    fs::rename(output.temporary, output.destination, error);
    if (error) {
      restore(index);
      cannot("write", output.path, error.value());
    }
  }
}

// Undoes the renames of the first `count` outputs.
void OutputFiles::restore(std::size_t count) {
  std::error_code ignored;
  for (Output& output : std::span(outputs_).first(count)) {
    if (output.temporary.empty()) continue;
    if (output.existed) {
      fs::rename(output.backup, output.destination, ignored);
      output.backup.clear();  // If that failed, it is the only copy.
    } else {
      fs::remove(output.destination, ignored);
    }
  }
}

}  // namespace kiln::cli
