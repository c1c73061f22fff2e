// Typed calls into a driver that was loaded at run time.
#pragma once

#include "backends/gpu/driver.hpp"
#include "platform/fail.hpp"
#include "platform/library.hpp"

namespace kiln::gpu {

enum class Need : std::uint8_t { required, optional };

template <class Signature>
class Function;

template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
 public:
  Function(const platform::Library& library, const char* name, Need need)
      : pointer_(reinterpret_cast<Result (*)(Parameters...)>(library.find(name))), name_(name) {
    if (pointer_ == nullptr && need == Need::required) {
      fail(ErrorCode::device_unavailable, "the driver is too old or incomplete: it has no {}",
           name);
    }
  }

  explicit operator bool() const { return pointer_ != nullptr; }

  Status operator()(Parameters... arguments) const { return {pointer_(arguments...), name_}; }

  /// For a function that returns something other than a status.
  Result value(Parameters... arguments) const { return pointer_(arguments...); }

  /// Calls a function whose first parameter receives a new object.
  template <class... Rest>
  Status create(Handle& handle, Rest... rest) const {
    return create_as(pointer_, handle, rest...);
  }

 private:
  template <class Object, class... Others, class... Rest>
  Status create_as(Result (*pointer)(Object*, Others...), Handle& handle, Rest... rest) const {
    Object object{};
    const Status status{pointer(&object, rest...), name_};
    if (status.ok()) handle = reinterpret_cast<Handle>(object);
    return status;
  }

  Result (*pointer_)(Parameters...);
  const char* name_;
};

}  // namespace kiln::gpu

// These turn a driver's lists of functions into the members of a struct that has a `library`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a member's name.
#define KILN_GPU_REQUIRED_MEMBER(name, type) \
  kiln::gpu::Function<type> name{library, #name, kiln::gpu::Need::required};
#define KILN_GPU_OPTIONAL_MEMBER(name, type) \
  kiln::gpu::Function<type> name{library, #name, kiln::gpu::Need::optional};
// NOLINTEND(bugprone-macro-parentheses)
