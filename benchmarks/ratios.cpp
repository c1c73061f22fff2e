#include "benchmarks/ratios.hpp"

#include <algorithm>
#include <cmath>

#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

using Names = std::vector<std::string_view>;

constexpr std::string_view kLaunch = "launch";
constexpr std::string_view kSparse = "sparse";
constexpr std::string_view kSparseWide = "sparse_wide";

// Over the least time among `runners`. A wrong answer's time means nothing, so it has no ratio.
Ratios divide(const Results& results, std::string label, std::string_view own_settings,
              const Names& runners, Settings their_settings = Settings::peer) {
  Ratios ratios{std::move(label)};
  for (const Result& other : results) {
    const Result* own = find_result(results, other.workload, kKiln, own_settings);
    if (std::ranges::count(runners, other.runner) == 0 ||
        other.settings != name_of(their_settings) || !other.correct || own == nullptr ||
        !own->correct) {
      continue;
    }
    double& ratio = ratios.by_workload[other.workload];
    ratio = std::max(ratio, own->seconds / other.seconds);
  }
  return ratios;
}

void set_targets(Ratios& ratios) {
  if (ratios.label == "taichi") ratios.most_mean = 0.25;
  if (ratios.label == "taichi") ratios.most_sparse = 0.5;
  if (ratios.label == "openmp-tuned") ratios.most_sparse = 1.25;
  if (ratios.label == "openmp-tuned" || ratios.label == "glsl") ratios.most_each = 1.1;
  if (ratios.label == "copy") ratios.most_each = 1.5;
  if (ratios.label == "stable-sort") ratios.most_each = 0.5;
  if (ratios.label == "opencl") ratios.most_each = 1.0;
  if (ratios.label == "taichi-vulkan" || ratios.label == "cuda") ratios.most_each = 1.0;
}

void drop_empty(std::vector<Ratios>& rows) {
  std::erase_if(rows, [](const Ratios& row) { return row.by_workload.empty(); });
}

}  // namespace

std::optional<double> Ratios::geometric_mean() const {
  double log_sum = 0;
  int count = 0;
  for (const auto& [workload, ratio] : by_workload) {
    if (workload == kLaunch || workload.starts_with(kSparse) ||
        std::ranges::count(algorithm_workloads(), workload, &Workload::name) != 0) {
      continue;
    }
    log_sum += std::log(ratio);
    ++count;
  }
  if (count == 0) return std::nullopt;
  return std::exp(log_sum / count);
}

std::vector<std::string> Ratios::missed() const {
  std::vector<std::string> names;
  for (const auto& [workload, ratio] : by_workload) {
    const std::optional<double> most = workload == kSparse && most_sparse ? most_sparse : most_each;
    if (most && ratio > *most) names.push_back(workload);
  }
  if (most_mean && geometric_mean() > most_mean) names.emplace_back("geomean");
  return names;
}

std::vector<Ratios> ratios_to_peers(const Results& results, std::string_view settings) {
  Ratios fastest = divide(results, "the fastest peer", settings,
                          {"openmp-gcc", "openmp-clang", "taichi", "warp", "numba", "ispc"});
  fastest.by_workload.erase(std::string(kLaunch));  // Numba's is a plain call.
  fastest.most_each = 1.05;
  Ratios openmp = divide(results, "openmp, the better", settings, {"openmp-gcc", "openmp-clang"});
  openmp.most_mean = 0.55;

  std::vector<Ratios> rows{fastest, openmp};
  for (const Result& result : results) {
    if (result.runner == kKiln || std::ranges::count(rows, result.runner, &Ratios::label) > 0) {
      continue;
    }
    set_targets(rows.emplace_back(divide(results, result.runner, settings, {result.runner})));
  }
  drop_empty(rows);
  return rows;
}

std::vector<Ratios> ratios_between_settings(const Results& results) {
  const auto between = [&](std::string label, Settings own, Settings other) {
    return divide(results, std::move(label), name_of(own), {kKiln}, other);
  };
  std::vector<Ratios> rows{
      between("checks on over checks off", Settings::defaults, Settings::unchecked),
      between("lanes over scalar, peer", Settings::peer, Settings::peer_scalar),
      between("lanes over scalar, default", Settings::defaults, Settings::default_scalar)};
  Ratios& wide = rows.emplace_back(Ratios{"wide over usual domain"});
  const Result* usual = find_result(results, std::string(kSparse), kKiln, name_of(Settings::peer));
  const Result* wider =
      find_result(results, std::string(kSparseWide), kKiln, name_of(Settings::peer));
  if (usual != nullptr && wider != nullptr && usual->correct && wider->correct) {
    wide.by_workload[wider->workload] = wider->seconds / usual->seconds;
  }
  rows[0].most_mean = 1.15;
  rows[1].most_each = rows[2].most_each = 1.0;
  drop_empty(rows);
  return rows;
}

}  // namespace kiln::bench
