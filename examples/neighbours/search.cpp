#include "search.hpp"

#include <algorithm>

namespace neighbours {
namespace {

/// On average a cell has 6 particles, and a particle 19 neighbours. A list that overflows throws.
constexpr int kLongestList = 64;

}  // namespace

Search::Search(const kiln::Executor& executor, const std::string& kernel_path,
               const std::vector<Vec2>& positions)
    : executor_(executor),
      kernels_(executor.compile_file(kernel_path)),
      positions_(executor.upload(positions)) {
  const std::int64_t count = std::ssize(positions);
  cells_ =
      executor.field<int>(kiln::Layout(2).pointer(128).dense(8).dynamic(kLongestList).at(-512));
  pairs_ = executor.field<int>(kiln::Layout(1).dense(count).dynamic(kLongestList));

  // A simulation would replay this whenever its particles have moved.
  search_ = executor.record([&] {
    cells_.deactivate_all();
    pairs_.deactivate_all();
    kernels_.kernel("fill_cells").launch({count}, positions_, cells_);
    kernels_.kernel("find_pairs").launch({count}, positions_, cells_, pairs_);
  });
}

NeighbourLists Search::lists() const {
  const kiln::CellList pairs = pairs_.cells();
  const auto places = pairs.coordinates.to_vector<kiln::Vec<int, 2>>();
  const auto others = pairs.values.to_vector<int>();
  NeighbourLists lists(positions_.shape()[0]);
  for (std::size_t i = 0; i < places.size(); ++i) lists[places[i][0]].push_back(others[i]);
  for (std::vector<int>& list : lists) std::ranges::sort(list);
  return lists;
}

Histogram Search::histogram(const Disc& region) const {
  const kiln::Tensor counts = executor_.zeros<Histogram>({});
  kernels_.kernel("count_pairs").launch(pairs_.active(), positions_, pairs_, region, counts);
  return counts.item<Histogram>();
}

std::vector<kiln::Vec<int, 3>> Search::entries() const {
  return cells_.cells().coordinates.to_vector<kiln::Vec<int, 3>>();
}

}  // namespace neighbours
