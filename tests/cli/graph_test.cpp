#include <kiln/kiln.hpp>

#include "tests/cli/command.hpp"
#include "tests/graph/graph_text.hpp"

namespace kiln::test {
namespace {

class RunningGraphs : public Command {
 protected:
  RunningGraphs() {
    GraphText text;
    const int data = text.input("data", "[3]");
    const int sum = text.call("add", {data, text.input("w", "[3]")}, {{"[3]"}});
    folder_.write("graph.json", text.json({sum}));
    folder_.write("mixed.json",
                  text.json({sum, text.call("axpy<float>", {sum}, {{"[3]"}}, R"("a": 2)")}));
    const std::vector<std::byte> blob =
        save_params({{"w", Executor("cpu").upload(std::vector{10.0F, 20.0F, 30.0F})}});
    folder_.write("params.bin", {reinterpret_cast<const char*>(blob.data()), blob.size()});
    fs::copy_file(KILN_TVM_LIBRARY, folder_ / "lib.so");
  }
};

const std::string kRun = "kiln run graph.json --library lib.so --params params.bin ";

TEST_F(RunningGraphs, SavesOrPrintsTheOutputs) {
  EXPECT_EQ(output_of(kRun + "data=float32.npy --save 0=out.npy"), "");
  EXPECT_EQ(contents_of("out.npy"), "float32 [11, 22, 130]");
  EXPECT_EQ(output_of(kRun + "0=float32.npy w=zeros --print add2"), "add2 = [1, 2, 100]\n");
}

TEST_F(RunningGraphs, TakesOperatorsFromSeveralFiles) {
  EXPECT_EQ(output_of("kiln run mixed.json --library lib.so --library sim.cpp --fast-math "
                      "data=float32.npy w=zeros"),
            "0 = [1, 2, 100]\n1 = [2, 4, 200]\n");
}

TEST_F(RunningGraphs, ErrorsNameTheirCauseAndWriteNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {kRun, "never set: data"},
      {kRun + "data=int64.npy", "input 'data' is float32[3], but was given int64"},
      {kRun + "x=float32.npy", "no input 'x'; it has data, w"},
      {kRun + "data=zeros 0=zeros", "given twice"},
      {kRun + "data=zeros --print 1", "no output 1"},
      {kRun + "data=zeros --range 3", "no --range"},
      {kRun + "data=zeros --max-bytes 30", "node 2 ('add2')"},
      {kRun + "data=zeros --save 0=params.bin", "params.bin"},
      {kRun + "data=zeros --params graph.json", "'graph.json': cannot read the parameters"},
      {"kiln run graph.json", "needs a --library"},
      {"kiln run graph.json --library sim.cpp", "node 2 ('add2'): 'sim.cpp' has no function 'add'"},
      {"kiln run params.bin --library lib.so", "'params.bin': cannot read the graph"},
      {"kiln run lib.so add", "has no kernels"},
  };
  for (const auto& [line, reason] : cases)
    EXPECT_THAT(failure_of(line + " --save 0=out.npy"), HasSubstr(reason)) << line;
  EXPECT_FALSE(fs::exists(folder_ / "out.npy"));
}

}  // namespace
}  // namespace kiln::test
