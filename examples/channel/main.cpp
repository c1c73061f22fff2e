// Flow between two walls, driven by a body force, and checked against Poiseuille's parabola.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <kiln/kernel.hpp>
#include <kiln/kiln.hpp>
#include <numbers>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Vec2 = kiln::Vec<double, 2>;

constexpr int kDirections = 9;
// At (tau - 1/2)^2 = 3/16 bounce-back puts the wall exactly half a cell out, so even a coarse
// lattice must match the parabola closely.
constexpr double kTau = 0.5 + std::numbers::sqrt3 / 4;
constexpr double kViscosity = (kTau - 0.5) / 3;
constexpr double kPeakSpeed = 0.05;
constexpr double kRipple = 0.01;
constexpr double kDecayTimes = 10;  // Leaves e^-10 of the start, well below kProfileTolerance.
constexpr double kProfileTolerance = 2e-4;
constexpr double kMassTolerance = 1e-9;

struct Options {
  std::string device = "auto";
  std::string kernels = EXAMPLE_KERNELS;
  int64_t size = 48;
  int64_t steps = 0;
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

int64_t steps_to_settle(int64_t height) {
  const double wavenumber = std::numbers::pi / height;  // Of the slowest mode.
  return std::llround(kDecayTimes / (kViscosity * wavenumber * wavenumber));
}

// The root mean square over all cells, as a share of the peak speed.
double profile_error(const std::vector<Vec2>& velocity, int64_t size) {
  double total = 0;
  for (int64_t y = 0; y < size; ++y) {
    const double across = (y + 0.5) / size;
    const Vec2 exact{4 * kPeakSpeed * across * (1 - across), 0};
    for (int64_t x = 0; x < size; ++x) total += squared_norm(velocity[y * size + x] - exact);
  }
  return std::sqrt(total / velocity.size()) / kPeakSpeed;
}

void run(const Options& options) {
  const int64_t n = options.size;
  const int64_t pairs = ((options.steps > 0 ? options.steps : steps_to_settle(n)) + 1) / 2;
  const Vec2 force{8 * kViscosity * kPeakSpeed / (n * n), 0};

  kiln::Executor exec(options.device);
  const kiln::Module module = exec.compile_file(options.kernels);
  const kiln::Kernel step = module.kernel("stream_and_collide");
  kiln::Tensor lattice = exec.empty<double>({kDirections, n, n});
  kiln::Tensor spare = exec.empty<double>({kDirections, n, n});
  module.kernel("initialize").launch({n, n}, lattice, kRipple);

  // A recording fixes its tensors, so it takes two steps to end in the lattice that it began in.
  kiln::Recording two_steps = exec.record([&] {
    step.launch({n, n}, spare, lattice, 1 / kTau, force);
    step.launch({n, n}, lattice, spare, 1 / kTau, force);
  });
  if (options.profile) exec.start_profiling();
  for (int64_t i = 0; i < pairs; ++i) two_steps.replay();
  if (options.profile) {
    std::cout << exec.stop_profiling().to_string();
    for (const auto& entry : step.entries()) {
      for (const std::string& note : entry.notes) std::cout << note << '\n';
    }
  }

  kiln::Tensor velocity = exec.empty<Vec2>({n, n});
  kiln::Tensor mass = exec.zeros<double>({});
  module.kernel("measure").launch({n, n}, velocity, mass, lattice, force);
  const double error = profile_error(velocity.to_vector<Vec2>(), n);
  const double drift = std::abs(mass.item<double>() / (n * n) - 1);

  std::cout.precision(3);
  std::cout << n << " x " << n << " cells, " << 2 * pairs << " steps on " << exec.info().name
            << ": profile error " << error << ", mass drift " << drift << '\n';
  require_at_most("the drift of the mass", drift, kMassTolerance);
  require_at_most("the error against Poiseuille's profile", error, kProfileTolerance);
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app("Lattice Boltzmann flow in a channel, checked against Poiseuille's profile");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A device's name or URL");
  app.add_option("--size", options.size, "Cells across and along")->check(CLI::Range(4, 16384));
  app.add_option("--steps", options.steps, "Rounded up to even; 0 is enough for a steady flow")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--kernels", options.kernels, "The kernels' source");
  app.add_flag("--profile", options.profile, "Print kernel times and the compiler's notes");
  CLI11_PARSE(app, argc, argv);

  try {
    run(options);
  } catch (const std::exception& error) {
    std::cerr << "channel: " << error.what() << '\n';
    return 1;
  }
}
