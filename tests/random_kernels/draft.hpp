// A kernel while it is written: its range, and the parameters and variables that it has so far.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/random_kernels/dice.hpp"
#include "tests/random_kernels/random_kernel.hpp"

namespace kiln::random_kernels {

struct Variable {
  std::string name;
  DataType type;
  int length = 0;  ///< Of an array.
};

/// A view or a reduction.
struct Memory {
  std::string name;
  DataType type;
  std::size_t buffer = 0;
  std::int64_t extent = 0;  ///< Of the last axis.
  int slots = 0;            ///< Elements for each item, or 0 if its size is its own.
  bool mirrored = false;
  bool read_only = false;
  std::string operation;  ///< The only one that an accumulator or a reduction takes.
};

/// In the source, `i` is the item's column and `y` its row, both from 0. The parameters `n` and
/// `zero` are the number of columns and 0, which the compiler cannot know.
class Draft {
 public:
  Draft(std::uint64_t seed, Floats allowed);

  /// One of the types that this kernel uses.
  DataType any_type() { return dice.pick(types_); }
  DataType integer_type();
  DataType atomic_type();

  // Each of these makes a parameter or takes one that there is.

  /// Read-only, with elements for each item.
  Memory input();
  /// Read-only and of rank 1.
  Memory table();
  /// Each item may touch only its own slots. Some are one tensor under two names.
  Memory owned();
  /// Of rank 1, for atomics that commute.
  Memory accumulator();
  Memory reduction();

  /// Makes a view with `slots` elements for each of the first `items` columns.
  Memory add_owned(DataType type, int slots, std::int64_t items);
  /// Makes an accumulator that holds small whole numbers.
  Memory add_accumulator(DataType type, std::int64_t extent, const std::string& operation);

  /// The element of a view that has the kernel's rank, in the item's row.
  std::string at(const Memory& view, const std::string& column) const;
  std::string fresh_name(const std::string& stem) { return stem + std::to_string(names_++); }

  /// The kernel, with `body` after the lines that define `i` and `y`.
  RandomKernel finish(const std::string& body);

  Dice dice;
  const Floats floats;
  int rank = 1;
  std::int64_t columns = 1;
  std::vector<Variable> values;     ///< Parameters.
  std::vector<Variable> variables;  ///< Those that statements assign.
  std::vector<Variable> arrays;
  std::vector<std::string> counters;          ///< Of the enclosing loops: ints from 0 to 8.
  std::vector<std::string> uniform_counters;  ///< Those whose loop's bounds all items share.

 private:
  void choose_range();
  std::size_t add_buffer(DataType type, const Shape& shape, bool whole_numbers = false);
  void add_value(const std::string& name, DataType type, Bytes bytes, bool is_const = false);
  Memory add_view(const std::string& stem, Memory view);
  Shape item_shape(std::int64_t extent) const;
  bool wants_another(const std::vector<Memory>& those, std::size_t most);

  RandomKernel kernel_;
  std::int64_t rows_ = 1;
  int names_ = 0;
  std::vector<DataType> types_;
  std::vector<Memory> inputs_, tables_, owned_, accumulators_, reductions_;
};

}  // namespace kiln::random_kernels
