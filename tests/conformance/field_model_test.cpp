// Seeded layouts and operations, against a plain model. KILN_FIELD_LAYOUTS sets how many.
#include "tests/conformance/field_model.hpp"

#include <random>

#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

using sample::Sight;
using sample::Step;
using sample::Verb;
using Cell = FieldModel::Cell;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int below(std::int64_t end) { return static_cast<int>(engine_() % end); }

 private:
  std::mt19937 engine_;
};

Layout draw_layout(Dice& dice, int rank, int most_cells) {
  const bool has_lists = dice.below(4) == 0;
  const int axes = rank - int{has_lists};
  const int list_cells = has_lists ? 1 + dice.below(dice.below(3) == 0 ? 70 : 12) : 1;
  Layout layout(axes);
  for (int levels = axes == 0 ? 0 : 1 + dice.below(5); levels > 0; --levels) {
    Shape extents;
    std::int64_t room = most_cells / list_cells / layout.extents().count();
    for (int axis = 0; axis < axes; ++axis) {
      const int wanted = 1 + dice.below(axis == axes - 1 && dice.below(5) == 0 ? 70 : 4);
      extents.push_back(std::clamp<std::int64_t>(room, 1, wanted));
      room /= extents[axis];
    }
    const int kind = dice.below(3);
    layout = kind == 0   ? layout.dense(extents)
             : kind == 1 ? layout.pointer(extents)
                         : layout.bitmasked(extents);
  }
  Shape origin;
  for (int axis = 0; axis < axes; ++axis)
    origin.push_back(dice.below(8) == 0 ? -2'000'000'000 : dice.below(40) - 30);
  if (axes != 0) layout = layout.at(origin);
  return has_lists ? layout.dynamic(list_cells, dice.below(2) == 0 ? 0 : 1 + dice.below(9))
                   : layout;
}

template <int N>
class Trial {
  using Cells = sample::Cells<N>;
  using Type = sample::CellOf<N>;

 public:
  Trial(const Executor& executor, const Module& module, const Layout& layout, unsigned seed)
      : executor_(executor),
        module_(module),
        dice_(seed),
        model_(layout),
        cells_(model_.all_cells()),
        field_(executor.field<Type>(layout)) {}

  void run(int rounds) {
    for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
      SCOPED_TRACE("round " + std::to_string(round));
      change(round == 0 ? 0 : dice_.below(12));
      if (dice_.below(2) == 0) change(dice_.below(12));
      check_cells();
      check_level(round % 2 == 0 ? model_.levels() - 1 : dice_.below(model_.levels()));
      if (round % 2 == 1) check_copies();
    }
  }

 private:
  Kernel kernel(const std::string& name) const {
    return module_.kernel(name + "<" + std::to_string(N) + ">");
  }

  Step step_at(const Cell& cell, Verb verb) {
    Step step{verb, 1 + dice_.below(255), {}};
    std::ranges::copy(cell, step.at);
    if (verb == Verb::activate_level || verb == Verb::deactivate_level)
      step.number = dice_.below(model_.levels());
    return step;
  }

  bool is_allowed(const Step& step) const {
    if (step.verb == Verb::deactivate) return model_.last_sparse_level() >= 0;
    if (step.verb == Verb::deactivate_level) return model_.kind(step.number) != LevelKind::dense;
    if (step.verb != Verb::append) return true;
    return model_.has_lists() &&
           model_.length({step.at, step.at + N}) < model_.layout().extents()[N - 1];
  }

  const Cell& any_cell() { return cells_[dice_.below(std::ssize(cells_))]; }

  void change(int choice) {
    if (choice < 3) return in_parallel({Verb::set, Verb::activate_level}, 4);
    if (choice < 5) return in_parallel({Verb::deactivate, Verb::deactivate_level}, 30);
    if (choice == 5) return in_parallel({Verb::append}, 5);
    if (choice < 8) return in_one_item();
    if (choice == 8) {
      field_.deactivate_all();
      model_.deactivate_all();
    } else if (choice == 9) {
      const int value = dice_.below(256);
      field_.fill(Cells::make(value));
      model_.fill(value);
    } else {
      copy_in(choice == 10);
    }
  }

  // The steps of each kind commute, given one value for each cell, or each list.
  void in_parallel(const std::vector<Verb>& verbs, int one_in) {
    std::vector<Step> steps;
    const int value = 1 + dice_.below(255);
    for (int left = 1 + dice_.below(std::ssize(cells_) / one_in + 2); left > 0; --left) {
      Step step = step_at(any_cell(), verbs[dice_.below(std::ssize(verbs))]);
      if (step.verb == Verb::set || step.verb == Verb::append) step.number = value;
      if (!is_allowed(step)) continue;
      model_.follow(step);
      steps.push_back(step);
    }
    kernel("follow").launch({steps.size()}, field_, executor_.upload(steps), 1);
  }

  // Few cells, so that the steps undo each other.
  void in_one_item() {
    const std::vector<Cell> few{any_cell(), any_cell(), any_cell()};
    std::vector<Step> steps;
    std::vector<int> expected;
    while (steps.size() < 40) {
      const Step step = step_at(few[dice_.below(3)], static_cast<Verb>(dice_.below(7)));
      if (!is_allowed(step)) continue;
      expected.push_back(model_.follow(step));
      steps.push_back(step);
    }
    const Tensor given = executor_.upload(steps);
    kernel("follow").launch({1}, field_, given, steps.size());
    steps = given.to_vector<Step>();
    EXPECT_EQ(tabulate(std::ssize(steps), [&](int i) { return steps[i].number; }), expected);
  }

  void copy_in(bool as_dense) {
    std::vector<Type> values;
    std::vector<int> coordinates;
    for (const Cell& cell : cells_) {
      const int value = dice_.below(8) == 0 ? dice_.below(256) : 0;
      if (value != 0 || (as_dense && model_.is_active(cell))) model_.set(cell, value);
      if (value == 0 && !as_dense) continue;
      values.push_back(Cells::make(value));
      coordinates.insert(coordinates.end(), cell.begin(), cell.end());
    }
    if (as_dense) return field_.copy_from(executor_.upload(values, model_.layout().extents()));
    field_.set_cells({executor_.upload(coordinates, {values.size(), N}), executor_.upload(values)});
  }

  void check_cells() {
    const Layout& layout = model_.layout();
    Shape end = layout.origin();
    for (int axis = 0; axis < N; ++axis) end[axis] += layout.extents()[axis];
    const Tensor sights = executor_.empty<Sight>(layout.extents());
    kernel("look").launch({layout.origin(), end}, field_, sights, model_.has_lists());
    const std::vector<Sight> seen = sights.to_vector<Sight>();
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const Cell& cell = cells_[i];
      Sight expected{model_.read(cell), model_.is_active(cell), 0,
                     model_.has_lists() ? model_.length(cell) : 0};
      for (int level = 0; level < model_.levels(); ++level)
        expected.active_levels |= int{model_.is_active(cell, level)} << level;
      ASSERT_EQ(seen[i], expected) << "at " << testing::PrintToString(cell);
    }
  }

  bool is_visited(const Cell& cell, int level) const {
    return model_.entry_of(cell, level) == cell && model_.is_active(cell, level);
  }

  void check_level(int level) {
    const Tensor visits = executor_.zeros<int>(model_.layout().extents());
    kernel("visit").launch(field_.active(level), field_, visits);
    std::vector<int> expected;
    for (const Cell& cell : cells_) {
      Cell before = cell;
      Cell diagonal = cell;
      before.back() -= 1;
      diagonal.front() += 2;
      diagonal.back() += 1;
      const int sum = model_.read(cell) + (3 * model_.read(before)) +
                      int{model_.is_active(diagonal)} + (5 * model_.read(diagonal));
      expected.push_back(is_visited(cell, level) ? 1 + (1000 * sum) : 0);
    }
    EXPECT_EQ(visits.to_vector<int>(), expected) << "level " << level;
  }

  void check_copies() {
    const std::vector<Type> dense = field_.to_dense().template to_vector<Type>();
    std::map<Cell, int> expected;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      ASSERT_EQ(Cells::read(dense[i]), model_.read(cells_[i]))
          << "at " << testing::PrintToString(cells_[i]);
      if (model_.is_active(cells_[i])) expected[cells_[i]] = model_.read(cells_[i]);
    }
    const CellList list = field_.cells();
    const std::vector<int> coordinates = list.coordinates.to_vector<int>();
    const std::vector<Type> values = list.values.to_vector<Type>();
    std::map<Cell, int> listed;
    for (std::size_t i = 0; i < values.size(); ++i) {
      listed[{coordinates.data() + (i * N), coordinates.data() + ((i + 1) * N)}] =
          Cells::read(values[i]);
    }
    EXPECT_EQ(values.size(), expected.size());
    EXPECT_EQ(listed, expected);

    const std::vector<LevelCounts> counts = field_.counts();
    ASSERT_EQ(std::ssize(counts), model_.levels());
    for (int level = 0; level < model_.levels(); ++level) {
      const std::uint64_t active =
          std::ranges::count_if(cells_, [&](const Cell& cell) { return is_visited(cell, level); });
      EXPECT_EQ(counts[level].active, active) << "level " << level;
      EXPECT_LE(counts[level].active, counts[level].allocated) << "level " << level;
      EXPECT_LE(counts[level].allocated, counts[level].capacity) << "level " << level;
    }
  }

  const Executor& executor_;
  const Module& module_;
  Dice dice_;
  FieldModel model_;
  std::vector<Cell> cells_;
  SparseField field_;
};

class FieldModels : public Conformance {
 protected:
  FieldModels() : Conformance("field_model") {}

  static void try_layout(const Executor& executor, const Layout& layout, unsigned seed) {
    SCOPED_TRACE(layout.to_string() + ", seed " + std::to_string(seed));
    const int rounds = shrink() > 100 ? 2 : 8;
    const Module module = load_kernels(executor, "field_model");
    if (layout.rank() == 1) Trial<1>(executor, module, layout, seed).run(rounds);
    if (layout.rank() == 2) Trial<2>(executor, module, layout, seed).run(rounds);
    if (layout.rank() == 3) Trial<3>(executor, module, layout, seed).run(rounds);
    if (layout.rank() == 4) Trial<4>(executor, module, layout, seed).run(rounds);
  }

  static void try_layouts(const Executor& executor, unsigned first_seed, int count) {
    if (const char* asked = std::getenv("KILN_FIELD_LAYOUTS")) count = std::stoi(asked);
    for (unsigned seed = first_seed; seed < first_seed + count && !HasFailure(); ++seed) {
      Dice dice(seed);
      try_layout(executor, draw_layout(dice, 1 + (seed % 4), 600), seed);
    }
  }
};

TEST_F(FieldModels, OneGeneralKernelServesAnyLayout) {
  ExecutorOptions config;
  config.max_variants = 0;
  try_layouts(Executor("auto", config), 0, shrink() > 1 ? 12 : 160);
}

TEST_F(FieldModels, VariantsThatFixALayoutAgree) { try_layouts(exec, 1000, shrink() > 1 ? 2 : 4); }

TEST_F(FieldModels, StencilsReachAcrossBlocks) {
  try_layout(exec, Layout(2).pointer({3, 4}).dense({4, 8}).at({-4, 3}), 1);
  if (shrink() > 1) return;
  try_layout(exec, Layout(3).bitmasked(2).pointer({1, 2, 1}).dense({3, 2, 5}), 2);
  try_layout(exec, Layout(2).pointer(3).bitmasked({2, 16}), 3);
}

}  // namespace
}  // namespace kiln::test
