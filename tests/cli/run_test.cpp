#include "tests/cli/command.hpp"

namespace kiln::test {
namespace {

using Running = Command;

const std::string kAxpy = " 'axpy<float>' --range 3 y=float32.npy x=float32.npy a=2 ";
const std::string kAxpyResult = "y = [3, 6, 300]\n";

TEST_F(Running, SavesAndPrintsResults) {
  EXPECT_EQ(output_of("kiln run sim.cpp" + kAxpy + "--device cpu --save y=out.npy --print y"),
            kAxpyResult);
  EXPECT_EQ(contents_of("out.npy"), "float32 [3, 6, 300]");
  EXPECT_EQ(contents_of("float32.npy"), "float32 [1, 2, 100]");
}

TEST_F(Running, LargeIntegersAreExact) {
  EXPECT_EQ(output_of("kiln run sim.cpp 'axpy<long>' --range 1 y=zeros x=int64.npy "
                      "a=-9007199254740993 --print y"),
            "y = [-9007199254740993]\n");
}

TEST_F(Running, TakesRangesWithOriginsAndArraysInAnyOrder) {
  for (const std::string file : {"grid_v3.npy", "grid_fortran.npy", "grid_big_endian.npy"}) {
    EXPECT_EQ(
        output_of("kiln run sim.cpp shift --range 2,1:3 --print out out=zeros by=-1 in=" + file),
        "out = [[0, 0, 1], [0, 3, 4]]\n");
  }
}

TEST_F(Running, TakesEmptyArraysAndPipes) {
  output_of(
      "cat empty.npy | kiln run sim.cpp 'axpy<float>' --range 0 y=/dev/stdin x=empty.npy "
      "a=1 --save y=/dev/stdout | cat >out.npy");
  EXPECT_EQ(read_text(folder_ / "out.npy"), read_text(folder_ / "empty.npy"));
}

TEST_F(Running, PrintsReductionsFromTheirIdentityOrAGivenStart) {
  EXPECT_EQ(output_of("kiln run sim.cpp tally --range -4:-1"),
            "total = -9\nleast = -4\nmost = -2\n");
  EXPECT_EQ(output_of("kiln run sim.cpp tally --range 3:5 total=100"),
            "total = 107\nleast = 3\nmost = 4\n");
}

TEST_F(Running, PrintsAndSavesAReturnedValue) {
  EXPECT_EQ(output_of("kiln run sim.cpp twice x=rank0.npy --save return=out.npy"),
            "given 2.5\nreturn = 5\n");
  EXPECT_EQ(contents_of("out.npy"), "float32 5");
  EXPECT_EQ(output_of("kiln run sim.cpp twice x=-1"), "given -1\nreturn = -2\n");
}

TEST_F(Running, TakesPackMembersVecsAndStructs) {
  EXPECT_EQ(output_of("kiln run sim.cpp pull --range 2 state.particles=raw.npy second=true "
                      "'state.forces[0]=zeros:0' 'state.forces[1]=zeros' 'state.gravity=[2, -4]' "
                      "--print 'state.forces[1]' --save state.particles=out.npy"),
            "state.forces[1] = [[3, -6], [5, -10]]\n");
  EXPECT_EQ(contents_of("out.npy"), "struct of 8 bytes [0000c03f08000000, 0000204009000000]");
}

TEST_F(Running, TakesLlvmIrDirectlyOrBuilt) {
  folder_.write("next.ll", R"(define i32 @next(i32 %x) "kiln-kernel"="int32 x -> int32" {
  %y = add i32 %x, 1
  ret i32 %y
})");
  EXPECT_EQ(output_of("kiln run next.ll next x=4"), "return = 5\n");
  EXPECT_EQ(output_of("kiln build next.ll -o a.kiln && kiln run a.kiln next x=4"), "return = 5\n");
}

TEST_F(Running, ProfilesAndTraces) {
  EXPECT_THAT(output_of("kiln run sim.cpp" + kAxpy + "--profile --trace trace.json"),
              AllOf(HasSubstr("axpy<float>"), HasSubstr("float32[3]")));
  EXPECT_THAT(read_text(folder_ / "trace.json"),
              AllOf(HasSubstr("traceEvents"), HasSubstr("axpy<float>")));
}

TEST_F(Running, TakesSourceWithABomAndCrlfUnderAnyPath) {
  folder_.write("mes données/é.hpp", "\xef\xbb\xbf#define SUM 1 + \\\r\n 2\r\n");
  folder_.write("mes données/ma sim.cpp",
                "\xef\xbb\xbf#include <kiln/kernel.hpp>\r\n#include \"é.hpp\"\r\n"
                "KILN_KERNEL int sum(int n) {\r\n  KILN_ASSERT(n > 0, \"no\");\r\n"
                "  return SUM;\r\n}");
  EXPECT_EQ(output_of("kiln run 'mes données/ma sim.cpp' sum n=1 --save 'return=à b=c.npy'"),
            "return = 3\n");
  EXPECT_EQ(contents_of("à b=c.npy"), "int32 3");
  EXPECT_THAT(failure_of("kiln run 'mes données/ma sim.cpp' sum n=0"),
              HasSubstr("mes données/ma sim.cpp:4"));
}

TEST_F(Running, AFailedRunChangesNoFile) {
  folder_.write("old.npy", "old");
  fs::create_directory(folder_ / "folder");
  output_of("kiln build sim.cpp -o sim.kiln");
  const std::set<std::string> before = folder_.names();
  const std::string run = "kiln run sim.kiln 'axpy<float>' x=float32.npy a=2 --save x=old.npy ";
  for (const auto& [line, reason] : std::vector<std::pair<std::string, std::string>>{
           {run + "--range 4 y=zeros --save y=new.npy", "index 3 is outside axis 0 of 'x' (3)"},
           {run + "--range 3 y=zeros --save y=absent/new.npy", "cannot write 'absent/new.npy'"},
           {run + "--range 3 y=zeros --save y=folder", "Is a directory"},
           {run + "--range 3 y=zeros --save y=./old.npy", "named for two outputs"},
           {run + "--range 3 y=zeros --save y=./sim.kiln", "'./sim.kiln' is an input"},
           {run + "--range 3 y=zeros --trace sim.kiln", "'sim.kiln' is an input"},
           {run + "--range 3 y=zeros --trace float32.npy", "'float32.npy' is an input"},
           {run + "--range 3 y=zeros --save a=new.npy", "'a' is not a view or a reduction"},
           {run + "--range 3 y=zeros --save y=/dev/full", "No space left"},
           {run + "--range 3 y=zeros --print y >/dev/full", "No space left"},
           {"ulimit -f 1000; " + run + "--range 3 y=zeros:1000000 --save y=new.npy",
            "cannot write 'new.npy': File too large"}}) {
    EXPECT_THAT(failure_of(line), HasSubstr(reason));
    EXPECT_EQ(read_text(folder_ / "old.npy"), "old") << line;
    EXPECT_EQ(folder_.names(), before) << line;
  }
}

TEST_F(Running, SavingKeepsLinksAndPermissionsAndMayReplaceAnInput) {
  fs::create_symlink("float32.npy", folder_ / "link.npy");
  fs::permissions(folder_ / "float32.npy", fs::perms{0640});
  const std::size_t count = folder_.names().size();
  output_of("kiln run sim.cpp" + kAxpy + "--save y=link.npy --save x=bool.npy");
  EXPECT_TRUE(fs::is_symlink(folder_ / "link.npy"));
  EXPECT_EQ(contents_of("float32.npy"), "float32 [3, 6, 300]");
  EXPECT_EQ(fs::status(folder_ / "float32.npy").permissions(), fs::perms{0640});
  EXPECT_THAT(folder_.names(), SizeIs(count));
}

TEST_F(Running, AnOutputToStdoutAddsToTheLogThatStdoutIs) {
  folder_.write("log", "earlier\n");
  output_of("{ kiln run sim.cpp" + kAxpy + "--print y --trace /dev/stdout; echo later; } >>log");
  EXPECT_THAT(read_text(folder_ / "log"), AllOf(testing::StartsWith("earlier\ny = [3, 6, 300]\n{"),
                                                testing::EndsWith("]}\nlater\n")));
}

TEST_F(Running, MistakesAreNamed) {
  const std::string axpy = "sim.cpp 'axpy<float>' --range 3 y=zeros ";
  for (const auto& [line, reason] : std::vector<std::pair<std::string, std::string>>{
           {"absent.cpp k", "cannot read 'absent.cpp': No such file"},
           {". k", "Is a directory"},
           {"float32.npy k", "'float32.npy' is not C++ or LLVM IR"},
           {"sim.cpp axpy", "has no kernel 'axpy'; it has axpy<"},
           {"sim.cpp tally --device abacus", "abacus"},
           {"sim.cpp tally", "needs --range"},
           {"sim.cpp tally --range 2,2", "--range 2,2: tally takes an Index<1>"},
           {"sim.cpp tally --range 1e3", "'1e3' is not a number that int64 can hold"},
           {"sim.cpp tally --range 1 most=2147483648", "argument 'most': '2147483648' is not"},
           {axpy, "give NAME=VALUE for x, a of axpy<float>("},
           {axpy + "b=1", "has no parameter 'b'; it has y, x, a"},
           {axpy + "y=zeros", "'y' is given twice"},
           {axpy + "x.npy", "'x.npy' is not of the form NAME=VALUE"},
           {axpy + "x=zeros a=1,5", "float32 takes 1 value, and '1,5' has 2"},
           {axpy + "x=zeros a=1e39", "that float32 can hold"},
           {axpy + "a=1 x=zeros:2,2", "takes 1 extent after 'zeros:'"},
           {axpy + "a=1 x=float64.npy", "holds float64[3], and View<const float32> takes float32["},
           {axpy + "a=1 x=grid_v1.npy", "holds float32[2, 3]"},
           {axpy + "a=1 x=complex.npy", "argument 'x': cannot read 'complex.npy'"}}) {
    EXPECT_THAT(failure_of("kiln run " + line), HasSubstr(reason));
  }
}

TEST_F(Running, TheCacheWatchesHeadersWhereTheyAreAndNotThroughALinkInPwd) {
  folder_.write(
      "one/k.cpp",
      "#include <kiln/kernel.hpp>\n#include \"v.hpp\"\nKILN_KERNEL int k() { return V; }");
  folder_.write("one/v.hpp", "#define V 1\n");
  folder_.write("two/v.hpp", "#define V 1\n");
  const std::string run = " && KILN_CACHE_DIR=../cache kiln run k.cpp k";
  EXPECT_EQ(output_of("ln -s one current && cd current" + run), "return = 1\n");
  folder_.write("one/v.hpp", "#define V 2\n");
  EXPECT_EQ(output_of("ln -sfn two current && cd one" + run), "return = 2\n");
}

TEST_F(Running, CompilesInAWorkingFolderThatWasDeleted) {
  EXPECT_EQ(output_of("mkdir gone && cd gone && rmdir ../gone && KILN_CACHE=off kiln run '" +
                      folder_ / "sim.cpp" + "' twice x=2"),
            "given 2\nreturn = 4\n");
}

TEST_F(Running, SixteenProcessesShareAColdCacheAndAWarmStartLoadsNoCompiler) {
  const std::string run = "KILN_CACHE_DIR=cache kiln run sim.cpp" + kAxpy + "--print y";
  std::string all;
  std::string expected;
  for (int process = 0; process < 16; ++process) {
    all += run + " & ";
    expected += kAxpyResult;
  }
  EXPECT_EQ(output_of(all + "wait"), expected);
  EXPECT_THAT(folder_.names("cache"), SizeIs(2));

  const Outcome warm = shell("LD_DEBUG=files KILN_LOG=debug " + run);
  EXPECT_EQ(warm.out, kAxpyResult);
  EXPECT_THAT(warm.err, AllOf(HasSubstr("libkiln.so"), HasSubstr("cache hit for sim.cpp"),
                              Not(HasSubstr("libkiln_compiler")), Not(HasSubstr("libLLVM"))));
}

TEST_F(Running, AModuleFileNeedsNoCompilerAndSourceSaysThatItDoes) {
  output_of("kiln build sim.cpp -o sim.kiln");
  const std::string bare = "KILN_CACHE=off KILN_COMPILER_LIBRARY=./absent.so kiln run ";
  EXPECT_EQ(output_of(bare + "sim.kiln" + kAxpy + "--print y"), kAxpyResult);
  EXPECT_THAT(failure_of(bare + "sim.cpp" + kAxpy),
              AllOf(HasSubstr("'sim.cpp' needs Kiln's compiler"), HasSubstr("absent.so")));
  EXPECT_THAT(failure_of("KILN_CACHE=off KILN_COMPILER_LIBRARY=libm.so.6 kiln run sim.cpp" + kAxpy),
              HasSubstr("'libm.so.6' is not Kiln's compiler"));
  EXPECT_THAT(
      failure_of("KILN_CACHE=off KILN_COMPILER_LIBRARY='" KILN_OTHER_COMPILER "' kiln run sim.cpp" +
                 kAxpy),
      HasSubstr("belongs to another build of Kiln"));
  EXPECT_THAT(failure_of("kiln run sim.kiln --fast-math" + kAxpy), HasSubstr("already compiled"));
}

}  // namespace
}  // namespace kiln::test
