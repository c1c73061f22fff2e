#include "core/tvm/marshal.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/tensor/type_codes.hpp"
#include "platform/fail.hpp"

namespace kiln::tvm {
namespace {

// Where two legacy tags have one meaning, the first is the one to send.
struct LegacyTag {
  Tag tag;
  int legacy;
};
constexpr std::array<LegacyTag, 12> kLegacyTags{{{Tag::none, kLegacyNone},
                                                 {Tag::integer, 0},
                                                 {Tag::integer, 1},
                                                 {Tag::boolean, 15},
                                                 {Tag::floating, 2},
                                                 {Tag::handle, 3},
                                                 {Tag::data_type, 5},
                                                 {Tag::device, 6},
                                                 {Tag::tensor, 7},
                                                 {Tag::tensor, 13},
                                                 {Tag::string, 11},
                                                 {Tag::bytes, 12}}};

template <class T>
const T* pointer_in(const Any& any, std::size_t offset = 0) {
  return reinterpret_cast<const T*>(static_cast<std::uintptr_t>(any.word) + offset);
}

Value text_of(const ByteArray& array, bool is_string) {
  if (is_string) return std::string_view(array.data, array.size);
  return Bytes(std::as_bytes(std::span(array.data, array.size)));
}

}  // namespace

int legacy_tag(Tag tag) { return std::ranges::find(kLegacyTags, tag, &LegacyTag::tag)->legacy; }

Tag from_legacy_tag(int tag) {
  const auto known = std::ranges::find(kLegacyTags, tag, &LegacyTag::legacy);
  if (known == kLegacyTags.end())
    fail(ErrorCode::unsupported, "Kiln cannot take a value of TVM's type code {}", tag);
  return known->tag;
}

Any to_any(const Value& value, Abi abi) {
  switch (value.kind()) {
    case ValueKind::none:
      return {};
    case ValueKind::boolean:  // Every legacy release takes an integer, and only the last a bool.
      return {abi == Abi::legacy ? Tag::integer : Tag::boolean, 0, value.as<bool>()};
    case ValueKind::integer:
      return {Tag::integer, 0, static_cast<std::uint64_t>(value.as<std::int64_t>())};
    case ValueKind::floating:
      return {Tag::floating, 0, std::bit_cast<std::uint64_t>(value.as<double>())};
    case ValueKind::device:
      return {Tag::device, 0, std::bit_cast<std::uint64_t>(value.as<DeviceId>())};
    case ValueKind::handle:
      return {Tag::handle, 0, reinterpret_cast<std::uintptr_t>(value.as<void*>())};
    case ValueKind::data_type:
      if (const std::optional<DLDataType> code = detail::to_type_code(value.as<ElementType>())) {
        return {Tag::data_type, 0,
                std::bit_cast<std::uint32_t>(abi == Abi::legacy ? detail::to_legacy_bool(*code)
                                                                : *code)};
      }
      break;
    default:
      break;
  }
  fail(ErrorCode::unsupported, "TVM's code cannot be given {} here", value.to_string());
}

Value from_any(const Any& any, Abi abi) {
  switch (any.tag) {
    case Tag::none:
      return {};
    case Tag::integer:
      return static_cast<std::int64_t>(any.word);
    case Tag::boolean:  // Legacy code may set only the low byte.
      return (abi == Abi::legacy ? any.word & 0xFFU : any.word) != 0;
    case Tag::floating:
      return std::bit_cast<double>(any.word);
    case Tag::handle:
      return const_cast<void*>(pointer_in<void>(any));
    case Tag::data_type:
      return detail::from_type_code(detail::from_legacy_bool(
          std::bit_cast<DLDataType>(static_cast<std::uint32_t>(any.word))));
    case Tag::device:
      return std::bit_cast<DeviceId>(any.word);
    case Tag::string:
      return pointer_in<char>(any);
    case Tag::bytes:
      return text_of(*pointer_in<ByteArray>(any), false);
    case Tag::small_string:
    case Tag::small_bytes:
      return text_of({reinterpret_cast<const char*>(&any.word),
                      std::min<std::size_t>(any.small_size, sizeof any.word)},
                     any.tag == Tag::small_string);
    case Tag::string_object:
    case Tag::bytes_object:
      return text_of(*pointer_in<ByteArray>(any, sizeof(ObjectHeader)),
                     any.tag == Tag::string_object);
    default:
      fail(ErrorCode::unsupported, "Kiln cannot take a value of TVM's type index {} here",
           static_cast<int>(any.tag));
  }
}

const DLTensor* tensor_in(const Any& any) {
  if (any.tag == Tag::tensor_object) return pointer_in<DLTensor>(any, sizeof(ObjectHeader));
  return any.tag == Tag::tensor ? pointer_in<DLTensor>(any) : nullptr;
}

Tensor wrap(const Executor& executor, const DLTensor& tensor) {
  DLManagedTensor unowned{tensor, nullptr, nullptr};
  unowned.dl_tensor.dtype = detail::from_legacy_bool(tensor.dtype);
  return executor.from_dlpack(&unowned);
}

void release(const Any& result) {
  constexpr std::uint64_t kOneWeak = std::uint64_t{1} << 32U;
  constexpr int kDestroy = 1;
  constexpr int kFree = 2;
  if (static_cast<std::int32_t>(result.tag) < kFirstObjectTag) return;
  auto* object = const_cast<ObjectHeader*>(pointer_in<ObjectHeader>(result));
  const std::atomic_ref counts(object->counts);
  if (static_cast<std::uint32_t>(counts.fetch_sub(1)) != 1 || object->deleter == nullptr) return;
  // The strong references hold one weak one between them.
  object->deleter(object, kDestroy);
  if (counts.fetch_sub(kOneWeak) == kOneWeak) object->deleter(object, kFree);
}

}  // namespace kiln::tvm
