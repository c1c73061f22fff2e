#include <gtest/gtest.h>

#include <string>

#include "tests/layering/rules.hpp"

namespace kiln::layering {
namespace {

std::string report(const Sources& sources) {
  std::string lines;
  for (const std::string& violation : find_violations(sources)) lines += violation + "\n";
  return lines;
}

// What is wrong with one file in a small project.
std::string judge(const std::string& path, const std::string& text) {
  return report({{path, text},
                 {"platform/files.hpp", ""},
                 {"backends/cpu/pool.hpp", ""},
                 {"compiler/front_end.hpp", ""},
                 {"core/state.hpp", ""},
                 {"core/include/kiln/tensor.hpp", ""},
                 {"tests/helpers.hpp", ""}});
}

TEST(Layering, TheProjectKeepsItsRules) {
  const Sources sources = read_sources(KILN_SOURCE_DIR);
  ASSERT_TRUE(sources.contains("core/include/kiln/executor.hpp"));
  EXPECT_EQ(report(sources), "");
}

TEST(Layering, AFolderUsesOnlyThoseBeforeIt) {
  EXPECT_EQ(judge("memory/a.cpp", "#include \"platform/files.hpp\""), "");
  EXPECT_EQ(judge("tools/a.cpp", "#include <kiln/tensor.hpp>"), "");
  for (const std::string name :
       {"\"core/state.hpp\"", "\"../core/state.hpp\"", "<kiln/tensor.hpp>"}) {
    EXPECT_EQ(judge("memory/a.cpp", "\n#  include " + name),
              "memory/a.cpp:2: memory/ may not use core/\n");
  }
  EXPECT_EQ(judge("tools/a.cpp", "#include \"tests/helpers.hpp\""),
            "tools/a.cpp:1: tools/ may not use tests/\n");
}

TEST(Layering, CoreNamesNoBackEndOrCompilerHeader) {
  EXPECT_EQ(judge("core/a.cpp", "#include \"backends/cpu/pool.hpp\""),
            "core/a.cpp:1: core/ reaches backends/ through its interface alone\n");
  EXPECT_EQ(judge("core/a.cpp", "#include \"compiler/front_end.hpp\""),
            "core/a.cpp:1: core/ reaches compiler/ through its interface alone\n");
}

TEST(Layering, APublicHeaderIncludesNoPrivateOne) {
  EXPECT_EQ(judge("core/include/kiln/a.hpp", "#include \"core/state.hpp\""),
            "core/include/kiln/a.hpp:1: a public header includes a private one\n");
}

TEST(Layering, OnlyTheCompilerAndTestsSeeLlvm) {
  for (const std::string name : {"<llvm/IR/Module.h>", "\"clang/AST/Decl.h\"", "<lld/Driver.h>"}) {
    EXPECT_EQ(judge("compiler/a.cpp", "#include " + name), "");
    EXPECT_EQ(judge("tests/a.cpp", "#include " + name), "");
    EXPECT_EQ(judge("tools/a.cpp", "#include " + name),
              "tools/a.cpp:1: only compiler/ and tests/ may see LLVM\n");
  }
}

TEST(Layering, OnlyThePlatformReachesFilesLibrariesAndThreads) {
  for (const char* line : {"#include <fstream>", "#include <dlfcn.h>", "h = dlopen(name, 0);",
                           "f = std::fopen(a, b);", "fd = ::open(a, 0);", "std::thread t(f);",
                           "std::vector<std::jthread> pool;", "pthread_create(&t, 0, f, 0);"}) {
    EXPECT_EQ(judge("platform/a.cpp", line), "");
    EXPECT_NE(judge("backends/cpu/a.cpp", line), "") << line;
  }
  for (const char* line : {"// dlopen(name) is slow", "log(\"dlopen() failed\");",
                           "std::thread::id owner;", "Library::open(name);"}) {
    EXPECT_EQ(judge("core/a.cpp", line), "");
  }
}

}  // namespace
}  // namespace kiln::layering
