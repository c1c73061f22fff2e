// The bytes of TVM's parameter blob.
#pragma once

#include <cstddef>
#include <kiln/data_type.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kiln::detail {

inline constexpr std::uint64_t kMostParams = std::uint64_t{1} << 20U;
inline constexpr std::uint64_t kMostNameBytes = 4096;

/// It points into a blob.
struct StoredTensor {
  std::string_view name;
  DataType dtype;
  Shape shape;  ///< With any lanes as its last axis.
  std::span<const std::byte> bytes;
};

/// Throws invalid_file. It allocates only for tensors that are there.
std::vector<StoredTensor> decode_params(std::span<const std::byte> blob);

/// Makes a blob with zeros for each tensor's elements, and points `rooms` at those. It ignores the
/// tensors' own `bytes`.
std::vector<std::byte> encode_params(std::span<const StoredTensor> tensors,
                                     std::vector<std::span<std::byte>>& rooms);

}  // namespace kiln::detail
