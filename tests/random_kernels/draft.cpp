#include "tests/random_kernels/draft.hpp"

#include <cstdlib>
#include <utility>

#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {

Draft::Draft(std::uint64_t seed, Floats allowed)
    : dice(seed), floats(allowed), types_{kInt32, kUint32} {
  kernel_.seed = seed;
  kernel_.name = fill("seed_$0", {seed});
  for (const DataType type : {kInt8, kUint8, kInt16, kUint16, kInt64, kUint64}) {
    if (dice.percent(30)) types_.push_back(type);
  }
  if (dice.percent(65)) types_.insert(types_.end(), 2, kFloat);
  if (dice.percent(35)) types_.insert(types_.end(), 2, kDouble);
  choose_range();

  add_value("n", kInt32, whole_number(kInt32, columns), dice.percent(15));
  add_value("zero", kUint32, whole_number(kUint32, 0));
  for (int count = dice.between(1, 3); count > 0; --count) {
    const DataType type = count == 1 ? integer_type() : any_type();
    values.push_back({fresh_name("u"), type});
    const bool is_const = dice.percent(20);
    add_value(values.back().name, type, random_number(dice, type, Floats::portable), is_const);
  }
}

void Draft::choose_range() {
  rank = dice.percent(30) ? 2 : 1;
  rows_ = rank == 2 ? dice.between(1, 5) : 1;
  const int longest = dice.pick({7, 40, 100, 100, 100, 150, 150, 150, 300, 1500});
  columns = dice.percent(10) ? 32 * dice.between(1, 4) : dice.between(1 + longest / 3, longest);
  // Some ranges cross 0, 2^31 or 2^32.
  const std::int64_t middle = columns / 2;
  const std::int64_t first =
      dice.percent(70) ? 0
                       : dice.pick<std::int64_t>({1, 5, -middle, (std::int64_t{1} << 31U) - middle,
                                                  (std::int64_t{1} << 32U) - middle});
  const std::int64_t top = dice.pick({0, 0, 2, -1});
  kernel_.range = rank == 1 ? Range({first}, {first + columns})
                            : Range({top, first}, {top + rows_, first + columns});
}

DataType Draft::integer_type() {
  const DataType type = any_type();
  return is_float(type) ? kUint32 : type;
}

DataType Draft::atomic_type() {
  const DataType type = any_type();
  return type.size < 4 ? kInt32 : type;
}

std::size_t Draft::add_buffer(DataType type, const Shape& shape, bool whole_numbers) {
  Buffer buffer{.type = type, .shape = shape};
  if (shape.rank() > 0 && dice.percent(12)) buffer.step = dice.pick({2, 3, -1});
  buffer.guard_first = dice.percent(25);
  // Runs of one number make neighbouring items take the same branch.
  const int change = dice.pick({100, 100, 100, 30, 5});
  Bytes number;
  for (std::int64_t left = shape.count() * std::abs(buffer.step); left > 0; --left) {
    if (number.empty() || dice.percent(change)) {
      number = whole_numbers ? whole_number(type, dice.between(1, 100))
                             : random_number(dice, type, floats);
    }
    buffer.bytes.insert(buffer.bytes.end(), number.begin(), number.end());
  }
  kernel_.buffers.push_back(std::move(buffer));
  return kernel_.buffers.size() - 1;
}

void Draft::add_value(const std::string& name, DataType type, Bytes bytes, bool is_const) {
  kernel_.parameters.push_back(
      {name, fill(is_const ? "Const<$0>" : "$0", {spelling(type)}), kernel_.buffers.size(), true});
  kernel_.buffers.push_back({.type = type, .bytes = std::move(bytes)});
}

Memory Draft::add_view(const std::string& stem, Memory view) {
  const Buffer& buffer = kernel_.buffers[view.buffer];
  view.name = fresh_name(stem);
  view.type = buffer.type;
  view.extent = buffer.shape[buffer.shape.rank() - 1];
  kernel_.parameters.push_back({view.name,
                                fill("View<$0$1, $2>", {view.read_only ? "const " : "",
                                                        spelling(view.type), buffer.shape.rank()}),
                                view.buffer});
  return view;
}

Shape Draft::item_shape(std::int64_t extent) const {
  return rank == 1 ? Shape{extent} : Shape{rows_, extent};
}

bool Draft::wants_another(const std::vector<Memory>& those, std::size_t most) {
  return those.empty() || (those.size() < most && dice.percent(35));
}

Memory Draft::input() {
  if (!wants_another(inputs_, 3)) return dice.pick(inputs_);
  if (!inputs_.empty() && dice.percent(15)) {
    return inputs_.emplace_back(add_view("in", dice.pick(inputs_)));
  }
  const int slots = dice.pick({1, 1, 1, 2, 3, 4});
  const std::size_t buffer = add_buffer(any_type(), item_shape(slots * columns));
  return inputs_.emplace_back(
      add_view("in", {.buffer = buffer, .slots = slots, .read_only = true}));
}

Memory Draft::table() {
  if (!wants_another(tables_, 2)) return dice.pick(tables_);
  const int extent = dice.pick({1, 13, 64, 256, 256});
  const std::size_t buffer = add_buffer(any_type(), {extent});
  return tables_.emplace_back(add_view("table", {.buffer = buffer, .read_only = true}));
}

Memory Draft::add_owned(DataType type, int slots, std::int64_t items) {
  const std::size_t buffer = add_buffer(type, item_shape(slots * items));
  const bool mirrored = items == columns && dice.percent(12);
  kernel_.buffers[buffer].slots = slots;
  kernel_.buffers[buffer].mirrored = mirrored;
  return add_view("out", {.buffer = buffer, .slots = slots, .mirrored = mirrored});
}

Memory Draft::owned() {
  if (!wants_another(owned_, 3)) return dice.pick(owned_);
  const int slots = dice.pick({1, 1, 1, 2, 3, 4});
  owned_.push_back(add_owned(any_type(), slots, columns));
  if (dice.percent(45)) {
    Memory twin = owned_.back();
    twin.read_only = dice.percent(50);
    owned_.push_back(add_view("twin", twin));
  }
  return dice.pick(owned_);
}

Memory Draft::add_accumulator(DataType type, std::int64_t extent, const std::string& operation) {
  return add_view("bins", {.buffer = add_buffer(type, {extent}, true), .operation = operation});
}

Memory Draft::accumulator() {
  if (!wants_another(accumulators_, 2)) return dice.pick(accumulators_);
  if (!accumulators_.empty() && dice.percent(40)) {
    return accumulators_.emplace_back(add_view("bins", accumulators_.back()));
  }
  const DataType type = atomic_type();
  const std::string operation = is_float(type)
                                    ? dice.pick({"add", "add", "add", "min", "max"})
                                    : dice.pick({"add", "add", "min", "max", "and", "or", "xor"});
  return accumulators_.emplace_back(add_accumulator(type, dice.pick({1, 5, 64}), operation));
}

Memory Draft::reduction() {
  if (!wants_another(reductions_, 3)) return dice.pick(reductions_);
  Memory total{.name = fresh_name("total"), .type = any_type()};
  total.operation = dice.pick({"Sum", "Sum", "Min", "Max"});
  total.buffer = add_buffer(total.type, {}, true);
  kernel_.parameters.push_back(
      {total.name, fill("$0<$1>", {total.operation, spelling(total.type)}), total.buffer});
  return reductions_.emplace_back(total);
}

std::string Draft::at(const Memory& view, const std::string& column) const {
  return fill(rank == 1 ? "$0[$1]" : "$0(y, $1)", {view.name, column});
}

RandomKernel Draft::finish(const std::string& body) {
  std::string& source = kernel_.source;
  source = fill("KILN_KERNEL void $0(Index<$1> p", {kernel_.name, rank});
  for (const Parameter& parameter : kernel_.parameters) {
    source += fill(", $0 $1", {parameter.type, parameter.name});
  }
  source += ") {\n";
  for (int axis = 0; axis < rank; ++axis) {
    source += fill("  const int64_t $0 = p[$1] - $2;\n",
                   {axis == rank - 1 ? "i" : "y", axis, kernel_.range.begin()[axis]});
  }
  source += body + "}\n";
  return std::move(kernel_);
}

}  // namespace kiln::random_kernels
