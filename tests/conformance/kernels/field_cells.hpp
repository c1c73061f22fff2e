// What the tests of fields share with their kernels.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>

namespace sample {

struct Wide {
  std::int64_t big;
  std::int32_t small;
  std::int32_t spare;
};

/// Each rank has its own type of cell. It stands for a number from 0 to 255, and 0 is all zeros.
template <int N>
struct Cells;

template <>
struct Cells<1> {
  using Type = std::uint8_t;
  static Type make(int number) { return static_cast<Type>(number); }
  static int read(Type cell) { return cell; }
};

template <>
struct Cells<2> {
  using Type = int;
  static Type make(int number) { return number * 1000; }
  static int read(Type cell) { return cell / 1000; }
};

template <>
struct Cells<3> {
  using Type = kiln::Vec<std::int16_t, 3>;
  static Type make(int number) { return Type(number, -number, 2 * number); }
  static int read(Type cell) {
    return cell[1] == -cell[0] && cell[2] == 2 * cell[0] ? cell[0] : -1;
  }
};

template <>
struct Cells<4> {
  using Type = Wide;
  static Type make(int number) { return {std::int64_t{number} << 40, number, 0}; }
  static int read(Type cell) { return cell.big >> 40 == cell.small ? cell.small : -1; }
};

template <int N>
using CellOf = typename Cells<N>::Type;

enum class Verb : int {
  set,
  overwrite,
  activate_level,
  deactivate,
  deactivate_level,
  append,
  read
};

struct Step {
  Verb verb;
  int number;  ///< A value, or a level.
  int at[4];
};

/// What a kernel sees of one cell.
struct Sight {
  int value;
  int active;
  int active_levels;  ///< A bit for each.
  int length;

  friend bool operator==(const Sight&, const Sight&) = default;
};

}  // namespace sample
