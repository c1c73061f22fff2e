#include "benchmarks/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "benchmarks/process.hpp"
#include "benchmarks/status.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

constexpr const char* kFooter =
    "Exit status: 0 all is well, 1 another failure, 2 bad usage, 3 a wrong answer, 4 a slowdown,\n"
    "5 the device is absent or lost, 6 the baseline file was refused.";

// The named workloads once each, in their usual order.
std::vector<std::string> choose_workloads(const std::vector<std::string>& names, bool all) {
  for (const std::string& name : names) find_workload(name);
  std::vector<std::string> chosen;
  for (const Workload& workload : workloads()) {
    if (all || std::count(names.begin(), names.end(), workload.name) > 0) {
      chosen.emplace_back(workload.name);
    }
  }
  return chosen;
}

}  // namespace

std::optional<Options> parse_options(std::vector<std::string> arguments, std::ostream& out) {
  Options options;
  std::string settings = "both";
  std::string baseline;
  CLI::App app("Times Kiln's workloads and verifies their results.", "kiln-bench");
  app.footer(kFooter);
  app.add_option("workload", options.workloads,
                 "triad, dot, heat, nbody, mandelbrot, lognormal, mpm, launch; by default, all");
  app.add_option("--device", options.device, "A name that `kiln devices` lists")
      ->capture_default_str();
  app.add_option("--settings", settings, "peer is fast math without bounds checks")
      ->check(CLI::IsMember({"peer", "default", "both"}))
      ->capture_default_str();
  app.add_option("--rounds", options.rounds, "Keep the best of N: 1, or 3 beside peers or a file")
      ->check(CLI::Range(1, 1000));
  app.add_flag("--json", options.json, "Print a line of JSON for each figure");
  auto* quick = app.add_flag("--quick", options.quick, "Use tiny sizes, to verify a slow device");
  auto* compare =
      app.add_flag("--compare", options.compare, "Run the device's peers too")->excludes(quick);
  app.add_option("--peers", options.peers,
                 "Only these, with commas: openmp-gcc,openmp-clang,"
                 "openmp-tuned,taichi,warp,numba,ispc,cuda")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(compare);
  app.add_option("--python", options.python, "The Python that has the peers")
      ->envname("KILN_BENCH_PYTHON")
      ->capture_default_str();
  app.add_option("--peer-dir", options.peer_dir, "The folder of the peers' programs");
  auto* file = app.add_option("--baseline", baseline, "Fail if slower than this file from --json");
  app.add_option("--tolerance", options.tolerance, "The slowdown allowed, as a share")
      ->needs(file)
      ->capture_default_str();
  app.add_flag("--startup", options.startup, "Measure start-up and peak memory, beside Taichi");
  app.add_option("--probe", options.probe)->group("");

  try {
    std::reverse(arguments.begin(), arguments.end());  // As CLI11 takes them.
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    out << app.help();
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Failure(Status::usage, "{}; see --help", error.what());
  }
  if (!std::isfinite(options.tolerance) || options.tolerance < 0) {
    throw Failure(Status::usage, "--tolerance takes a share of 0 or more, such as 0.15");
  }

  if (*file) options.baseline = baseline;
  const bool compares = options.compare || options.baseline;
  options.workloads = choose_workloads(options.workloads,
                                       options.workloads.empty() && (compares || !options.startup));
  if (settings != "default") options.settings.push_back(Settings::peer);
  if (settings != "peer") options.settings.push_back(Settings::defaults);
  if (options.rounds == 0) options.rounds = compares || options.startup ? 3 : 1;
  if (options.peer_dir.empty()) {
    options.peer_dir = own_program().parent_path().parent_path() / "lib" / "kiln-peers";
  }
  return options;
}

}  // namespace kiln::bench
