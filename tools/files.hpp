// The files that a command reads and writes.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <kiln/executor.hpp>
#include <span>
#include <string>
#include <vector>

namespace kiln::cli {

/// Throws with the path and the reason.
std::ifstream open_input(const std::string& path);

/// All of a file or pipe, up to 1 GiB.
std::string read_input(const std::string& path);

/// A module file, a library of TVM's, source or IR.
struct KernelFile {
  explicit KernelFile(std::string file);

  /// Throws for a library of TVM's.
  void check_has_kernels() const;
  /// Loads or compiles it.
  Module open(const Executor& executor, const CompileOptions& options) const;

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(text)); }

  std::string path;
  std::string text;
  bool is_module = false;  ///< By its first bytes, or by its name if those are damaged.
  bool is_library = false;
};

/// Throws if options were given for a module file, on which they would have no effect.
void check_no_compile_options(const std::string& path, const CompileOptions& options);

/// Throws if `output` is one of those files, under any name.
void check_is_no_input(const std::string& output, const std::vector<std::string>& inputs);

/// Throws if stdout could not take what was printed.
void flush_output();

/// Files that are replaced together or not at all. Until commit(), nothing is seen of them.
class OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Throws now if `path` cannot be written, so that no long run is wasted.
  void reserve(const std::string& path);
  /// Adds bytes to a reserved file.
  void append(const std::string& path, std::span<const std::byte> bytes);
  void commit();

 private:
  struct Output {
    std::string path;                   // As the user spelled it.
    std::filesystem::path destination;  // With links resolved, so that they stay links.
    std::filesystem::path temporary;    // Empty for a pipe, a device or `stream`.
    std::filesystem::path backup;
    std::vector<std::byte> held;  // Where there is no temporary.
    std::FILE* stream = nullptr;  // Where the file is this process's stdout or stderr.
    bool existed = false;
  };

  void restore(std::size_t count);

  std::vector<Output> outputs_;
};

}  // namespace kiln::cli
