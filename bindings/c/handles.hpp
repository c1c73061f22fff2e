// What every function of the C API needs: handles, checks of pointers, and statuses.
#pragma once

#include <kiln/kiln.h>

#include <atomic>
#include <cstring>
#include <kiln/kiln.hpp>
#include <memory>

#include "platform/fail.hpp"

namespace kiln::c {

/// What each handle points to. Its type is checked at each use, since C converts pointers freely.
struct Handle {
  explicit Handle(const char* type_name) : type(type_name) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;

  const char* type;
  std::atomic<std::uint64_t> references{1};
};

template <class T>
struct Holder final : Handle {
  Holder(const char* type_name, T held) : Handle(type_name), object(std::move(held)) {}
  T object;
};

template <class Opaque>
struct Traits;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define KILN_C_HANDLE(Opaque, Class)         \
  template <>                                \
  struct Traits<Opaque> {                    \
    using Type = Class;                      \
    static constexpr char kName[] = #Opaque; \
  }
// NOLINTEND(bugprone-macro-parentheses)
KILN_C_HANDLE(KilnExecutor, Executor);
KILN_C_HANDLE(KilnTensor, Tensor);
KILN_C_HANDLE(KilnField, SparseField);
KILN_C_HANDLE(KilnModule, Module);
KILN_C_HANDLE(KilnKernel, Kernel);
KILN_C_HANDLE(KilnRecording, Recording);
KILN_C_HANDLE(KilnFunction, Function);
KILN_C_HANDLE(KilnGraph, Graph);
#undef KILN_C_HANDLE

template <class Opaque>
bool is(const void* handle) {
  return handle != nullptr && static_cast<const Handle*>(handle)->type == Traits<Opaque>::kName;
}

[[noreturn]] void refuse_handle(const void* handle, const char* expected);

template <class Opaque>
const auto& get(Opaque* handle) {
  if (!is<Opaque>(handle)) refuse_handle(handle, Traits<Opaque>::kName);
  return static_cast<Holder<typename Traits<Opaque>::Type>*>(reinterpret_cast<Handle*>(handle))
      ->object;
}

template <class Opaque>
using Owned = std::unique_ptr<Opaque, decltype(&kiln_release)>;

template <class Opaque>
Owned<Opaque> make(typename Traits<Opaque>::Type object) {
  Handle* handle = new Holder(Traits<Opaque>::kName, std::move(object));
  return {reinterpret_cast<Opaque*>(handle), kiln_release};
}

/// Returns `pointer`, or throws if it is null. `name` is its parameter's.
template <class Pointer>
Pointer needed(Pointer pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorCode::invalid_argument, "'{}' is null", name);
  return pointer;
}

template <class T>
std::span<T> array(T* first, std::size_t count, const char* name) {
  return {count == 0 ? first : needed(first, name), count};
}

inline Bytes bytes(const void* data, std::size_t size) {
  return array(static_cast<const std::byte*>(data), size, "data");
}

Shape shape_of(int rank, const std::int64_t* extents);

template <class Opaque>
auto by_name(const char* const* names, Opaque* const* handles, std::size_t count) {
  std::map<std::string, typename Traits<Opaque>::Type> objects;
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = needed(needed(names, "names")[i], "names[i]");
    if (!objects.emplace(name, get(needed(handles, "handles")[i])).second)
      fail(ErrorCode::invalid_argument, "'{}' is given twice", name);
  }
  return objects;
}

/// The caller's options, which may be of an earlier release and so shorter.
template <class Options>
Options options_of(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  if (given->size < sizeof given->size || given->size > sizeof options) {
    fail(ErrorCode::invalid_argument,
         "the options have a size of {}; set it to their sizeof, which this release takes up to {}",
         given->size, sizeof options);
  }
  std::memcpy(&options, given, given->size);
  return options;
}

/// Copies a shape and a type's name to a struct that has `rank`, `shape` and `dtype`.
template <class Info>
void describe(const DataType& dtype, const Shape& shape, Info& info) {
  ElementType{dtype}.name().copy(info.dtype, sizeof info.dtype - 1);
  info.rank = shape.rank();
  std::ranges::copy(shape, info.shape);
}

/// Inside a catch block: keeps the exception's message, and returns its status.
KilnStatus report_exception() noexcept;

template <class Body>
KilnStatus guarded(const Body& body) noexcept {
  try {
    body();
    return KILN_OK;
  } catch (...) {
    return report_exception();
  }
}

/// Sets `*out` to a handle of what `body` returns.
template <class Opaque, class Body>
KilnStatus create(Opaque** out, const Body& body) noexcept {
  return guarded([&] {
    needed(out, "out");
    *out = make<Opaque>(body()).release();
  });
}

/// How many failures this thread has had.
std::uint64_t failure_count();
[[noreturn]] void throw_callback_failure(KilnStatus status, bool has_message);

/// Runs the caller's code, and turns its failure into an exception.
template <class Body>
void call_back(const Body& body) {
  const std::uint64_t before = failure_count();
  if (const KilnStatus status = body(); status != KILN_OK)
    throw_callback_failure(status, failure_count() != before);
}

KilnStatus visit_names(const std::function<std::vector<std::string>()>& list, KilnNameVisitor visit,
                       void* context);

}  // namespace kiln::c
