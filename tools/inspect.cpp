#include <fmt/core.h>

#include <algorithm>

#include "tools/commands.hpp"
#include "tools/files.hpp"

namespace kiln::cli {
namespace {

void print_kernels(const ModuleInfo& info) {
  fmt::print("kernels:\n");
  for (const Signature& kernel : info.kernels) fmt::print("  {}\n", kernel.to_string());
}

void print_options(const CompileOptions& options) {
  fmt::print("options: bounds checks {}, fast math {}{}", options.bounds_checks ? "on" : "off",
             options.fast_math ? "on" : "off", options.debug ? ", debug" : "");
  if (options.lanes != 0) fmt::print(", lanes {}", options.lanes);
  for (const std::string& define : options.defines) fmt::print(", -D{}", define);
  fmt::print("\n");
}

void print_targets(const ModuleInfo& info) {
  fmt::print("targets:\n");
  for (const Image& image : info.images) {
    fmt::print("  {}, {} bytes\n", image.target.to_string(), image.code.size());
    for (const Entry& entry : image.entries) {
      const auto kernel = std::ranges::find(info.kernels, entry.kernel, &Signature::name);
      fmt::print("    {} ({})\n", entry.kernel, describe_variant(*kernel, entry.variant));
      for (const std::string& note : entry.notes) fmt::print("      {}\n", note);
    }
  }
  if (info.portable_bytes > 0) fmt::print("  portable, {} bytes\n", info.portable_bytes);
}

}  // namespace

void inspect(const std::string& file, const CompileOptions& options) {
  const KernelFile input(file);
  input.check_has_kernels();
  if (!input.is_module) {
    print_kernels(
        inspect_module(build_module(input.text, {options, {"portable"}}, file).bytes, file));
    return;
  }
  check_no_compile_options(file, options);
  const ModuleInfo info = inspect_module(input.bytes(), file);
  fmt::print("{}: format {}, {} bytes\n", file, info.format, input.text.size());
  print_options(info.options);
  print_kernels(info);
  print_targets(info);
}

}  // namespace kiln::cli
