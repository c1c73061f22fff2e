#include "core/graph/params_format.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/tensor/layout.hpp"
#include "core/tensor/type_codes.hpp"
#include "platform/bytes.hpp"

namespace kiln::detail {
namespace {

constexpr std::uint64_t kListMagic = 0xF7E58D4F05049CB7;
constexpr std::uint64_t kTensorMagic = 0xDD5E40F096B4A13F;

struct TensorHead {
  std::uint64_t magic = kTensorMagic;
  std::uint64_t reserved = 0;
  std::int32_t device_type = kDLCPU;
  std::int32_t ordinal = 0;
  std::int32_t rank = 0;
  DLDataType type{};
};
static_assert(sizeof(TensorHead) == 32);

using Reader = platform::ByteReader;

void check_limit(std::uint64_t count, std::uint64_t most, const char* what, ErrorCode code) {
  if (count > most) fail(code, "there are {} {}, and the limit is {}", count, what, most);
}

std::vector<StoredTensor> read_names(Reader& reader) {
  const auto count = reader.take<std::uint64_t>();
  check_limit(count, kMostParams, "tensors", ErrorCode::invalid_file);
  Reader(reader).take(count * sizeof(TensorHead));
  std::vector<StoredTensor> tensors(count);
  std::unordered_set<std::string_view> names;
  for (StoredTensor& tensor : tensors) {
    const auto bytes = reader.take<std::uint64_t>();
    check_limit(bytes, kMostNameBytes, "bytes in a name", ErrorCode::invalid_file);
    tensor.name = platform::as_text(reader.take(bytes));
    if (!names.insert(tensor.name).second)
      fail(ErrorCode::invalid_file, "two tensors are named '{}'", tensor.name);
  }
  if (const auto again = reader.take<std::uint64_t>(); again != count) {
    fail(ErrorCode::invalid_file, "it has {} names for {} tensors", count, again);
  }
  return tensors;
}

void read_tensor(Reader& reader, StoredTensor& tensor) {
  const auto head = reader.take<TensorHead>();
  if (head.magic != kTensorMagic)
    fail(ErrorCode::invalid_file, "it does not begin as a tensor does");
  if (head.rank < 0 || head.rank > Shape::kMaxRank) {
    fail(ErrorCode::invalid_file, "it has {} axes, and the limit is {}", head.rank,
         Shape::kMaxRank);
  }
  const ElementType type = from_type_code(from_legacy_bool(head.type));
  tensor.dtype = type.scalar;
  for (int axis = 0; axis < head.rank; ++axis) tensor.shape.push_back(reader.take<std::int64_t>());
  for (const std::int64_t lanes : type.shape) tensor.shape.push_back(lanes);
  const auto bytes = reader.take<std::uint64_t>();
  if (const std::uint64_t needed = checked_bytes(tensor.shape, tensor.dtype); bytes != needed) {
    fail(ErrorCode::invalid_file, "it has {} bytes, and {}{} takes {}", bytes,
         tensor.dtype.to_string(), tensor.shape.to_string(), needed);
  }
  tensor.bytes = reader.take(bytes);
}

}  // namespace

std::vector<StoredTensor> decode_params(std::span<const std::byte> blob) {
  std::string place;
  try {
    Reader reader(blob);
    if (reader.take<std::uint64_t>() != kListMagic)
      fail(ErrorCode::invalid_file, "they are not a parameter blob of TVM's");
    reader.take<std::uint64_t>();
    std::vector<StoredTensor> tensors = read_names(reader);
    for (StoredTensor& tensor : tensors) {
      place = fmt::format("tensor '{}': ", tensor.name);
      read_tensor(reader, tensor);
    }
    place.clear();
    // A blob that was embedded as a string ends in zeros.
    if (std::ranges::count(reader.rest(), std::byte{0}) != std::ssize(reader.rest())) {
      fail(ErrorCode::invalid_file, "{} bytes follow the last tensor", reader.rest().size());
    }
    return tensors;
  } catch (const Error& error) {
    fail(ErrorCode::invalid_file, "cannot read the parameters: {}{}", place, error.what());
  }
}

std::vector<std::byte> encode_params(std::span<const StoredTensor> tensors,
                                     std::vector<std::span<std::byte>>& rooms) {
  check_limit(tensors.size(), kMostParams, "tensors", ErrorCode::invalid_argument);
  std::size_t most_bytes = 4 * sizeof(std::uint64_t);
  for (const StoredTensor& tensor : tensors) {
    check_limit(tensor.name.size(), kMostNameBytes, "bytes in a name", ErrorCode::invalid_argument);
    if (!to_type_code({tensor.dtype})) {
      fail(ErrorCode::unsupported, "cannot save '{}': TVM has no type for a {}", tensor.name,
           tensor.dtype.to_string());
    }
    most_bytes += tensor.name.size() + sizeof(TensorHead) +
                  ((Shape::kMaxRank + 2) * sizeof(std::uint64_t)) +
                  checked_bytes(tensor.shape, tensor.dtype);
  }
  platform::ByteWriter blob;
  blob.bytes.reserve(most_bytes);  // So that the rooms never move.
  const std::uint64_t count = tensors.size();
  blob.put(kListMagic, std::uint64_t{0}, count);
  for (const StoredTensor& tensor : tensors) blob.put_sized(platform::as_bytes(tensor.name));
  blob.put(count);
  for (const StoredTensor& tensor : tensors) {
    blob.put(TensorHead{.rank = tensor.shape.rank(), .type = *to_type_code({tensor.dtype})});
    for (const std::int64_t extent : tensor.shape) blob.put(extent);
    const std::uint64_t bytes = checked_bytes(tensor.shape, tensor.dtype);
    blob.put(bytes);
    blob.bytes.resize(blob.bytes.size() + bytes);
    rooms.push_back(std::span(blob.bytes).last(bytes));
  }
  return std::move(blob.bytes);
}

}  // namespace kiln::detail
