// A module's kernels and code, apart from any device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/cache_options.hpp>
#include <kiln/device.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "image/compiler_interface.hpp"

namespace kiln {

/// It never changes, so any number of threads may use it.
class Program {
 public:
  struct Code {
    std::shared_ptr<const Image> image;  ///< The same pointer each time, if it was precompiled.
    std::uint32_t entry = 0;             ///< An index into `image->entries`.
  };

  /// Runs the front end, unless the cache holds its result. Warnings go to the logger.
  static std::shared_ptr<Program> compile(const Source& source, const CompileOptions& options,
                                          const CacheOptions& cache);
  static std::shared_ptr<Program> compile_file(const std::string& path,
                                               const CompileOptions& options,
                                               const CacheOptions& cache);

  /// Reads a module file. `cache` keeps what is later compiled from its bitcode.
  static std::shared_ptr<Program> load(std::span<const std::byte> bytes, const std::string& name,
                                       const CacheOptions& cache = {});

  Program(std::string name, ModuleContents contents, CacheOptions cache);

  const std::string& name() const { return name_; }
  const CompileOptions& options() const { return contents_.options; }
  const std::vector<KernelInfo>& kernels() const { return contents_.kernels; }

  /// The index of a kernel, however its template arguments are spelled. Throws not_found.
  std::size_t find(std::string_view name) const;

  /// Throws unsupported unless it holds an image that fits the device, or bitcode.
  void check_runs_on(const DeviceInfo& device) const;

  /// Whether code_for() compiles a variant for each new set of facts, as it does where no
  /// precompiled image fits the device.
  bool compiles_for(const DeviceInfo& device) const;

  /// The most specific precompiled entry that serves `facts`, on the best target that has one.
  /// Failing that, code for exactly `facts` from the cache or the compiler. The caller memoises.
  Code code_for(std::size_t kernel, const Variant& facts, const DeviceInfo& device) const;

 private:
  bool has_image_for(const DeviceInfo& device) const;
  bool can_compile_for(const DeviceInfo& device) const;

  std::string name_;
  ModuleContents contents_;  ///< Without its images.
  std::vector<std::shared_ptr<const Image>> images_;
  CacheOptions cache_;
};

/// Kiln's own kernels, which are embedded in the library. `cache` serves a device that none of
/// their images fits. Each call reads them anew.
std::shared_ptr<Program> builtin_program(const DeviceInfo& device, const CacheOptions& cache = {});

/// The modules that kiln_add_module embedded in this process. Each call reads them anew.
std::vector<std::shared_ptr<Program>> system_library_programs(const CacheOptions& cache = {});

}  // namespace kiln
