// Takes the compiler library's place while a kit's programs run once. It passes each request on to
// the library in KILN_KIT_COMPILER, and keeps it in the folder KILN_KIT_RECORDING.
#include <cstdlib>
#include <kiln/export.hpp>

#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "tests/gpu_kit/store.hpp"

namespace kiln::kit {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) fail(ErrorCode::invalid_argument, "{} is not set", name);
  return value;
}

const Compiler* open_compiler(const char* build_id) {
  platform::Library library = platform::Library::open(setting("KILN_KIT_COMPILER"));
  library.keep_loaded();
  const auto entry = reinterpret_cast<CompilerEntry>(library.find(kCompilerEntrySymbol));
  return entry == nullptr ? nullptr : entry(build_id);
}

class Recorder final : public Compiler {
 public:
  explicit Recorder(const Compiler* compiler) : compiler_(compiler) {}

  // Each result is made once, however many processes ask for it.
  ModuleContents translate(const Source& source, const CompileOptions& options) const override {
    const std::string path = folder_ + source_file_name(source, options);
    if (platform::file_status(path)) return read_module(path);
    ModuleContents module = compiler_->translate(source, options);
    module.dependencies.clear();  // Paths of this machine.
    write_module(path, module);
    return module;
  }

  Image generate(const ModuleContents& module, const Target& target,
                 std::vector<Entry> entries) const override {
    if (entries.size() != 1) fail(ErrorCode::unsupported, "a kit cannot build module files");
    const std::string path = folder_ + variant_file_name(module, entries[0]);
    if (platform::file_status(path)) {
      Image known = read_module(path).images.at(0);
      if (known.target == target) return known;
    }
    ModuleContents request = module;
    request.images = {compiler_->generate(module, target, std::move(entries))};
    write_module(path, request);
    return request.images[0];
  }

 private:
  const Compiler* compiler_;
  std::string folder_ = setting("KILN_KIT_RECORDING") + "/";
};

}  // namespace
}  // namespace kiln::kit

extern "C" KILN_API const kiln::Compiler* kiln_compiler_for_build(const char* build_id) {
  const kiln::Compiler* compiler = kiln::kit::open_compiler(build_id);
  static const kiln::kit::Recorder recorder(compiler);
  return compiler == nullptr ? nullptr : &recorder;
}
