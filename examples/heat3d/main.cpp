// Heat in a cube that is split among MPI ranks, each with an executor of its own.
#include <mpi.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "slab.hpp"

namespace {

struct Options {
  std::string device = "auto";
  int size = 128;
  int steps = 500;
  std::string save;
  std::string kernels = EXAMPLE_KERNELS;
};

int local_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int rank = 0;
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  return rank;
}

// The ranks of one machine take turns among the best devices of one back end. A software Vulkan
// driver is listed beside real GPUs, with a lower preference.
std::string choose_device(std::string backend, int local) {
  if (const char* chosen = std::getenv("KILN_DEVICE"); backend == "auto" && chosen != nullptr) {
    backend = chosen;
  }
  std::vector<kiln::DeviceInfo> best;
  for (const kiln::BackendStatus& status : kiln::list_backends()) {
    if (backend != "auto" && backend != status.name) continue;
    for (const kiln::DeviceInfo& device : status.devices) {
      if (!best.empty() && device.preference > best[0].preference) best.clear();
      if (best.empty() || device.preference == best[0].preference) best.push_back(device);
    }
  }
  // With none, it is one device for all, or a name for the executor to refuse.
  return best.empty() ? backend : best[local % best.size()].id;
}

void simulate(const Options& options, int rank) {
  const kiln::Executor executor(choose_device(options.device, local_rank()));
  heat3d::Slab slab(executor, options.kernels, options.size, MPI_COMM_WORLD);
  std::printf("Rank %d has planes %d to %d, on %s with %d compute units\n", rank,
              slab.first_plane(), slab.first_plane() + slab.planes() - 1,
              executor.info().id.c_str(), executor.info().compute_units);
  std::fflush(stdout);

  slab.step();  // It compiles the kernel.
  executor.wait();
  MPI_Barrier(MPI_COMM_WORLD);
  const auto start = examples::Clock::now();
  for (int step = 1; step < options.steps; ++step) slab.step();
  executor.wait();
  const double seconds = examples::seconds_since(start);

  const double error = slab.error();
  if (!options.save.empty()) slab.save(options.save);
  if (rank != 0) return;
  std::printf("%.0f steps a second; at most %.1e from the exact solution\n",
              (options.steps - 1) / seconds, error);
  if (error > 1e-11) throw std::runtime_error("the heat did not spread as it must");
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app("Spreads heat through a cube that is split among MPI ranks. Start it with mpirun.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A back end whose devices the ranks share out");
  app.add_option("--size", options.size, "Cells along each edge")->check(CLI::Range(1, 32768));
  app.add_option("--steps", options.steps)->check(CLI::Range(2, 100'000'000));
  app.add_option("--save", options.save, "A file for the last field, as raw doubles");
  app.add_option("--kernels", options.kernels, "The kernels' source, compiled at each start");
  CLI11_PARSE(app, argc, argv);

  // Kiln has threads of its own, which never call MPI.
  int support = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &support);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    simulate(options, rank);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heat3d, rank %d: %s\n", rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);  // The others may be waiting for this one.
  }
  MPI_Finalize();
}
