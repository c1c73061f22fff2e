#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <functional>
#include <sstream>

#include "benchmarks/harness.hpp"
#include "benchmarks/process.hpp"
#include "benchmarks/report.hpp"
#include "benchmarks/workloads.hpp"
#include "tests/bench/faulty_device.hpp"

namespace kiln::bench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Bench : public testing::Test {
 protected:
  static void SetUpTestSuite() { register_backend("faulty", std::make_shared<FaultyBackend>()); }

  // Runs the harness, and returns its exit status.
  int bench(const Words& arguments) {
    std::ostringstream out;
    std::ostringstream log;
    const Status status = run(arguments, out, log);
    out_ = out.str();
    log_ = log.str();
    return static_cast<int>(status);
  }

  Results printed() const {
    Results results;
    std::istringstream lines(out_);
    for (std::string line; std::getline(lines, line);)
      results.push_back(parse_result(line).value());
    return results;
  }

  std::string write(const std::string& name, const std::string& text) const {
    std::string path = folder_.path() + "/" + name;
    std::ofstream(path) << text;
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  // Runs triad against its own earlier results, once `doctor` has changed them.
  int against_doctored(const std::function<void(Result&)>& doctor, Words arguments = {}) {
    EXPECT_EQ(bench({"--device=cpu", "--quick", "--json", "triad"}), 0) << log_;
    std::string lines;
    for (Result result : printed()) {
      result.seconds = 1e6;
      doctor(result);
      lines += to_json(result) + "\r\n";
    }
    if (arguments.empty()) arguments = {"--device=cpu"};
    arguments.insert(arguments.end(), {"--quick", "triad", "--baseline", write("old.json", lines)});
    return bench(arguments);
  }

  // Runs launch beside a script that stands in for GCC's OpenMP.
  int beside_script(const std::string& body, Words arguments = {}) {
    write("openmp-gcc", "#!/bin/sh\n" + body + "\n");
    arguments.insert(arguments.end(), {"--device=cpu", "--compare", "--settings=peer", "--peer-dir",
                                       folder_.path(), "launch"});
    return bench(arguments);
  }

  TemporaryFolder folder_;
  std::string out_;
  std::string log_;
};

TEST_F(Bench, EveryWorkloadIsRightUnderBothSettings) {
  ASSERT_EQ(bench({"--quick", "--json", "core", "extra"}), 0) << log_;
  const Results results = printed();
  EXPECT_EQ(results.size(), 2 * (workloads().size() + extra_workloads().size()));
  for (const Result& result : results) {
    EXPECT_NEAR(result.check / find_workload(result.workload).expected(true), 1, 1e-4);
    EXPECT_EQ(result.conditions, Conditions::of(Executor().info(), true));
  }
}

TEST_F(Bench, HostReferencesAgreeWithOpenMpWhereTheyAreCheapAtFullSize) {
  for (const char* name : {"dot", "lognormal", "launch"}) {
    const Workload& workload = find_workload(name);
    EXPECT_TRUE(workload.accepts(workload.reference(workload.full), false)) << name;
    EXPECT_FALSE(workload.accepts(workload.expected(false) * 1.0002, false)) << name;
    EXPECT_FALSE(workload.accepts(std::nan(""), false)) << name;
  }
}

TEST_F(Bench, ADeviceThatComputesNothingGetsEveryWorkloadWrong) {
  EXPECT_EQ(bench({"--device=faulty:idle", "--quick", "--settings=peer", "core", "extra"}), 3)
      << log_;
  EXPECT_THAT(out_, HasSubstr("WRONG"));
  for (const auto group : {workloads(), extra_workloads()}) {
    for (const Workload& workload : group) {
      EXPECT_THAT(log_, HasSubstr(fmt::format("kiln got {} wrong", workload.name)));
    }
  }
}

TEST_F(Bench, AnAbsentOrLostDeviceHasItsOwnStatus) {
  EXPECT_EQ(bench({"--device=abacus", "--quick"}), 5);
  EXPECT_THAT(log_, HasSubstr("abacus"));
  EXPECT_EQ(bench({"--device=faulty:lost", "--quick", "triad"}), 5);
  EXPECT_THAT(log_, HasSubstr("fell off the bus"));
}

TEST_F(Bench, BadUsageHasItsOwnStatus) {
  for (const Words& arguments : std::vector<Words>{{"tetrad"},
                                                   {"--fast"},
                                                   {"--rounds=0"},
                                                   {"--settings=best"},
                                                   {"--tolerance=0.1"},
                                                   {"--baseline=a", "--tolerance=nan"},
                                                   {"--compare", "--quick"},
                                                   {"--compare", "--peers=fortran"}}) {
    EXPECT_EQ(bench(arguments), 2) << arguments.back();
    EXPECT_THAT(log_, HasSubstr("kiln-bench: "));
  }
  EXPECT_EQ(bench({"--help"}), 0);
  EXPECT_THAT(out_, HasSubstr("4 a slowdown"));
}

TEST_F(Bench, ASlowdownPastTheToleranceHasItsOwnStatus) {
  const auto far_faster = [](Result& result) { result.seconds = 1e-15; };
  EXPECT_EQ(against_doctored([](Result&) {}), 0) << log_;
  EXPECT_EQ(against_doctored(far_faster), 4);
  EXPECT_THAT(log_, HasSubstr("triad with peer settings slowed from 1e-15 s"));
  EXPECT_EQ(against_doctored(far_faster, {"--device=cpu", "--tolerance=1e30"}), 0) << log_;
  EXPECT_EQ(against_doctored(far_faster, {"--device=faulty:idle"}), 3) << "wrong outranks slow";
}

TEST_F(Bench, ABaselineFromOtherConditionsIsRefused) {
  const std::vector<std::pair<std::function<void(Result&)>, std::string>> cases = {
      {[](Result& r) { r.conditions.device_name = "Abacus"; }, "Abacus"},
      {[](Result& r) { r.conditions.driver = "beads 2"; }, "driver beads 2"},
      {[](Result& r) { r.conditions.compute_units = 9999; }, "9999 compute units"},
      {[](Result& r) { r.conditions.quick = false; }, "at quick sizes"},
      {[](Result& r) { r.settings = "peer"; }, "no result for triad with default settings"},
      {[](Result& r) { r.correct = false; }, "no correct result for triad"},
      {[](Result& r) { r.seconds = 0; }, "not positive"}};
  for (const auto& [doctor, reason] : cases) {
    EXPECT_EQ(against_doctored(doctor), 6) << reason;
    EXPECT_THAT(log_, HasSubstr(reason));
  }
}

TEST_F(Bench, AnUnreadableBaselineIsRefused) {
  for (const std::string& path :
       {folder_.path() + "/absent.json", folder_.path(), write("empty.json", ""),
        write("cut.json", R"({"workload": "tri)"), write("bare.json", R"({"workload": 1})")}) {
    EXPECT_EQ(bench({"--quick", "--baseline", path}), 6) << path;
    EXPECT_THAT(log_, HasSubstr(path));
  }
}

TEST_F(Bench, KeepsAPeersBestRoundAndNamesThoseAbsent) {
  const std::string script = R"(echo >> "$0.rounds"; echo A banner
    [ $(wc -l < "$0.rounds") = 2 ] && seconds=5 || seconds=7
    echo "{\"workload\": \"$1\", \"seconds\": $seconds, \"check\": 144000000}")";
  ASSERT_EQ(beside_script(script, {"--json"}), 0) << log_;
  ASSERT_EQ(printed().size(), 2u);
  EXPECT_EQ(printed()[1].runner, "openmp-gcc");
  EXPECT_EQ(printed()[1].seconds, 5);
  EXPECT_THAT(out_, HasSubstr("\"ratio\":"));
  EXPECT_THAT(log_, HasSubstr("taichi is absent"));
}

TEST_F(Bench, APeerThatIsWrongBrokenOrAskedForInVainFailsTheRun) {
  EXPECT_EQ(beside_script(R"(echo '{"workload": "launch", "seconds": 1, "check": 7}')"), 3);
  EXPECT_THAT(log_, HasSubstr("openmp-gcc got launch wrong"));
  EXPECT_EQ(beside_script("exit 9"), 1);
  EXPECT_THAT(log_, HasSubstr("openmp-gcc exited with status 9"));
  EXPECT_THAT(out_, HasSubstr("kiln, peer settings")) << "earlier figures are kept";
  EXPECT_EQ(beside_script("true"), 1);
  EXPECT_THAT(log_, HasSubstr("printed no result"));
  EXPECT_EQ(beside_script("true", {"--peers=numba"}), 1);
  EXPECT_THAT(log_, HasSubstr("numba is absent"));
}

TEST_F(Bench, RatiosAreToTheBetterOpenMpAndHaveAGeometricMean) {
  std::ostringstream out;
  print_tables({{"triad", "kiln", "peer", 0.002},
                {"triad", "openmp-gcc", "peer", 0.001},
                {"triad", "openmp-clang", "peer", 0.004},
                {"dot", "kiln", "peer", 0.008},
                {"dot", "openmp-gcc", "peer", 0.002},
                {"dot", "openmp-clang", "peer", 0.001}},
               "peer", out);
  EXPECT_THAT(out.str(), ContainsRegex("kiln, peer settings +2.00 +8.00\n"));
  EXPECT_THAT(out.str(), ContainsRegex("openmp, the better +2.00 +8.00 +4.00 .*\n"));
  EXPECT_THAT(out.str(), ContainsRegex("openmp-clang +0.500 +8.00 +2.00\n"));
}

TEST_F(Bench, EachTargetIsShownWithWhatMissedIt) {
  std::ostringstream out;
  print_tables({{"triad", "kiln", "peer", 1},
                {"triad", "kiln", "default", 3},
                {"triad", "kiln", "unchecked", 2},
                {"triad", "numba", "peer", 0.5},
                {"triad", "taichi", "peer", 10},
                {"triad", "openmp-tuned", "peer", 0.1},
                {"dot", "kiln", "peer", 1},
                {"dot", "taichi", "peer", 2.5},
                {"dot", "numba", "peer", 0.1, 0, false},
                {"launch", "kiln", "peer", 1},
                {"launch", "taichi", "peer", 1000}},
               "peer", out);
  for (const char* line :
       {"the fastest peer +2.00 +0.400 +- +0.894  each 1.05, missed by triad\n",
        "taichi +0.100 +0.400 +0.00100 +0.200  geomean 0.25\n",
        "openmp-tuned +10.0 +- +- +10.0  each 1.10, missed by triad\n",
        "default settings over the peer's.*the fastest peer +6.00 +- +- +6.00\n",
        "checks on over checks off +1.50 +- +- +1.50  geomean 1.15, missed by geomean\n"}) {
    EXPECT_THAT(out.str(), ContainsRegex(line));
  }
}

TEST_F(Bench, LanesAreComparedWithScalarBuildsAndScalingIsVerified) {
  ASSERT_EQ(bench({"--device=cpu", "--quick", "--scalar", "--scaling", "spmv", "heat"}), 0) << log_;
  for (const char* line :
       {"lanes over scalar, peer +[0-9.]+ +[0-9.]+", "lanes over scalar, default +[0-9.]+ +[0-9.]+",
        "\nspmv +[0-9.]+ +[0-9.]+\n"}) {
    EXPECT_THAT(out_, ContainsRegex(line));
  }
}

TEST_F(Bench, CallsGivesItsThreeFiguresAndRunsNoWorkload) {
  ASSERT_EQ(bench({"--device=cpu", "--quick", "--calls"}), 0) << log_;
  EXPECT_THAT(out_, ContainsRegex("packed_call +[0-9].*graph_node +[0-9].*graph_load +[0-9]"));
  EXPECT_THAT(out_, testing::Not(HasSubstr("triad")));
}

TEST_F(Bench, FiguresOfASoftwareDriverSaySo) {
  const Conditions emulated =
      Conditions::of({.id = "vulkan:0", .name = "llvmpipe [software]"}, false);
  const Result result{"triad", "kiln", "peer", 1, 1, true, emulated};
  std::ostringstream out;
  print_tables({result}, "peer", out);
  EXPECT_THAT(out.str(), HasSubstr("on a software driver"));
  EXPECT_EQ(parse_result(to_json(result)).value_or(Result()).conditions, emulated);
  EXPECT_FALSE(Conditions::of(Executor("cpu").info(), false).software_driver);
  EXPECT_FALSE(Conditions::of({.id = "vulkan:0", .name = "A weak GPU", .preference = 6}, false)
                   .software_driver);
}

TEST_F(Bench, AWarmStartDoesNotLoadTheCompiler) {
  const std::string program = own_program().parent_path() / "kiln-bench";
  const Words probe{program, "--quick", "--probe=mpm"};
  const Words cache{"KILN_CACHE=on", "KILN_CACHE_DIR=" + folder_.path()};
  EXPECT_THAT(run_to_success(probe, cache).output, HasSubstr("compiler-loaded"));
  EXPECT_THAT(run_to_success(probe, cache).output, Not(HasSubstr("compiler-loaded")));

  const std::string figures =
      run_to_success({program, "--quick", "--startup", "--rounds=1", "--json"}).output;
  for (const char* figure : {"cold_first_step", "warm_process", "triad_peak_memory"}) {
    EXPECT_THAT(figures, HasSubstr(figure));
  }
}

}  // namespace
}  // namespace kiln::bench
