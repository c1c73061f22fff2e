#include "dynamics.hpp"

#include <numeric>

namespace molecules {

Dynamics::Dynamics(const kiln::Executor& executor, const std::string& kernel_path,
                   const Scene& scene)
    : atoms_(executor.upload(scene.atoms)), energies_(executor.zeros<float>(atoms_.shape())) {
  const kiln::Module kernels = executor.compile_file(kernel_path);
  const std::int64_t count = atoms_.size();
  const kiln::Tensor forces = executor.zeros<Vec2>({count});
  const kiln::Tensor cell_of = executor.empty<int>({count});

  // One more cell stays empty, so that its start is the end of the last one.
  std::vector<int> numbers((scene.box.cells * scene.box.cells) + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  const kiln::Tensor cells = executor.upload(numbers);
  const kiln::Tensor counts = executor.empty<int>(cells.shape());
  const kiln::Tensor starts = executor.empty<int>(cells.shape());
  const kiln::Tensor occupied = executor.empty<int>(cells.shape());
  const kiln::Tensor work = executor.empty<std::uint32_t>({});

  const auto advance = [&](float dt) {
    counts.fill(0);
    kernels.kernel("move").launch({count}, atoms_, forces, cell_of, counts, scene.box, dt);
    kiln::sort(cell_of, atoms_);
    kiln::exclusive_scan(starts, counts);
    kiln::compact(occupied, work, cells, counts);
    kernels.kernel("count_items").launch({}, work);
    kernels.kernel("find_forces")
        .launch(kiln::CountedRange(work), forces, energies_, atoms_, occupied, starts, scene.box);
    kernels.kernel("accelerate").launch({count}, atoms_, forces, dt);
  };
  advance(0);  // It finds the first forces.
  step_ = executor.record([&] { advance(kTimeStep); });
}

}  // namespace molecules
