// Finished machine code, as back ends load it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/export.hpp>
#include <kiln/shape.hpp>
#include <string>
#include <vector>

namespace kiln {

/// An instruction set, and what code for it may use beyond the name's own promise.
struct KILN_API Target {
  std::string name;                   ///< Such as "x86-64-v3".
  std::vector<std::string> features;  ///< A device must have them all.

  /// The name, followed by "+feature" for each feature.
  std::string to_string() const;

  friend bool operator==(const Target&, const Target&) = default;
};

/// What a variant takes for granted about one argument.
struct Assumptions {
  bool unit_stride = false;  ///< A view whose elements are adjacent along the last axis.
  bool unaliased = false;    ///< A view or field that overlaps no other, unless both are read-only.
  bool fixed = false;        ///< A Const whose bytes, zero-extended, are `value`.
  std::uint64_t value = 0;
  std::vector<std::uint32_t>
      layout;  ///< A field's device_abi::FieldLayout and levels, unless empty.
  /// A field in which each box of a listed launch is adjacent cells of one block, as are all the
  /// boxes that lie whole boxes away.
  bool tiled = false;

  friend bool operator==(const Assumptions&, const Assumptions&) = default;
};

/// One specialisation of a kernel.
struct KILN_API Variant {
  /// One per argument, with packs flattened. Empty for the general variant, which takes any.
  std::vector<Assumptions> slots;
  /// The range's ends, and every view's extents, byte strides and span of bytes, lie in [0, 2^31).
  bool narrow = false;
  /// Each view's address and strides are multiples of the greatest power of two, up to 16, that
  /// divides the size of its element.
  bool aligned = false;
  /// It serves listed launches, such as those over a field's active cells, and no others.
  bool listed = false;
  Shape box;  ///< The extents of a listed launch, unless it has rank 0.

  /// Whether code for this variant is right for a launch of which `facts` holds.
  bool serves(const Variant& facts) const;

  friend bool operator==(const Variant&, const Variant&) = default;
};

/// One variant of one kernel within an image.
struct Entry {
  std::string kernel;  ///< Its Signature::name.
  Variant variant;
  std::string symbol;
  /// On a GPU, the bytes that one block's reductions take, a multiple of 8; 0 if there are none.
  std::uint32_t partial_bytes = 0;
  /// On a CPU, how many work items run at once in vector registers. Otherwise 1.
  int lanes = 1;
  /// What the compiler chose and why, for people to read. The wording may change.
  std::vector<std::string> notes;
  /// For a kernel with a Group: its items, and the shared memory that its Shared arrays, barriers
  /// and scans take. Otherwise 0.
  std::uint32_t group_items = 0;
  std::uint64_t shared_bytes = 0;

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// Code for one target, in the form that its driver loads: for a CPU, an ELF shared object.
struct Image {
  Target target;
  std::vector<Entry> entries;
  std::vector<std::byte> code;
  bool debug = false;  ///< Whether it has line tables, which a debugger needs to be able to read.

  friend bool operator==(const Image&, const Image&) = default;
};

}  // namespace kiln
