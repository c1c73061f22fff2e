// Fuzzes the parameter reader. Any input is refused as an invalid file, or else survives a round
// trip.
#include <algorithm>
#include <cstdlib>
#include <kiln/error.hpp>

#include "core/graph/params_format.hpp"

using kiln::detail::StoredTensor;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<StoredTensor> tensors;
  try {
    tensors = kiln::detail::decode_params(std::as_bytes(std::span(data, size)));
  } catch (const kiln::Error& error) {
    if (error.code() != kiln::ErrorCode::invalid_file) throw;
    return 0;
  }
  std::vector<std::span<std::byte>> rooms;
  const std::vector<std::byte> blob = kiln::detail::encode_params(tensors, rooms);
  for (std::size_t i = 0; i < tensors.size(); ++i)
    std::ranges::copy(tensors[i].bytes, rooms[i].begin());
  const auto same = [](const StoredTensor& a, const StoredTensor& b) {
    return a.name == b.name && a.dtype == b.dtype && a.shape == b.shape &&
           std::ranges::equal(a.bytes, b.bytes);
  };
  if (!std::ranges::equal(kiln::detail::decode_params(blob), tensors, same)) std::abort();
  return 0;
}
