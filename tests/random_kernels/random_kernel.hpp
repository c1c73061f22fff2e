// A kernel made from a seed, with everything that one launch of it takes.
//
// Items never race and nothing is undefined, so every order of items leaves the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/data_type.hpp>
#include <kiln/range.hpp>
#include <span>
#include <string>
#include <vector>

namespace kiln::random_kernels {

using Bytes = std::vector<std::byte>;

enum class Floats : std::uint8_t {
  /// Only correctly rounded operations, and no subnormal numbers: any two devices must agree.
  portable,
  /// Also NaN, infinities, subnormals and math functions: two builds for one device must agree.
  any,
};

/// A tensor of rank 0 to 2 with its first contents, or a value.
struct Buffer {
  DataType type;
  Shape shape;
  int step = 1;  ///< Elements between neighbours on the last axis. It can be negative.
  /// If not 0, the item in each row and column is alone in touching this many adjacent elements.
  int slots = 0;
  bool mirrored = false;     ///< The first column owns the last slots.
  bool guard_first = false;  ///< Whether to guard its start, where only one end can be.
  Bytes bytes;

  /// In elements, as is offset().
  Shape strides() const;
  /// Where an element is in `bytes`.
  std::int64_t offset(std::int64_t row, std::int64_t column) const;
};

struct Parameter {
  std::string name;
  std::string type;        ///< As the source spells it.
  std::size_t buffer = 0;  ///< Two parameters can have the same one.
  bool by_value = false;
};

struct RandomKernel {
  std::uint64_t seed = 0;
  std::string name;
  std::string source;  ///< Without the prelude that module_source() adds.
  Range range;
  std::vector<Buffer> buffers;
  std::vector<Parameter> parameters;
};

/// The same seed gives the same kernel on every machine.
RandomKernel generate_kernel(std::uint64_t seed, Floats floats);

/// The option that a seed's kernel is compiled with. Kernels without checks stay within bounds.
constexpr bool has_bounds_checks(std::uint64_t seed) { return seed % 4 != 3; }

/// A file that holds the kernels, for Kiln and for the host's compiler alike.
std::string module_source(std::span<const RandomKernel> kernels);

/// The range and arguments, as comments.
std::string describe_launch(const RandomKernel& kernel);

}  // namespace kiln::random_kernels
