// Python's objects as Kiln's shapes, types and host data. What does not fit throws
// invalid_argument.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <memory>
#include <optional>

#include "bindings/python/native/bindings.hpp"

namespace kiln::python {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorCode::invalid_argument, fmt::format(format, std::forward<Args>(args)...));
}

/// Such as "an object of type ndarray".
std::string describe(nb::handle object);
/// The same where a tensor would do, with advice for an array.
std::string describe_for_tensor(nb::handle object);

/// The `__repr__` of a class that has only attributes.
nb::object repr_of_record(nb::handle record);

/// Calls a function of ../kiln/_host.py.
template <class... Args>
nb::object host(const char* function, Args&&... args) {
  return call_python(import_python("kiln._host").attr(function),
                     nb::make_tuple(std::forward<Args>(args)...));
}

/// From an integer, or a sequence of them.
Shape shape_of(nb::handle object);
nb::tuple tuple_of(const Shape& shape);

ElementType element_type_of(nb::handle object);
/// With the type's lanes as its last axes.
Shape with_lanes(Shape shape, const ElementType& type);

std::string path_of(nb::handle object);
std::chrono::nanoseconds duration_of(double seconds);
inline double seconds_of(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}
/// Bytes that are not UTF-8 are replaced, so that no message is lost.
nb::str text_of(std::string_view text);
inline nb::bytes bytes_of(Bytes bytes) { return nb::bytes(bytes.data(), bytes.size()); }

/// A bool, int or float, NumPy's included. Nothing for any other object.
std::optional<Argument> number_of(nb::handle object);

/// The adjacent bytes of an object, which stay in place while this lives.
class HostBuffer {
 public:
  explicit HostBuffer(nb::handle object, int flags = PyBUF_SIMPLE);
  ~HostBuffer() { PyBuffer_Release(&view_); }
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

/// Numbers, nested lists or an array, in row-major order, and converted to `dtype` if it is given.
class HostValues {
 public:
  HostValues(nb::handle object, const std::optional<DataType>& dtype);

  /// Their type, with their whole shape.
  const ElementType& type() const { return type_; }
  Bytes bytes() const { return buffer_.bytes(); }
  Argument argument() const { return Argument::from_bytes(bytes().data(), type_); }

 private:
  explicit HostValues(const nb::object& array);

  HostBuffer buffer_;
  ElementType type_;
};

/// Fills a tensor or a field, whose scalars are of `dtype`.
template <class Target>
void fill_with(const Target& target, const DataType& dtype, nb::handle value) {
  if (const std::optional<Argument> number = number_of(value)) {
    return without_gil([&] { target.fill(*number); });
  }
  const HostValues values(value, dtype);
  without_gil([&] { target.fill(values.argument()); });
}

/// A Python object that any thread may drop.
std::shared_ptr<nb::object> share(nb::object object);

/// What packed functions take and return.
Value value_of(nb::handle object);
std::vector<Value> values_of(const nb::args& objects);
nb::object object_of(const Value& value);
TimeEvaluatorOptions timing_of(int number, int repeat, double min_time);

}  // namespace kiln::python
