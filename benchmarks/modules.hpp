// Where the workloads get their kernels. They are part of the program, so it runs anywhere.
#pragma once

#include <kiln/executor.hpp>
#include <optional>
#include <string_view>

namespace kiln::bench {

enum class Settings {
  peer,            ///< As the peers compile: fast math, and no bounds checks.
  defaults,        ///< Kiln's own: exact math, and bounds checks.
  unchecked,       ///< Kiln's own, but for bounds checks.
  peer_scalar,     ///< As `peer`, one item at a time.
  default_scalar,  ///< As `defaults`, one item at a time.
};

std::string_view name_of(Settings settings);
std::optional<Settings> settings_named(std::string_view name);

/// The same settings for one item at a time, where there are such.
std::optional<Settings> scalar_twin(Settings settings);

/// The files of benchmarks/kernels/.
enum class KernelFile { arrays, mpm, sparse, extra, matmul };
extern const std::string_view kArraysSource;
extern const std::string_view kMpmSource;
extern const std::string_view kSparseSource;
extern const std::string_view kExtraSource;
extern const std::string_view kMatmulSource;

Module open_module(const Executor& executor, KernelFile file, Settings settings);

}  // namespace kiln::bench
