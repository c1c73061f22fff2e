// Data types as DLPack and TVM number them.
#pragma once

#include <kiln/data_type.hpp>
#include <optional>

#include "core/tensor/dlpack.hpp"

namespace kiln::detail {

/// Lanes become an axis. Throws unsupported for a type that no tensor can hold.
ElementType from_type_code(const DLDataType& type);

/// Nothing for a struct or a Mat.
std::optional<DLDataType> to_type_code(const ElementType& type);

/// Before it had DLPack's code, TVM called a bool an unsigned integer of one bit, held in a byte.
inline DLDataType from_legacy_bool(DLDataType type) {
  return type.code == kDLUInt && type.bits == 1 ? DLDataType{kDlpackBool, 8, type.lanes} : type;
}
inline DLDataType to_legacy_bool(DLDataType type) {
  return type.code == kDlpackBool ? DLDataType{kDLUInt, 1, type.lanes} : type;
}

}  // namespace kiln::detail
