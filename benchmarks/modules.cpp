#include "benchmarks/modules.hpp"

#include <algorithm>
#include <array>

namespace kiln::bench {
namespace {

constexpr std::array<std::string_view, 5> kNames{"peer", "default", "unchecked", "peer-scalar",
                                                 "default-scalar"};

CompileOptions options_for(Settings settings) {
  CompileOptions options;
  options.fast_math = settings == Settings::peer || settings == Settings::peer_scalar;
  options.bounds_checks = settings == Settings::defaults || settings == Settings::default_scalar;
  if (settings == Settings::peer_scalar || settings == Settings::default_scalar) options.lanes = 1;
  return options;
}

}  // namespace

std::string_view name_of(Settings settings) { return kNames[static_cast<int>(settings)]; }

std::optional<Settings> settings_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Settings>(found - kNames.begin());
}

std::optional<Settings> scalar_twin(Settings settings) {
  if (settings == Settings::peer) return Settings::peer_scalar;
  if (settings == Settings::defaults) return Settings::default_scalar;
  return std::nullopt;
}

Module open_module(const Executor& executor, KernelFile file, Settings settings) {
  const CompileOptions options = options_for(settings);
  if (file == KernelFile::mpm) return executor.compile(kMpmSource, options, "mpm.cpp");
  if (file == KernelFile::sparse) return executor.compile(kSparseSource, options, "sparse.cpp");
  if (file == KernelFile::extra) return executor.compile(kExtraSource, options, "extra.cpp");
  if (file == KernelFile::matmul) return executor.compile(kMatmulSource, options, "matmul.cpp");
  return executor.compile(kArraysSource, options, "arrays.cpp");
}

}  // namespace kiln::bench
