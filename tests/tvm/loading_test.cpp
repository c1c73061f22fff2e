// Files that cannot be loaded.
#include <dlfcn.h>
#include <elf.h>

#include "tests/core/remote_like_device.hpp"
#include "tests/modules/support.hpp"
#include "tests/tvm/support.hpp"

namespace kiln::test {
namespace {

TEST(Loading, SaysWhatAFileNeeds) {
  const Executor exec("cpu");
  EXPECT_ERROR(unsupported, exec.load(tvm_file("legacy_needs_more.so")), "legacy_needs_more.so",
               "TVMArrayAlloc");
  EXPECT_ERROR(unsupported, exec.load(tvm_file("legacy_hybrid.so")), "TVM 0.21");
  register_remote_like_backend();
  EXPECT_ERROR(unsupported, Executor("remote_like").load(tvm_file("current.so")), "runs on the CPU",
               "remote_like");
}

TEST(Loading, RefusesOtherElfFiles) {
  const Executor exec("cpu");
  Dl_info math{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "fegetround"), &math), 0);
  EXPECT_ERROR(invalid_file, exec.load(math.dli_fname), "not one that TVM compiled");

  const auto changed = [](std::size_t offset, char value) {
    std::string file = read_text(tvm_file("current.so"));
    file.at(offset) = value;
    return file;
  };
  EXPECT_ERROR(invalid_file,
               exec.load(bytes_of(changed(offsetof(Elf64_Ehdr, e_machine), EM_ARM)), "a.so"),
               "not for x86-64");
  EXPECT_ERROR(invalid_file,
               exec.load(bytes_of(changed(offsetof(Elf64_Ehdr, e_type), ET_REL)), "a.o"),
               "export_library");
}

TEST(Loading, ATruncatedLibraryIsNeverMapped) {
  const Executor exec("cpu");
  const std::string file = read_text(tvm_file("current.so"));
  for (std::size_t size = SELFMAG; size < file.size(); size += 53) {
    EXPECT_ERROR(invalid_file, exec.load(bytes_of(file).first(size), "cut.so"), "'cut.so'",
                 "truncated");
  }
}

TEST(Loading, ExportsNoneOfTvmsNames) {
  const Module library = Executor("cpu").load(tvm_file("current.so"));
  for (const char* name :
       {"TVMFFIErrorSetRaisedFromCStrParts", "TVMAPISetLastError", "__tvm_ffi_add"}) {
    EXPECT_EQ(dlsym(RTLD_DEFAULT, name), nullptr) << name;
  }
}

}  // namespace
}  // namespace kiln::test
