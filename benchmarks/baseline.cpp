#include "benchmarks/baseline.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "benchmarks/status.hpp"

namespace kiln::bench {
namespace {

constexpr Status kRefused = Status::baseline_refused;

Results read_results(const std::string& path) {
  std::ifstream file(path);
  Results results;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      const std::optional<Result> result = parse_result(line);
      if (result && result->runner == kKiln) results.push_back(*result);
    } catch (const std::invalid_argument& error) {
      throw Failure(kRefused, "{}:{} is no line of kiln-bench --json: {}", path, number,
                    error.what());
    }
  }
  if (!file.eof()) throw Failure(kRefused, "cannot read {}: {}", path, std::strerror(errno));
  return results;
}

}  // namespace

Results read_baseline(const Options& options, const Conditions& conditions) {
  const std::string& path = *options.baseline;
  Results baseline;
  for (const Result& result : read_results(path)) {
    if (result.conditions != conditions) {
      throw Failure(kRefused, "{} is from {}, but this is {}", path, result.conditions.to_string(),
                    conditions.to_string());
    }
    keep_best(baseline, result);
  }
  for (const std::string& workload : options.workloads) {
    for (const Settings settings : options.settings) {
      const Result* result = find_result(baseline, workload, kKiln, name_of(settings));
      if (result == nullptr || !result->correct) {
        throw Failure(kRefused, "{} has no {}result for {} with {} settings", path,
                      result == nullptr ? "" : "correct ", workload, name_of(settings));
      }
    }
  }
  return baseline;
}

std::vector<std::string> find_slowdowns(const Results& results, const Results& baseline,
                                        double tolerance) {
  std::vector<std::string> slowdowns;
  for (const Result& now : results) {
    const Result* before = find_result(baseline, now.workload, now.runner, now.settings);
    if (before == nullptr || now.seconds <= before->seconds * (1 + tolerance)) continue;
    slowdowns.push_back(fmt::format(
        "{} with {} settings slowed from {:.3g} s to {:.3g} s: {:.2f}x, where {:.2f}x is allowed",
        now.workload, now.settings, before->seconds, now.seconds, now.seconds / before->seconds,
        1 + tolerance));
  }
  return slowdowns;
}

}  // namespace kiln::bench
