// Lennard-Jones molecular dynamics with cell lists: two crystals collide, and the energy is
// checked.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <kiln/kiln.hpp>
#include <string>

#include "checks.hpp"
#include "common/program.hpp"
#include "drawing.hpp"

namespace {

using namespace molecules;
using examples::Clock;
using examples::seconds_since;

struct Options {
  std::string device = "auto";
  int particles = 3000;
  int steps = 6000;
  std::string output = "frames";
  std::string kernels = EXAMPLE_KERNELS;
};

void simulate(const Options& options) {
  const Clock::time_point start = Clock::now();
  const kiln::Executor executor(options.device);
  const Scene scene(options.particles);
  const Dynamics dynamics(executor, options.kernels, scene);
  std::vector<Snapshot> snapshots{dynamics.snapshot()};
  std::printf("%zu atoms on %s (%s), ready in %.2f s\n", scene.atoms.size(),
              executor.info().id.c_str(), executor.info().name.c_str(), seconds_since(start));

  const Clock::time_point first_step = Clock::now();
  for (const int steps : {options.steps / 3, options.steps - (options.steps / 3)}) {
    for (int step = 0; step < steps; ++step) dynamics.step();
    snapshots.push_back(dynamics.snapshot());
  }
  std::printf("%d steps, %.0f a second\n", options.steps,
              options.steps / seconds_since(first_step));

  const std::filesystem::path folder = std::filesystem::absolute(options.output);
  std::filesystem::create_directories(folder);
  draw(scene.box, snapshots).save(folder / "molecules.png");
  std::printf("molecules.png is in %s\n", folder.c_str());

  check_momentum(snapshots.front(), snapshots.back());
  check_energy(snapshots.front(), snapshots.back());
  check_by_brute_force(scene.box, snapshots.back());
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Lets two Lennard-Jones crystals collide, with Kiln's groups, sort, scan and compaction.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A name that `kiln devices` lists");
  app.add_option("--particles", options.particles, "About how many atoms")
      ->check(CLI::Range(256, 2'000'000));
  app.add_option("--steps", options.steps)->check(CLI::Range(1, 100'000'000));
  app.add_option("--output", options.output, "The folder for the picture");
  app.add_option("--kernels", options.kernels, "The kernels' source, compiled at each start");
  CLI11_PARSE(app, argc, argv);

  try {
    simulate(options);
  } catch (const std::exception& error) {  // A kiln::Error names the kernel, file and line.
    std::fprintf(stderr, "molecules: %s\n", error.what());
    return 1;
  }
}
