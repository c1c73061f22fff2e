#include "tests/gpu_targets/vendor_tools.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "image/gpu_abi.hpp"
#include "tests/gpu_targets/support.hpp"

#ifdef KILN_COMGR
#include <amd_comgr.h>
#endif

namespace kiln::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;

[[maybe_unused]] std::vector<std::string> kernels_of(const Image& image) {
  std::vector<std::string> symbols;
  for (const Entry& entry : image.entries) {
    symbols.push_back(entry.symbol);
    if (entry.partial_bytes != 0)
      symbols.push_back(entry.symbol + device_abi::kGpuFinishSuffix.data());
  }
  return symbols;
}

#ifdef KILN_PTXAS

std::string missing_ptxas() { return ""; }

AssertionResult ptxas_accepts(const Image& image, const std::string& chip) {
  const Workshop shop;
  shop.write("image.ptx", bytes_of(image));
  const std::string said = shop.run("'" KILN_PTXAS "' -v --warning-as-error -arch=" + chip +
                                    " image.ptx -o image.cubin || true");
  std::vector<std::string> expected;
  for (const std::string& symbol : kernels_of(image)) {
    expected.push_back("Compiling entry function '" + symbol + "'");
  }
  if (shop.read("image.cubin").empty()) return AssertionFailure() << said;
  return holds(said, expected);
}

#else

std::string missing_ptxas() { return "the CUDA Toolkit's ptxas is not installed"; }
AssertionResult ptxas_accepts(const Image& /*image*/, const std::string& /*chip*/) {
  return AssertionFailure() << missing_ptxas();
}

#endif
#ifdef KILN_COMGR

void* comgr_symbol(const char* name) {
  const char* chosen = std::getenv("KILN_TEST_COMGR");
  // It brings an LLVM of its own.
  static void* const library =
      dlopen(chosen != nullptr ? chosen : KILN_COMGR, RTLD_NOW | RTLD_LOCAL);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return symbol;
}

#define COMGR(name) reinterpret_cast<decltype(&amd_comgr_##name)>(comgr_symbol("amd_comgr_" #name))

std::string missing_comgr(const std::string& chip) {
  std::size_t count = 0;
  COMGR(get_isa_count)(&count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = "";
    COMGR(get_isa_name)(i, &name);
    if (std::string_view(name).ends_with("-" + chip)) return "";
  }
  return "this comgr is older than " + chip + "; `ci/full gpu-images` has one that is not";
}

AssertionResult check_code_object(amd_comgr_data_t data, const Image& image) {
  constexpr amd_comgr_status_t kOk = AMD_COMGR_STATUS_SUCCESS;
  std::string isa(256, '\0');
  std::size_t size = 0;
  if (COMGR(get_data_isa_name)(data, &size, nullptr) != kOk ||
      COMGR(get_data_isa_name)(data, &size, isa.data()) != kOk ||
      isa.substr(0, size - 1) != "amdgcn-amd-amdhsa--" + image.target.name) {
    return AssertionFailure() << "comgr takes it for '" << isa.substr(0, isa.find('\0')) << "'";
  }
  for (const std::string& kernel : kernels_of(image)) {
    amd_comgr_symbol_t symbol{};
    if (COMGR(symbol_lookup)(data, (kernel + ".kd").c_str(), &symbol) != kOk) {
      return AssertionFailure() << kernel << " has no descriptor";
    }
  }
  amd_comgr_metadata_node_t root{};
  amd_comgr_metadata_node_t kernels{};
  if (COMGR(get_data_metadata)(data, &root) != kOk ||
      COMGR(metadata_lookup)(root, "amdhsa.kernels", &kernels) != kOk ||
      COMGR(get_metadata_list_size)(kernels, &size) != kOk || size != kernels_of(image).size()) {
    return AssertionFailure() << "its metadata does not list its kernels";
  }
  COMGR(destroy_metadata)(kernels);
  COMGR(destroy_metadata)(root);
  return testing::AssertionSuccess();
}

AssertionResult comgr_accepts(const Image& image) {
  amd_comgr_data_t data{};
  COMGR(create_data)(AMD_COMGR_DATA_KIND_EXECUTABLE, &data);
  COMGR(set_data)(data, image.code.size(), bytes_of(image).data());
  const AssertionResult result = check_code_object(data, image);
  COMGR(release_data)(data);
  return result;
}

#else

std::string missing_comgr(const std::string& /*chip*/) { return "AMD's comgr is not installed"; }
AssertionResult comgr_accepts(const Image& /*image*/) {
  return AssertionFailure() << missing_comgr("");
}

#endif

}  // namespace

std::string missing_tool_for(const std::string& target) {
  return target.starts_with("sm_") ? missing_ptxas() : missing_comgr(target);
}

AssertionResult vendor_accepts(const Image& image, const std::string& chip) {
  if (!is_nvidia(image)) return comgr_accepts(image);
  return ptxas_accepts(image, chip.empty() ? image.target.name : chip);
}

}  // namespace kiln::test
