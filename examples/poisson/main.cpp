// Poisson's equation by conjugate gradients, checked against an analytic solution. The iteration is
// one recording, and its scalars stay on the device.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <kiln/kiln.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "model.hpp"

namespace {

constexpr double kTolerance = 1e-9;  // Of the residual's norm, as a share of the first one.
constexpr int64_t kIterationsPerWait = 16;
// Conjugate gradients need under 4 for each cell of a side. Steepest descent needs far more.
constexpr int64_t kIterationsPerCell = 5;
constexpr double kErrorPerSquaredStep = 1.5;  // The stencil's own error tends to 1.29 h^2.

struct Options {
  std::string device = "auto";
  std::string kernels = EXAMPLE_KERNELS;
  int64_t size = 400;
  int64_t max_iterations = 0;
  bool profile = false;
};

// Written so that NaN fails.
void require_at_most(const char* what, double value, double limit) {
  if (value <= limit) return;
  std::ostringstream message;
  message.precision(3);
  message << what << " is " << value << ", but may be at most " << limit;
  throw std::runtime_error(message.str());
}

// The norm of the error, as a share of the solution's.
double relative_error(const std::vector<double>& u, int64_t n) {
  double error = 0, total = 0;
  for (int64_t y = 0; y <= n; ++y) {
    for (int64_t x = 0; x <= n; ++x) {
      const double exact = exact_solution(double(x) / n, double(y) / n);
      const double difference = u[y * (n + 1) + x] - exact;
      error += difference * difference;
      total += exact * exact;
    }
  }
  return std::sqrt(error / total);
}

void print_profile(kiln::Executor& exec, const kiln::Module& module) {
  std::cout << exec.stop_profiling().to_string();
  for (const char* name : {"apply_stencil", "descend", "turn"}) {
    for (const auto& entry : module.kernel(name).entries()) {
      for (const std::string& note : entry.notes) std::cout << name << ": " << note << '\n';
    }
  }
}

void run(const Options& options) {
  const int64_t n = options.size;
  const int64_t limit =
      options.max_iterations > 0 ? options.max_iterations : kIterationsPerCell * n;
  const double h = 1.0 / n;
  const kiln::Range interior({1, 1}, {n, n});

  kiln::Executor exec(options.device);
  kiln::CompileOptions compile;  // A copy of the kernels elsewhere must still find model.hpp.
  compile.include_dirs.push_back(std::filesystem::path(EXAMPLE_KERNELS).parent_path());
  const kiln::Module module = exec.compile_file(options.kernels, compile);
  const auto grid = [&] { return exec.zeros<double>({n + 1, n + 1}); };
  kiln::Tensor u = grid(), r = grid(), p = grid(), q = grid();
  kiln::Tensor residual = exec.zeros<double>({}), curvature = exec.zeros<double>({});
  kiln::Tensor progress = exec.empty<Progress>({});

  module.kernel("initialize").launch(interior, r, p, residual, h);
  module.kernel("start").launch({}, progress, residual, kTolerance);
  kiln::Recording iteration = exec.record([&] {
    module.kernel("apply_stencil").launch(interior, q, curvature, p, progress);
    module.kernel("descend").launch(interior, u, r, residual, p, q, curvature, progress);
    module.kernel("turn").launch(interior, p, r, residual, progress);
    module.kernel("advance").launch({}, progress, residual, curvature);
  });

  const Progress first = progress.item<Progress>();
  Progress last = first;
  if (options.profile) exec.start_profiling();
  for (int64_t queued = 0; queued < limit && !last.done();) {
    for (int64_t i = 0; i < kIterationsPerWait && queued < limit; ++i, ++queued) iteration.replay();
    last = progress.item<Progress>();
  }
  if (options.profile) print_profile(exec, module);

  const double reduction = std::sqrt(last.residual / first.residual);
  const double error = relative_error(u.to_vector<double>(), n);
  std::cout.precision(3);
  std::cout << n << " x " << n << " cells, " << last.iterations << " iterations on "
            << exec.info().name << ": residual " << reduction << ", error " << error << " = "
            << error / (h * h) << " h^2\n";
  require_at_most("the residual", reduction, kTolerance);
  require_at_most("the error against the analytic solution", error, kErrorPerSquaredStep * h * h);
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app("Poisson's equation by conjugate gradients, checked against an analytic solution");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A device's name or URL");
  app.add_option("--size", options.size, "Cells along each side")->check(CLI::Range(4, 8192));
  app.add_option("--max-iterations", options.max_iterations, "0 is five times the size")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--kernels", options.kernels, "The kernels' source");
  app.add_flag("--profile", options.profile, "Print kernel times and the compiler's notes");
  CLI11_PARSE(app, argc, argv);

  try {
    run(options);
  } catch (const std::exception& error) {
    std::cerr << "poisson: " << error.what() << '\n';
    return 1;
  }
}
