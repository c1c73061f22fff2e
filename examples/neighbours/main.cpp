// Finds the neighbours of particles in a gas and in a crystal, checks them, and saves a picture.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <kiln/kiln.hpp>
#include <string>

#include "checks.hpp"
#include "common/program.hpp"
#include "drawing.hpp"

namespace {

using namespace neighbours;
using examples::Clock;
using examples::seconds_since;

struct Options {
  std::string device = "auto";
  int particles = 20'000;
  std::string output = "frames";
  std::string kernels = EXAMPLE_KERNELS;
};

void find_neighbours(const Options& options) {
  const Clock::time_point start = Clock::now();
  const kiln::Executor executor(options.device);
  const Scene scene(options.particles);
  const Search search(executor, options.kernels, scene.positions);
  search.run();
  executor.wait();
  std::printf("%zu particles on %s (%s), ready in %.2f s\n", scene.positions.size(),
              executor.info().id.c_str(), executor.info().name.c_str(), seconds_since(start));

  // The second search is the one checked, since it has to replace the lists of the first.
  const Clock::time_point search_start = Clock::now();
  search.run();
  executor.wait();
  std::printf("A search takes %.2f ms\n", 1000 * seconds_since(search_start));

  const NeighbourLists lists = search.lists();
  const std::filesystem::path folder = std::filesystem::absolute(options.output);
  std::filesystem::create_directories(folder);
  draw(scene, search, lists).save(folder / "neighbours.png");
  std::printf("neighbours.png is in %s\n", folder.c_str());

  check_gas(scene, search);
  check_crystal(scene, search);
  check_by_brute_force(scene, lists);
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app("Finds particles' neighbours with Kiln's dynamic lists, and saves a picture.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A name that `kiln devices` lists");
  app.add_option("--particles", options.particles, "About half are gas, and half crystal")
      ->check(CLI::Range(256, 2'000'000));
  app.add_option("--output", options.output, "The folder for the picture");
  app.add_option("--kernels", options.kernels, "The kernels' source, compiled at each start");
  CLI11_PARSE(app, argc, argv);

  try {
    find_neighbours(options);
  } catch (const std::exception& error) {  // A kiln::Error names the kernel, file and line.
    std::fprintf(stderr, "neighbours: %s\n", error.what());
    return 1;
  }
}
