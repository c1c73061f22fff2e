#include "core/tvm/library_function.hpp"

#include <algorithm>

#include "core/launch/conversion.hpp"
#include "core/tensor/storage.hpp"
#include "core/tensor/type_codes.hpp"
#include "core/tvm/marshal.hpp"
#include "platform/float_environment.hpp"
#include "platform/hash.hpp"

namespace kiln::tvm {
namespace {

using detail::Access;

template <class T>
Any pointing_to(Tag tag, const T* object) {
  return {tag, 0, reinterpret_cast<std::uintptr_t>(object)};
}

bool are_same_elements(const Tensor& a, const Tensor& b) {
  return &detail::executor_of(a) == &detail::executor_of(b) && a.data() == b.data() &&
         a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides() &&
         a.is_read_only() == b.is_read_only();
}

}  // namespace

Value LibraryFunction::call(Values arguments) {
  Access::state(library_->executor())->refuse_in_recording("call a library of TVM's");
  BoundCall bound(*this, arguments);
  library_->executor().wait();
  return bound.run();
}

// NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): describe() sets a tensor's device.
BoundCall::BoundCall(const LibraryFunction& function, Values arguments,
                     const std::vector<bool>& lanes)
    : function_(function), abi_(function.library().abi()), rooms_(arguments.size()) {
  arguments_.reserve(arguments.size());
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    try {
      arguments_.push_back(
          describe(arguments[position], !lanes.empty() && lanes[position], rooms_[position]));
    } catch (const Error& error) {
      fail(error.code(), "function '{}', argument {}: {}", function.name(), position, error.what());
    }
    if (abi_ != Abi::legacy) continue;
    legacy_words_.push_back(arguments_.back().word);
    legacy_tags_.push_back(legacy_tag(arguments_.back().tag));
  }
}

Any BoundCall::describe(const Value& value, bool has_lanes, Room& room) {
  if (value.kind() == ValueKind::string) {
    room.text = value.as<std::string>();
    if (room.text.find('\0') != std::string::npos) {
      fail(ErrorCode::invalid_argument, "TVM would cut this string at its zero byte; pass bytes");
    }
    return pointing_to(Tag::string, room.text.c_str());
  }
  if (value.kind() == ValueKind::bytes) {
    room.bytes = {reinterpret_cast<const char*>(value.as<Bytes>().data()),
                  value.as<Bytes>().size()};
    return pointing_to(Tag::bytes, &room.bytes);
  }
  if (value.kind() != ValueKind::tensor) return to_any(value, abi_);

  const auto& tensor = value.as<Tensor>();
  const int rank = tensor.rank() - int{has_lanes};
  const std::optional<DLDataType> type =
      detail::to_type_code({tensor.dtype(), has_lanes ? Shape{tensor.shape()[rank]} : Shape{}});
  if (!type) fail(ErrorCode::unsupported, "TVM has no type for {}", value.to_string());
  room.tensor = {nullptr,
                 {kDLCPU, 0},
                 rank,
                 abi_ == Abi::legacy ? detail::to_legacy_bool(*type) : *type,
                 const_cast<std::int64_t*>(tensor.shape().begin()),
                 nullptr,
                 0};
  find_memory(tensor, room.tensor.data);
  return pointing_to(Tag::tensor, &room.tensor);
}

void BoundCall::find_memory(const Tensor& tensor, void*& data) {
  const bool is_own =
      &detail::executor_of(tensor) == Access::state(function_.library().executor()).get();
  if (is_own && tensor.is_contiguous() && !tensor.is_read_only() &&
      detail::address_of(tensor) % alignment_of(abi_) == 0) {
    data = detail::host_pointer_of(tensor);
    return;
  }
  const auto same = std::ranges::find_if(
      copies_, [&](const Copy& copy) { return are_same_elements(*copy.tensor, tensor); });
  (same != copies_.end() ? *same : copies_.emplace_back(Copy{&tensor})).users.push_back(&data);
}

Value BoundCall::run() {
  Frame frame(function_.library());
  for (Copy& copy : copies_) {
    const std::size_t bytes = copy.tensor->size_bytes();
    copy.bytes = {static_cast<std::byte*>(frame.take_workspace(bytes)), bytes};
    for (void** user : copy.users) *user = copy.bytes.data();
    copy.tensor->copy_to_bytes(copy.bytes);
    copy.digest = platform::digest(copy.bytes);
  }
  Value result = invoke(frame);
  copy_back();
  for (const Copy& copy : copies_) frame.give_back_workspace(copy.bytes.data());
  return result;
}

Value BoundCall::invoke(const Frame& frame) {
  const platform::DefaultFloatEnvironment environment;
  const auto count = static_cast<int>(arguments_.size());
  Any result;
  int result_tag = kLegacyNone;
  const int status = abi_ == Abi::current ? reinterpret_cast<CurrentEntry>(function_.entry())(
                                                nullptr, arguments_.data(), count, &result)
                                          : reinterpret_cast<LegacyEntry>(function_.entry())(
                                                legacy_words_.data(), legacy_tags_.data(), count,
                                                &result.word, &result_tag, nullptr);
  if (status != 0) {
    try {
      std::rethrow_exception(frame.error(status));
    } catch (const Error& error) {
      // What a callee threw passes through as it is.
      if (error.code() != ErrorCode::call_failed) throw;
      fail(error.code(), "function '{}' of '{}' failed: {}", function_.name(),
           function_.library().name(), error.what());
    }
  }
  if (result_tag != kLegacyNone) result.tag = from_legacy_tag(result_tag);
  if (result.tag == Tag::none) return {};
  const std::unique_ptr<const Any, void (*)(const Any*)> owner(
      &result, [](const Any* any) { release(*any); });
  return from_any(result, abi_);
}

// Nothing says which arguments are outputs, and an input may overlap one that has changed.
void BoundCall::copy_back() const {
  for (const Copy& copy : copies_) {
    if (platform::digest(copy.bytes) == copy.digest) continue;
    if (copy.tensor->is_read_only()) {
      fail(ErrorCode::invalid_argument, "function '{}' writes to {}", function_.name(),
           detail::describe(*copy.tensor));
    }
    copy.tensor->copy_from_bytes(copy.bytes);
    detail::executor_of(*copy.tensor).wait();
  }
}

}  // namespace kiln::tvm
