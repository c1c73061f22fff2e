#pragma once

#include <cstdint>
#include <kiln/data_type.hpp>
#include <kiln/export.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// What a kernel takes a parameter as.
enum class ParameterKind : std::uint8_t {
  value,     ///< A scalar, Vec, Mat or plain struct.
  constant,  ///< Const<T>.
  view,      ///< View<T, Rank>.
  sum,       ///< Sum<T>.
  min,       ///< Min<T>.
  max,       ///< Max<T>.
  pack,      ///< A struct or array that holds any of the others; passed with kiln::pack.
  field,     ///< Field<T, Rank>.
};

/// One parameter of a kernel, or one member of a pack.
struct KILN_API Parameter {
  std::string name;  ///< The elements of an array are named "[0]", "[1]" and so on.
  ParameterKind kind = ParameterKind::value;
  ElementType element;    ///< Unused for a pack.
  int rank = 0;           ///< Of a view or a field.
  bool writable = false;  ///< True for reductions and for views and fields of non-const elements.
  std::vector<Parameter> members;  ///< Of a pack.
  bool activates = false;          ///< Whether the kernel can activate cells of this field.
  bool deactivates = false;

  /// Such as "View<const float32, 2>".
  std::string type_name() const;

  friend bool operator==(const Parameter&, const Parameter&) = default;
};

/// What a kernel takes and returns.
struct KILN_API Signature {
  std::string name;    ///< With namespaces and template arguments: "sim::axpy<int32_t>".
  int index_rank = 0;  ///< 0 for a kernel that has no index and runs once.
  std::vector<Parameter> parameters;  ///< Those after the index.
  std::optional<ElementType> result;
  Shape group;  ///< The extents of its Group. It has rank 0 for any other kernel.
  /// The size of each Shared parameter. They take no argument, and are not among `parameters`.
  std::vector<std::uint64_t> shared_bytes;

  bool has_group() const { return group.rank() != 0; }

  /// Such as "axpy<float>(Index<1>, View<float32> y, float32 a)".
  std::string to_string() const;

  friend bool operator==(const Signature&, const Signature&) = default;
};

}  // namespace kiln
