// Scan, sort and compaction. They are queued like launches, can be recorded, and need no compiler.
//
// The tensors of one call belong to one executor, whose memory also provides the scratch. They may
// have any strides.
#pragma once

#include <kiln/export.hpp>
#include <kiln/tensor.hpp>

namespace kiln {

/// Sets `out[i]` to the sum of `in[0]` up to, but without, `in[i]`. Both have rank 1, one length
/// and one type: a 32- or 64-bit integer or float. They may overlap. Integers wrap around. The
/// order of a sum of floats depends only on the device and the length.
KILN_API void exclusive_scan(const Tensor& out, const Tensor& in);
/// The same, with `in[i]`.
KILN_API void inclusive_scan(const Tensor& out, const Tensor& in);

/// Puts `keys` in ascending order, and keeps that of equal ones. They have rank 1, are 32- or
/// 64-bit integers or floats, and number less than 2^32. -0 equals +0, and every NaN comes last.
KILN_API void sort(const Tensor& keys);
/// Also moves `values[i]` with `keys[i]`. The values have any type and any further axes, and do not
/// overlap the keys.
KILN_API void sort(const Tensor& keys, const Tensor& values);

/// Copies each `values[i]` whose `mask[i]` is not zero to the start of `out`, in order, and sets
/// `count` to how many there are. The rest of `out` stays as it is.
///
/// `out` has the shape and type of `values`, which are as in sort(), and may overlap them. `mask`
/// has rank 1, and holds bools or integers. `count` is a uint32 of rank 0, as CountedRange takes.
KILN_API void compact(const Tensor& out, const Tensor& count, const Tensor& values,
                      const Tensor& mask);

}  // namespace kiln
