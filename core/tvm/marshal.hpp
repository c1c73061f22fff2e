// Values to and from a library's code.
#pragma once

#include <kiln/executor.hpp>
#include <kiln/value.hpp>

#include "core/tvm/abi.hpp"

namespace kiln::tvm {

int legacy_tag(Tag tag);
/// Throws unsupported for a kind that Kiln cannot pass.
Tag from_legacy_tag(int tag);

/// For any value but a string, bytes or a tensor, which need memory. Throws unsupported for a
/// function, module or field.
Any to_any(const Value& value, Abi abi);

/// For any value but a tensor. Strings and bytes are copied.
Value from_any(const Any& any, Abi abi);

/// Null if it is no tensor.
const DLTensor* tensor_in(const Any& any);
/// Uses its memory in place.
Tensor wrap(const Executor& executor, const DLTensor& tensor);

/// Drops the reference that a result holds, if it is an object.
void release(const Any& result);

}  // namespace kiln::tvm
