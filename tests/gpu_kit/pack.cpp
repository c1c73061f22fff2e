// Compiles each variant that the recorder kept for each of a kit's targets, through the cache.
#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <sstream>

#include "core/modules/cached_compiler.hpp"
#include "image/argument_layout.hpp"
#include "image/gpu_targets.hpp"
#include "tests/gpu_kit/store.hpp"

namespace kiln::kit {
namespace {

// Reads "gfx942+code-object-v5,sm_90".
std::vector<Target> parse_targets(const std::string& text) {
  std::vector<Target> targets;
  std::istringstream list(text);
  for (std::string item; std::getline(list, item, ',');) {
    std::istringstream parts(item);
    Target& target = targets.emplace_back();
    std::getline(parts, target.name, '+');
    for (std::string feature; std::getline(parts, feature, '+');)
      target.features.push_back(feature);
  }
  return targets;
}

void pack(const std::string& path, const std::vector<Target>& targets, const std::string& folder) {
  ModuleContents module = read_module(path);
  if (path.ends_with(kVariantSuffix)) {
    const Entry entry = module.images.at(0).entries.at(0);
    const KernelInfo& kernel = kernel_of(module, entry);
    ModuleContents packed{.options = module.options, .kernels = {kernel}};
    for (const Target& target : targets) {
      packed.images.push_back(
          cached_generate(module, "the kit", kernel, entry.variant, target, {}));
      if (!has_narrow_variants(target.name)) continue;
      Variant narrow = entry.variant;  // The CPU, which made the recording, asks for none.
      narrow.narrow = true;
      packed.images.push_back(cached_generate(module, "the kit", kernel, narrow, target, {}));
      narrow.aligned = lay_out_arguments(kernel.signature).gains_from_alignment();
      if (!narrow.aligned) continue;
      packed.images.push_back(cached_generate(module, "the kit", kernel, narrow, target, {}));
    }
    module = std::move(packed);
  }
  write_module(folder + "/" + path.substr(path.find_last_of('/') + 1), module);
}

}  // namespace
}  // namespace kiln::kit

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: kiln-kit-pack TARGET,... FOLDER RECORDED_FILE...\n", stderr);
    return 2;
  }
  try {
    for (int i = 3; i < argc; ++i) {
      kiln::kit::pack(argv[i], kiln::kit::parse_targets(argv[1]), argv[2]);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-kit-pack: %s\n", error.what());
    return 1;
  }
}
