// Builds Kiln's own kernels. The `kiln` program cannot, since it needs the library that holds them.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <span>

#include "core/modules/build_module.hpp"
#include "core/modules/compiler_loader.hpp"
#include "image/gpu_targets.hpp"
#include "image/module_file.hpp"
#include "platform/files.hpp"

namespace kiln {
namespace {

// Each namespace has an image of its own, which only a program that uses it loads.
enum class Part : std::uint8_t { tensors, fields, steps, serial, grouped };

Part part_of(std::string_view kernel) {
  if (kernel.starts_with("kiln::fields::")) return Part::fields;
  if (kernel.starts_with("kiln::algorithms::serial::")) return Part::serial;
  if (kernel.starts_with("kiln::algorithms::grouped::")) return Part::grouped;
  return kernel.starts_with("kiln::algorithms::") ? Part::steps : Part::tensors;
}

// The algorithms are only given adjacent elements, and only a scan works in place.
Variant variant_of_algorithm(const Signature& kernel) {
  Variant variant = with_plain_views({}, kernel, false);
  if (kernel.name.find("::scan_parts<") == std::string::npos) return variant;
  variant.slots[0].unaliased = variant.slots[1].unaliased = false;
  return variant;
}

std::vector<Entry> choose_entries(const ModuleContents& module, std::string_view target,
                                  Part part) {
  std::vector<Entry> entries;
  for (const KernelInfo& kernel : module.kernels) {
    const Signature& signature = kernel.signature;
    if (part_of(signature.name) != part) continue;
    Variant variant{.listed = signature.name.starts_with("kiln::fields::each::")};
    if (part > Part::fields) variant = variant_of_algorithm(signature);
    entries.push_back({signature.name, variant});
    if (part != Part::tensors) continue;
    entries.push_back(
        {signature.name, with_plain_views({}, signature, has_narrow_variants(target))});
  }
  return entries;
}

void build(const std::string& path, const std::string& output, std::span<char*> targets) {
  ModuleContents module = translate_source(
      read_source(path), {.bounds_checks = false, .defines = {kOwnModuleDefinition}});
  log_warnings(module);
  std::vector<Image> images;
  for (const std::string target : targets) {
    const Part own = gpu_vendor_of(target) ? Part::grouped : Part::serial;
    for (const Part part : {Part::tensors, Part::fields, Part::steps, own}) {
      module.options.lanes = part == Part::serial ? 1 : 0;  // There is an item for each thread.
      images.push_back(
          load_compiler(path).generate(module, {target, {}}, choose_entries(module, target, part)));
    }
  }
  module.options.lanes = 0;
  module.images = std::move(images);
  module.dependencies.clear();
  platform::write_file_atomically(output, encode_module(module, path));
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: kiln-bootstrap SOURCE OUTPUT TARGET...\n", stderr);
    return 2;
  }
  try {
    kiln::build(argv[1], argv[2], {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-bootstrap: %s\n", error.what());
    return 1;
  }
}
