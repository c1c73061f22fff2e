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

// Those of fields have an image of their own, which a program without fields never loads.
std::vector<Entry> choose_entries(const ModuleContents& module, std::string_view target,
                                  bool of_fields) {
  std::vector<Entry> entries;
  for (const KernelInfo& kernel : module.kernels) {
    const Signature& signature = kernel.signature;
    if (signature.name.starts_with("kiln::fields::") != of_fields) continue;
    entries.push_back(
        {signature.name, {.listed = signature.name.starts_with("kiln::fields::each::")}});
    if (!of_fields)
      entries.push_back(
          {signature.name, with_plain_views({}, signature, has_narrow_variants(target))});
  }
  return entries;
}

void build(const std::string& path, const std::string& output, std::span<char*> targets) {
  ModuleContents module = translate_source(read_source(path), {.bounds_checks = false});
  log_warnings(module);
  std::vector<Image> images;
  for (const std::string target : targets) {
    for (const bool of_fields : {false, true}) {
      images.push_back(load_compiler(path).generate(module, {target, {}},
                                                    choose_entries(module, target, of_fields)));
    }
  }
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
