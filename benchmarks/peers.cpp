#include "benchmarks/peers.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "benchmarks/results.hpp"
#include "benchmarks/status.hpp"

namespace kiln::bench {
namespace {

struct Candidate {
  std::string name;
  std::string file;     // In the peers' folder.
  std::string package;  // What it imports, if it is a Python script.
  std::string tool;     // What it needs on PATH.
  Words only;
  std::string backend;             // The one whose devices it runs on, if not the CPU.
  bool takes_device_name = false;  // In place of its number.
};

std::vector<Candidate> candidates() {
  const Words dense{"triad", "dot", "heat", "nbody", "mandelbrot", "lognormal", "mpm", "launch"};
  Words dense_and_matmul = dense;
  dense_and_matmul.emplace_back("matmul");
  return {
      {"openmp-gcc", "openmp-gcc"},
      {"openmp-clang", "openmp-clang"},
      {"openmp-tuned", "openmp-tuned", "", "", {"triad", "mandelbrot", "mpm", "sparse"}},
      {"taichi", "peer_taichi.py", "taichi"},
      {"warp", "peer_warp.py", "warp", "", dense},
      {"numba", "peer_numba.py", "numba", "", dense},
      {"ispc", "peer_ispc.py", "numpy", "ispc", {"heat", "nbody", "mandelbrot", "lognormal"}},
      {.name = "copy", .file = "stdlib", .only = {"scan"}},
      {.name = "stable-sort", .file = "stdlib", .only = {"sort"}},
      {.name = "opencl", .file = "opencl", .only = {"matmul"}},
      {.name = "cuda", .file = "cuda", .only = dense_and_matmul, .backend = "cuda"},
      {.name = "cub", .file = "cub", .only = {"scan", "sort"}, .backend = "cuda"},
      // Taichi's dispatches for triad, dot and heat pass the limits of some drivers.
      {.name = "taichi-vulkan",
       .file = "peer_taichi_vulkan.py",
       .package = "taichi",
       .only = {"nbody", "mandelbrot", "lognormal", "mpm", "launch"},
       .backend = "vulkan"},
      {.name = "glsl",
       .file = "glsl",
       .only = {"triad"},
       .backend = "vulkan",
       .takes_device_name = true},
  };
}

bool holds(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string why_absent(const Candidate& candidate, const std::string& path,
                       const std::string& python) {
  if (!std::filesystem::exists(path)) return path + " was not built";
  if (!candidate.tool.empty() && !is_on_path(candidate.tool)) {
    return candidate.tool + " is not on PATH";
  }
  return candidate.package.empty() ? "" : why_not_importable(python, candidate.package);
}

void check_names(const Words& asked) {
  Words names;
  std::string listed;
  for (const Candidate& candidate : candidates()) {
    names.push_back(candidate.name);
    listed += " " + candidate.name;
  }
  for (const std::string& name : asked) {
    if (!holds(names, name)) {
      throw Failure(Status::usage, "no peer is named '{}'; there are:{}", name, listed);
    }
  }
}

}  // namespace

bool Peer::runs(std::string_view workload) const {
  if (!only.empty()) return holds(only, workload);
  return std::ranges::count(workloads(), workload, &Workload::name) > 0;
}

Measurement Peer::measure(std::string_view workload) const {
  Words arguments = command;
  arguments.emplace_back(workload);
  const Finished finished = run_process(arguments);
  if (!finished.succeeded) {
    throw Failure(Status::failed, "{} {} on {}", name, finished.ending, workload);
  }
  std::istringstream lines(finished.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('{')) continue;  // Some peers print a banner.
    try {
      const std::optional<Result> result = parse_result(line);
      if (result && result->workload == workload) return {result->seconds, result->check};
    } catch (const std::invalid_argument& error) {
      throw Failure(Status::failed, "cannot read {}'s line {}: {}", name, line, error.what());
    }
  }
  throw Failure(Status::failed, "{} printed no result for {}", name, workload);
}

std::string why_not_importable(const std::string& python, const std::string& package) {
  const Finished finished = run_process(
      {python, "-c",
       "import importlib.util, sys; print(bool(importlib.util.find_spec(sys.argv[1])))", package});
  if (!finished.succeeded) return python + " " + finished.ending;
  if (finished.output.starts_with("True")) return "";
  return fmt::format("{} has no package {} (see --python)", python, package);
}

std::vector<Peer> find_peers(const Options& options, const DeviceInfo& device, std::ostream& log) {
  check_names(options.peers);
  const std::vector<Candidate> all = candidates();
  const std::string backend = device.id.substr(0, device.id.find(':'));
  const bool has_own_peers = std::ranges::find(all, backend, &Candidate::backend) != all.end();
  std::vector<Peer> peers;
  for (const Candidate& candidate : all) {
    const bool asked_for = holds(options.peers, candidate.name);
    const bool suits_device =
        has_own_peers ? candidate.backend == backend : candidate.backend.empty();
    if (options.peers.empty() ? !suits_device : !asked_for) continue;
    if (!suits_device && !candidate.backend.empty()) {
      throw Failure(Status::usage, "the peer {} does not run on {}", candidate.name, device.id);
    }
    const std::string path = options.peer_dir + "/" + candidate.file;
    const std::string reason = why_absent(candidate, path, options.python);
    if (reason.empty()) {
      peers.push_back({candidate.name,
                       candidate.package.empty() ? Words{path} : Words{options.python, path},
                       candidate.only});
      if (candidate.takes_device_name) {
        peers.back().command.push_back("--device-name=" + device.name);
      } else if (!candidate.backend.empty()) {
        peers.back().command.push_back(fmt::format("--device={}", device.ordinal));
      }
    } else if (asked_for) {
      throw Failure(Status::failed, "{} is absent: {}", candidate.name, reason);
    } else {
      log << candidate.name << " is absent: " << reason << "\n";
    }
  }
  if (peers.empty()) throw Failure(Status::failed, "there is no peer to compare with");
  return peers;
}

}  // namespace kiln::bench
