#include "benchmarks/sparse.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <fstream>
#include <kiln/kernel/vec.hpp>
#include <numbers>
#include <unordered_map>

#include "benchmarks/references.hpp"

namespace kiln::bench {
namespace {

using Point = Vec<int, 3>;

constexpr int kBlocks = 64;
constexpr int kBlockSide = 8;
constexpr int kBlockCells = kBlockSide * kBlockSide * kBlockSide;

// The sphere's area follows the number of points.
std::vector<Point> sphere_points(int count) {
  const double radius = 200 * std::sqrt(1.0 * count / kSparseFull.n);
  const double centre = std::max(256.0, std::ceil(radius) + (2 * kBlockSide));
  std::vector<Point> points(count);
  for (int p = 0; p < count; ++p) {
    const double z = (2.0 * uniform(p, 9)) - 1;
    const double r = std::sqrt(1 - (z * z));
    const double angle = 2 * std::numbers::pi * uniform(p, 10);
    points[p] = Vec(centre + (radius * r * std::cos(angle)),
                    centre + (radius * r * std::sin(angle)), centre + (radius * z))
                    .cast<int>();
  }
  return points;
}

Layout layout_for(int points, int widening) {
  const int larger = points > kSparseFull.n ? 4 : 1;  // For --scaling's larger sphere.
  return Layout(3).pointer(kBlocks * larger * widening).dense(kBlockSide);
}

Instance step_on(const Executor& executor, const Module& module, const Tensor& points,
                 const SparseField& mass) {
  const Tensor total = executor.zeros<double>({});
  const Recording step = executor.record([&] {
    mass.deactivate_all();
    total.fill(0.0);
    module.kernel("splat").launch({points.shape()[0]}, points, mass);
    module.kernel("roughness").launch(mass.active(), mass, total);
  });
  return {[=] {
            step.replay();
            total.item<double>();
          },
          [=] { return total.item<double>(); }};
}

double resident_bytes() {
  double all = 0;
  double resident = 0;
  double shared = 0;
  std::ifstream("/proc/self/statm") >> all >> resident >> shared;
  return (resident - shared) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

Instance sparse(const Executor& executor, const Module& module, int points) {
  return step_on(executor, module, executor.upload(sphere_points(points)),
                 executor.field<float>(layout_for(points, 1)));
}

Instance sparse_wide(const Executor& executor, const Module& module, int points) {
  // A quick run is for devices that could not hold the table.
  const int widening = points < kSparseFull.n ? 2 : 10;
  return step_on(executor, module, executor.upload(sphere_points(points)),
                 executor.field<float>(layout_for(points, widening)));
}

SparseMemory measure_sparse_memory(const Executor& executor, Size size) {
  const Module module = open_module(executor, KernelFile::sparse, Settings::peer);
  const Tensor points = executor.upload(sphere_points(size.n));
  const Layout layout = layout_for(size.n, 1);
  // It takes the memory of the code and the threads first.
  const Instance first = step_on(executor, module, points, executor.field<float>(layout));
  first.run();

  const double before = resident_bytes();
  const SparseField mass = executor.field<float>(layout);
  const Instance second = step_on(executor, module, points, mass);
  for (int run = 0; run <= size.runs; ++run) second.run();
  const double touched = resident_bytes() - before;
  const auto blocks = static_cast<double>(mass.counts().front().active);
  return {touched, (blocks * kBlockCells * sizeof(float)) +
                       (layout.levels().front().extents.count() * sizeof(int))};
}

double reference::sparse(Size size) {
  const auto key = [](const Point& cell) {
    return (std::int64_t{cell[0] / kBlockSide} << 40) + (std::int64_t{cell[1] / kBlockSide} << 20) +
           (cell[2] / kBlockSide);
  };
  const auto place = [](const Point& cell) {
    return (((cell[0] % kBlockSide * kBlockSide) + (cell[1] % kBlockSide)) * kBlockSide) +
           (cell[2] % kBlockSide);
  };
  struct Block {
    Point first;
    std::array<float, kBlockCells> cells;
  };
  std::unordered_map<std::int64_t, Block> blocks;
  for (const Point& point : sphere_points(size.n)) {
    Block& block = blocks[key(point)];
    block.first = point / kBlockSide * kBlockSide;
    ++block.cells[place(point)];
  }
  double sum = 0;
  for (const auto& [own_key, own] : blocks) {
    const auto read = [&, &own = own, own_key = own_key](const Point& cell) -> double {
      if (key(cell) == own_key) return own.cells[place(cell)];
      const auto other = blocks.find(key(cell));
      return other == blocks.end() ? 0 : other->second.cells[place(cell)];
    };
    for (int i = 0; i < kBlockCells; ++i) {
      const Point cell = own.first + Point(i / kBlockSide / kBlockSide, i / kBlockSide % kBlockSide,
                                           i % kBlockSide);
      double laplacian = -6 * read(cell);
      for (const Point step : {Point(1, 0, 0), Point(0, 1, 0), Point(0, 0, 1)})
        laplacian += read(cell + step) + read(cell - step);
      sum += laplacian * laplacian;
    }
  }
  return sum;
}

}  // namespace kiln::bench
