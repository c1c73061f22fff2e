#include "benchmarks/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <set>

#include "benchmarks/process.hpp"
#include "benchmarks/status.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

constexpr const char* kFooter =
    "Exit status: 0 all is well, 1 another failure, 2 bad usage, 3 a wrong answer, 4 a slowdown,\n"
    "5 the device is absent or lost, 6 the baseline file was refused.";

bool holds(const Words& words, std::string_view word) {
  return std::ranges::count(words, word) > 0;
}

// The named workloads and groups, once each, in their usual order.
Words choose_workloads(const Words& names) {
  for (const std::string& name : names) {
    if (name != "core" && name != "algorithms" && name != "extra") find_workload(name);
  }
  Words chosen;
  for (const auto& [group, members] :
       {std::pair("core", workloads()), std::pair("algorithms", algorithm_workloads()),
        std::pair("extra", extra_workloads())}) {
    for (const Workload& workload : members) {
      if (holds(names, group) || holds(names, workload.name)) chosen.emplace_back(workload.name);
    }
  }
  return chosen;
}

std::vector<Settings> choose_settings(const Words& names, bool with_scalar_twins) {
  std::set<Settings> chosen;
  for (const std::string& name : names) {
    if (name == "both") {
      chosen.insert({Settings::peer, Settings::defaults});
    } else if (const std::optional<Settings> settings = settings_named(name)) {
      chosen.insert(*settings);
    } else {
      throw Failure(Status::usage, "no settings are named '{}'; see --help", name);
    }
  }
  for (const Settings settings : std::set(chosen)) {
    if (const auto twin = scalar_twin(settings); twin && with_scalar_twins) chosen.insert(*twin);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace

std::optional<Options> parse_options(std::vector<std::string> arguments, std::ostream& out) {
  Options options;
  Words settings;
  std::string baseline;
  CLI::App app("Times Kiln's workloads and verifies their results.", "kiln-bench");
  app.footer(kFooter);
  app.add_option("workload", options.workloads,
                 "core: triad, dot, heat, nbody, mandelbrot, lognormal, mpm, sparse, launch\n"
                 "algorithms: scan, sort, matmul\n"
                 "extra: raymarch, histogram, lbm, spmv, sph, sparse_wide\n"
                 "By default, core and algorithms");
  app.add_option("--device", options.device, "A name that `kiln devices` lists")
      ->capture_default_str();
  app.add_option("--settings", settings,
                 "With commas: peer (fast math, no bounds checks), default, unchecked,\n"
                 "peer-scalar, default-scalar. By default peer,default; with --compare, also "
                 "unchecked")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--scalar", options.scalar,
               "Also run one item at a time, and show what the compiler chose");
  app.add_flag("--scaling", options.scaling, "Also time one thread, two, and ten times the size");
  app.add_flag("--calls", options.calls, "Time packed calls, and a graph's nodes and loading");
  app.add_flag("--link", options.link, "Time a remote device's copies and launches");
  app.add_option("--rounds", options.rounds, "Keep the best of N: 1, or 3 beside peers or a file")
      ->check(CLI::Range(1, 1000));
  app.add_flag("--json", options.json, "Print a line of JSON for each figure");
  auto* quick = app.add_flag("--quick", options.quick, "Use tiny sizes, to verify a slow device");
  auto* compare =
      app.add_flag("--compare", options.compare, "Run the device's peers too")->excludes(quick);
  app.add_option("--peers", options.peers,
                 "Only these, with commas: openmp-gcc,openmp-clang,"
                 "openmp-tuned,taichi,warp,numba,ispc,\ncopy,stable-sort,opencl,cuda,cub,taichi-"
                 "vulkan,glsl")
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
  options.compares_all =
      options.compare && !options.baseline && options.workloads.empty() && options.peers.empty();
  const bool compares = options.compare || options.baseline;
  if (options.workloads.empty() && (compares || options.scalar || options.scaling ||
                                    !(options.startup || options.calls || options.link))) {
    options.workloads = {"core", "algorithms"};
  }
  options.workloads = choose_workloads(options.workloads);
  if (settings.empty()) {
    settings = {"both"};
    if (options.compare && !options.baseline) settings.emplace_back("unchecked");
  }
  options.settings = choose_settings(settings, options.scalar);
  if (options.rounds == 0) options.rounds = compares || options.startup ? 3 : 1;
  if (options.peer_dir.empty()) {
    options.peer_dir = own_program().parent_path().parent_path() / "lib" / "kiln-peers";
  }
  return options;
}

}  // namespace kiln::bench
