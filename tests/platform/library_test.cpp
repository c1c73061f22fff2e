#include "platform/library.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <kiln/error.hpp>
#include <kiln/log.hpp>
#include <vector>

#include "platform/hash.hpp"
#include "tests/platform/scratch_folder.hpp"

namespace kiln::platform {
namespace {

namespace fs = std::filesystem;

std::string contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Library load_fixture(bool debuggable = false) {
  const std::string elf = contents(FIXTURE);
  return Library::from_bytes(std::as_bytes(std::span(elf)), debuggable);
}

int call(const Library& library) {
  return reinterpret_cast<int (*)()>(library.find("count_calls"))();
}

std::string name_known_to_loader(const Library& library) {
  Dl_info found{};
  dladdr(library.find("count_calls"), &found);
  return found.dli_fname;
}

std::ptrdiff_t entries_in(const std::string& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(Library, NeverLeavesADebuggerAPathThatAnotherFileCanTake) {
  const Library library = load_fixture();
  const std::ifstream takes_the_descriptor(FIXTURE);
  Dl_info found{};
  ASSERT_NE(dladdr(library.find("count_calls"), &found), 0);
  EXPECT_FALSE(fs::exists(found.dli_fname)) << found.dli_fname;
}

TEST(Library, OpensAFileAndKeepsItsSymbolsPrivate) {
  const Library library = Library::open(FIXTURE);
  EXPECT_EQ(call(library), 1);
  EXPECT_EQ(library.find("absent"), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "count_calls"), nullptr);
}

TEST(Library, NamesAMissingFile) {
  try {
    Library::open("libkiln-absent.so");
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::not_found);
    EXPECT_TRUE(std::string(error.what()).starts_with("libkiln-absent.so: ")) << error.what();
  }
}

TEST(Library, FindsThePathOfAnAddressAfterTheProgramChangesFolder) {
  const fs::path before = fs::current_path();
  fs::current_path(fs::path(FIXTURE).parent_path());
  const Library library = Library::open("./" + fs::path(FIXTURE).filename().string());
  fs::current_path("/");
  EXPECT_EQ(library_path_of(library.find("count_calls")), fs::canonical(FIXTURE));
  fs::current_path(before);
  EXPECT_EQ(library_path_of(nullptr), "");
}

TEST(Library, EachLoadFromBytesIsANewLibraryAndHoldsNoDescriptor) {
  const std::ptrdiff_t descriptors = entries_in("/proc/self/fd");
  std::vector<Library> libraries;
  for (int round = 0; round < 50; ++round) {
    libraries.push_back(load_fixture());
    ASSERT_EQ(call(libraries.back()), 1);
  }
  EXPECT_EQ(entries_in("/proc/self/fd"), descriptors);
}

TEST(Library, ADebuggerCanReadADebuggableImageUntilItIsUnloaded) {
  std::string name;
  {
    const Library library = load_fixture(true);
    name = name_known_to_loader(library);
    EXPECT_FALSE(name.starts_with("/proc/self"));
    EXPECT_EQ(contents(name), contents(FIXTURE));
  }
  EXPECT_FALSE(fs::exists(name));
}

TEST(Library, RefusesBytesThatAreNoLibrary) {
  const std::vector<std::byte> junk(4096, std::byte{7});
  try {
    Library::from_bytes(junk);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_file) << error.what();
  }
}

TEST(Library, KeepsImagesByDigestWhenAsked) {
  const ScratchFolder scratch;
  const std::string folder = scratch.path() + "/images";
  setenv("KILN_IMAGE_DIR", folder.c_str(), 1);
  const std::string name = name_known_to_loader(load_fixture());
  EXPECT_EQ(name_known_to_loader(load_fixture()), name);
  unsetenv("KILN_IMAGE_DIR");
  EXPECT_EQ(name, folder + "/kiln-" + digest(contents(FIXTURE)) + ".so");
  EXPECT_EQ(contents(name), contents(FIXTURE));
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(Library, AnUnusableImageFolderCostsOnlyAWarning) {
  std::string warning;
  const Logger before = set_logger([&](LogLevel, std::string_view text) { warning = text; });
  setenv("KILN_IMAGE_DIR", FIXTURE "/images", 1);
  EXPECT_EQ(call(load_fixture()), 1);
  unsetenv("KILN_IMAGE_DIR");
  set_logger(before);
  EXPECT_TRUE(warning.starts_with("ignoring KILN_IMAGE_DIR")) << warning;
}

// Does to this process what some sandboxes do.
bool forbid_memory_files() {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

void expect_temporary_files_in(const std::string& folder) {
  ASSERT_TRUE(forbid_memory_files());
  setenv("TMPDIR", folder.c_str(), 1);
  const Library plain = load_fixture();
  EXPECT_EQ(call(plain), 1);
  EXPECT_TRUE(name_known_to_loader(plain).starts_with(folder));
  EXPECT_EQ(entries_in(folder), 0);
  const Library debuggable = load_fixture(true);
  EXPECT_EQ(contents(name_known_to_loader(debuggable)), contents(FIXTURE));
}

TEST(Library, FallsBackToATemporaryFileAndRemovesIt) {
  const ScratchFolder scratch;
  EXPECT_EXIT(
      {
        expect_temporary_files_in(scratch.path());
        _exit(HasFailure() ? 1 : 0);
      },
      testing::ExitedWithCode(0), "");
  EXPECT_EQ(entries_in(scratch.path()), 0);
}

}  // namespace
}  // namespace kiln::platform
