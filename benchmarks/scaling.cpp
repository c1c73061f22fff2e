#include "benchmarks/scaling.hpp"

#include <array>
#include <limits>

#include "benchmarks/status.hpp"
#include "benchmarks/table.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

constexpr int kMostLargeRuns = 7;

struct Trial {
  int threads;
  Size size;
  double expected;
  double seconds_per_work = std::numeric_limits<double>::infinity();
};

// Odd, so that no row of mandelbrot lies on the real axis, where rounding decides many pixels.
Size ten_times(const Workload& workload, Size size) {
  return {static_cast<int>(std::lround(size.n * std::pow(10, 1.0 / workload.power))) | 1,
          std::min(size.runs, kMostLargeRuns)};
}

// One thread, two threads, and two threads at ten times the size.
std::array<Trial, 3> run_trials(const Workload& workload, const Options& options) {
  const Size size = options.quick ? workload.quick : workload.full;
  const Size large = ten_times(workload, size);
  const double expected = workload.expected(options.quick);
  std::array<Trial, 3> trials{
      {{1, size, expected}, {2, size, expected}, {2, large, workload.reference(large)}}};
  for (int round = 0; round < options.rounds; ++round) {
    for (Trial& trial : trials) {
      const Measurement measured =
          measure(workload, Executor(options.device, {.threads = trial.threads}),
                  options.settings.front(), trial.size);
      if (!agrees(measured.check, trial.expected)) {
        throw Failure(Status::wrong_answer,
                      "kiln got {} wrong at size {} on {} threads: {:.9g} should be {:.9g}",
                      workload.name, trial.size.n, trial.threads, measured.check, trial.expected);
      }
      trial.seconds_per_work = std::min(trial.seconds_per_work,
                                        measured.seconds / std::pow(trial.size.n, workload.power));
    }
  }
  return trials;
}

}  // namespace

void measure_scaling(const Options& options, std::ostream& out) {
  constexpr std::string_view kLine = "{:<12} {:>26} {:>34}\n";
  const std::string_view settings = name_of(options.settings.front());
  if (!options.json) {
    out << "\nScaling with " << settings << " settings\n"
        << fmt::format(kLine, "", "speed-up from a 2nd thread", "time per item, at 10x over at 1x");
  }
  for (const std::string& name : options.workloads) {
    // The one times no kernel, and the other is itself a trial of scale.
    if (name == "launch" || name == "sparse_wide") continue;
    const auto [one, two, large] = run_trials(find_workload(name), options);
    const double speed_up = one.seconds_per_work / two.seconds_per_work;
    const double growth = large.seconds_per_work / two.seconds_per_work;
    if (options.json) {
      out << fmt::format(
          R"({{"scaling":"{}","settings":"{}","two_threads":{:.4g},"ten_times":{:.4g}}})"
          "\n",
          name, settings, speed_up, growth);
    } else {
      out << fmt::format(kLine, name, three_digits(speed_up), three_digits(growth));
    }
    out.flush();
  }
}

}  // namespace kiln::bench
