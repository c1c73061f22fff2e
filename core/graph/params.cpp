#include <kiln/params.hpp>

#include "core/graph/params_format.hpp"
#include "platform/fail.hpp"

namespace kiln {

Params load_params(const Executor& executor, Bytes blob) {
  Params params;
  for (const detail::StoredTensor& stored : detail::decode_params(blob)) {
    params.emplace(stored.name, executor.upload_bytes(stored.bytes, stored.shape, stored.dtype));
  }
  return params;
}

std::vector<std::byte> save_params(const Params& params) {
  std::vector<detail::StoredTensor> stored;
  for (const auto& [name, tensor] : params) {
    if (!tensor)
      fail(ErrorCode::invalid_argument, "cannot save '{}', which is an empty Tensor handle", name);
    stored.push_back({name, tensor.dtype(), tensor.shape()});
  }
  std::vector<std::span<std::byte>> rooms;
  std::vector<std::byte> blob = detail::encode_params(stored, rooms);
  auto room = rooms.begin();
  for (const auto& entry : params) entry.second.copy_to_bytes(*room++);
  return blob;
}

}  // namespace kiln
