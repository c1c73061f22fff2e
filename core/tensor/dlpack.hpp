// DLPack 1.x, whichever version of its header is installed.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

#ifndef DLPACK_MAJOR_VERSION
struct DLPackVersion {
  std::uint32_t major;
  std::uint32_t minor;
};

struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace kiln::detail {

inline constexpr std::uint32_t kDlpackMajorVersion = 1;
inline constexpr std::uint64_t kDlpackReadOnly = 1;  ///< A bit of `flags`.
inline constexpr std::uint8_t kDlpackBool = 6;       ///< A type code.

}  // namespace kiln::detail
