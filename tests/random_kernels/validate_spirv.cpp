// kiln-validate-spirv FOLDER LEAST: runs spirv-val on every shader in a kernel cache, which must
// hold at least that many.
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <string>

#include "benchmarks/process.hpp"
#include "image/module_file.hpp"
#include "image/vulkan_image.hpp"
#include "platform/files.hpp"

namespace kiln::random_kernels {
namespace {

class Validator {
 public:
  void check_file(const std::string& path) {
    const std::vector<std::byte> bytes = platform::read_file(path, kMaxModuleBytes);
    for (const Image& image : decode_module(bytes, path).images) {
      if (image.target.name != device_abi::kVulkanTarget) continue;
      const VulkanCode code = decode_vulkan_code(image);
      for (std::size_t entry = 0; entry < code.size(); ++entry) {
        for (const VulkanBuild& build : code[entry]) {
          check(build.kernel.spirv, image.entries[entry].kernel);
          if (!build.finish.spirv.empty()) check(build.finish.spirv, image.entries[entry].kernel);
        }
      }
    }
  }

  int shaders = 0;
  int invalid = 0;

 private:
  void check(const std::vector<std::uint32_t>& spirv, const std::string& kernel) {
    const std::string path = folder_.path() + "/shader.spv";
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(spirv.data()), 4 * std::ssize(spirv));
    const bench::Finished finished =
        bench::run_process({"spirv-val", "--target-env", "vulkan1.2", path});
    ++shaders;
    if (finished.succeeded) return;
    ++invalid;
    std::printf("%s: spirv-val %s\n%s", kernel.c_str(), finished.ending.c_str(),
                finished.output.c_str());
  }

  bench::TemporaryFolder folder_;
};

}  // namespace
}  // namespace kiln::random_kernels

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: kiln-validate-spirv FOLDER LEAST\n", stderr);
    return 2;
  }
  kiln::random_kernels::Validator validator;
  for (const auto& file : std::filesystem::directory_iterator(argv[1])) {
    validator.check_file(file.path());
  }
  std::printf("%d of %d shaders pass spirv-val.\n", validator.shaders - validator.invalid,
              validator.shaders);
  return validator.invalid == 0 && validator.shaders >= std::stoi(argv[2]) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-validate-spirv: %s\n", error.what());
  return 1;
}
