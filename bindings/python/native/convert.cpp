#include "bindings/python/native/convert.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::python {
namespace {

std::int64_t integer_of(nb::handle object) {
  if (PyIndex_Check(object.ptr()) == 0) {
    refuse("a shape or range holds integers, but was given {}", describe(object));
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), PyExc_OverflowError);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    refuse("{} is no integer of 64 bits", nb::repr(object).c_str());
  }
  return value;
}

}  // namespace

std::string describe(nb::handle object) {
  return fmt::format("an object of type {}", nb::inst_name(object).c_str());
}

std::string describe_for_tensor(nb::handle object) {
  return describe(object) + (nb::hasattr(object, "__dlpack__")
                                 ? "; an executor's from_dlpack() or upload() makes a tensor of it"
                                 : "");
}

nb::object repr_of_record(nb::handle record) { return host("repr_of_record", record); }

Shape shape_of(nb::handle object) {
  // Most launches give an int, which is spared the failing lookup of `ndim`.
  if (PyLong_Check(object.ptr())) return {integer_of(object)};
  if (!nb::isinstance<nb::tuple>(object) && !nb::isinstance<nb::list>(object) &&
      !nb::getattr(object, "ndim", nb::none()).equal(nb::int_(1))) {
    return {integer_of(object)};
  }
  Shape shape;
  for (const nb::handle extent : object) shape.push_back(integer_of(extent));
  return shape;
}

nb::tuple tuple_of(const Shape& shape) {
  nb::list extents;
  for (const std::int64_t extent : shape) extents.append(extent);
  return nb::tuple(extents);
}

ElementType element_type_of(nb::handle object) {
  if (nb::isinstance<ElementType>(object)) return nb::cast<ElementType>(object);
  return ElementType::parse(nb::cast<std::string>(host("type_name", object)));
}

Shape with_lanes(Shape shape, const ElementType& type) {
  for (const std::int64_t extent : type.shape) shape.push_back(extent);
  return shape;
}

std::string path_of(nb::handle object) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(object.ptr(), static_cast<void*>(&encoded)) == 0) {
    throw nb::python_error();
  }
  return nb::steal<nb::bytes>(encoded).c_str();
}

std::chrono::nanoseconds duration_of(double seconds) {
  constexpr double kLongest = 1e9;  // Thirty years, which a clock can still add to the present.
  if (!(seconds >= 0)) refuse("a time is {} seconds, but cannot be negative", seconds);
  return std::chrono::nanoseconds(std::llround(std::min(seconds, kLongest) * 1e9));
}

nb::str text_of(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

std::optional<Argument> number_of(nb::handle object) {
  PyObject* const pointer = object.ptr();
  if (PyFloat_Check(pointer)) return PyFloat_AsDouble(pointer);
  if (PyBool_Check(pointer)) return pointer == Py_True;
  if (PyLong_Check(pointer)) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(pointer, &overflow);
    if (overflow == 0) return value;
    if (std::uint64_t large = 0; nb::try_cast(object, large)) return large;
    refuse("the integer {} does not fit 64 bits", nb::repr(object).c_str());
  }
  if (!nb::hasattr(object, "dtype")) return std::nullopt;
  const nb::object plain = host("plain_number", object);
  return plain.is_none() ? std::nullopt : number_of(plain);
}

HostBuffer::HostBuffer(nb::handle object, int flags) {
  if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) {
    PyErr_Clear();
    refuse("expected adjacent bytes{}, but was given {}",
           flags == PyBUF_WRITABLE ? " to write" : "", describe(object));
  }
}

HostValues::HostValues(nb::handle object, const std::optional<DataType>& dtype)
    : HostValues(host("as_array", object, dtype ? nb::cast(dtype->name()) : nb::none())) {
  if (dtype) type_.scalar = *dtype;  // Raw bytes do not say how a struct is aligned.
}

HostValues::HostValues(const nb::object& array)
    : buffer_(array),
      type_{element_type_of(array.attr("dtype")).scalar, shape_of(array.attr("shape"))} {}

std::shared_ptr<nb::object> share(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* owned) {
            if (Py_IsInitialized() == 0) owned->release();
            if (!owned->is_valid()) return delete owned;
            const HeldGil acquired;
            delete owned;
          }};
}

}  // namespace kiln::python
