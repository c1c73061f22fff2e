// Tensors, and the algorithms over them.
#include "bindings/python/native/convert.hpp"
#include "bindings/python/native/dlpack.hpp"

namespace kiln::python {
namespace {

std::string dtype_name(const Tensor& tensor) { return tensor.dtype().name(); }

nb::object to_numpy(const Tensor& tensor) {
  nb::object array = host("empty", tuple_of(tensor.shape()), dtype_name(tensor));
  const HostBuffer buffer(array);
  without_gil([&] { tensor.copy_to_bytes(buffer.bytes()); });
  return array;
}

nb::object only_element(const Tensor& tensor) {
  if (tensor.size() != 1) refuse("expected a tensor of one element, but it has {}", tensor.size());
  return to_numpy(tensor).attr("item")();
}

std::int64_t first_extent(const Tensor& tensor) {
  if (tensor.rank() == 0) throw nb::type_error("a tensor of rank 0 has no length");
  return tensor.shape()[0];
}

// `x[0] == 1` would otherwise be quietly false.
bool is_same(nb::handle self, nb::handle other) {
  if (number_of(other))
    throw nb::type_error("to compare a tensor's values, use item() or to_numpy()");
  return self.is(other);
}

Mark copy_to_async(const Tensor& tensor, nb::handle array) {
  host("check_fits", array, tuple_of(tensor.shape()), dtype_name(tensor));
  const HostBuffer buffer(array, PyBUF_WRITABLE);
  return without_gil([&] { return tensor.copy_to_bytes_async(buffer.bytes()); });
}

void copy_into(const Tensor& tensor, nb::handle source) {
  if (nb::isinstance<Tensor>(source)) {
    const auto& other = nb::cast<const Tensor&>(source);
    return without_gil([&] { tensor.copy_from(other); });
  }
  const HostValues values(source, tensor.dtype());
  if (values.type().shape != tensor.shape()) {
    refuse("cannot copy values of shape {} to a tensor of shape {}",
           values.type().shape.to_string(), tensor.shape().to_string());
  }
  without_gil([&] { tensor.copy_from_bytes(values.bytes()); });
}

Tensor sliced(const Tensor& tensor, int axis, const nb::slice& slice) {
  const auto [start, stop, step, count] = slice.compute(tensor.shape()[axis]);
  return count == 0 ? tensor.slice(axis, 0, 0) : tensor.slice(axis, start, stop, step);
}

Tensor selected(const Tensor& tensor, int axis, nb::handle key) {
  const std::optional<Argument> number = number_of(key);
  if (!number || number->kind() != Argument::Kind::signed_int) {
    throw nb::index_error("a tensor's subscripts are integers, slices and '...'");
  }
  const std::int64_t index = number->signed_int();
  const std::int64_t extent = tensor.shape()[axis];
  if (index < -extent || index >= extent) {
    throw nb::index_error(fmt::format("index {} is outside an axis of {}", index, extent).c_str());
  }
  return tensor.select(axis, index < 0 ? index + extent : index);
}

Tensor subscript(Tensor view, nb::handle key) {
  const nb::tuple keys =
      nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  int axis = 0;
  int keys_left = static_cast<int>(keys.size());
  for (const nb::handle part : keys) {
    --keys_left;
    if (part.is(nb::ellipsis())) {
      axis = std::max(axis, view.rank() - keys_left);
    } else if (axis >= view.rank()) {
      throw nb::index_error("there are more subscripts than the tensor has axes");
    } else if (nb::isinstance<nb::slice>(part)) {
      view = sliced(view, axis++, nb::borrow<nb::slice>(part));
    } else {
      view = selected(view, axis, part);
    }
  }
  return view;
}

void bind_algorithms(nb::module_& module) {
  module.def("exclusive_scan", &exclusive_scan, "out"_a, "values"_a, WithoutGil());
  module.def("inclusive_scan", &inclusive_scan, "out"_a, "values"_a, WithoutGil());
  module.def(
      "sort",
      [](const Tensor& keys, const Tensor* values) {
        values != nullptr ? sort(keys, *values) : sort(keys);
      },
      "keys"_a, "values"_a = nb::none(), WithoutGil());
  module.def("compact", &compact, "out"_a, "count"_a, "values"_a, "mask"_a, WithoutGil());
}

}  // namespace

void bind_tensor(nb::module_& module) {
  handle_class<Tensor>(module, "Tensor")
      .def_prop_ro("shape", [](const Tensor& self) { return tuple_of(self.shape()); })
      .def_prop_ro("strides", [](const Tensor& self) { return tuple_of(self.strides()); })
      .def_prop_ro("dtype", &dtype_name)
      .def_prop_ro("rank", &Tensor::rank)
      .def_prop_ro("size", &Tensor::size)
      .def_prop_ro("size_bytes", &Tensor::size_bytes)
      .def_prop_ro("device", [](const Tensor& self) { return self.device_info().id; })
      .def_prop_ro("address",
                   [](const Tensor& self) { return reinterpret_cast<std::uintptr_t>(self.data()); })
      .def_prop_ro("is_contiguous", &Tensor::is_contiguous)
      .def_prop_ro("is_read_only", &Tensor::is_read_only)
      .def("__getitem__", &subscript, "key"_a.none())
      .def(
          "reshape",
          [](const Tensor& self, nb::handle shape) { return self.reshape(shape_of(shape)); },
          "shape"_a)
      .def("transpose", nb::overload_cast<>(&Tensor::transpose, nb::const_))
      .def("swapaxes", nb::overload_cast<int, int>(&Tensor::transpose, nb::const_), "first"_a,
           "second"_a)
      .def("as_read_only", &Tensor::as_read_only)
      .def(
          "fill",
          [](const Tensor& self, nb::handle value) { fill_with(self, self.dtype(), value); },
          "value"_a)
      .def("copy_from", &copy_into, "source"_a)
      .def("to_numpy", &to_numpy)
      .def("copy_to_async", &copy_to_async, "array"_a, nb::keep_alive<0, 2>())
      .def("item", &only_element)
      .def("__bool__", [](const Tensor& self) { return nb::bool_(only_element(self)); })
      .def("__int__", [](const Tensor& self) { return nb::int_(only_element(self)); })
      .def("__float__", [](const Tensor& self) { return nb::float_(only_element(self)); })
      .def("__len__", &first_extent)
      .def("__iter__",
           [](const Tensor& self) {
             nb::list rows;
             for (std::int64_t i = 0; i < first_extent(self); ++i) rows.append(self.select(0, i));
             return nb::iter(rows);
           })
      .def("__eq__", &is_same, "other"_a.none())
      .def("__hash__", [](nb::handle self) { return reinterpret_cast<std::intptr_t>(self.ptr()); })
      .def(
          "__array__",
          [](const Tensor& self, nb::handle dtype, std::optional<bool> copy) {
            if (copy == false) throw nb::value_error("to share a tensor, use numpy.from_dlpack()");
            return dtype.is_none() ? to_numpy(self) : to_numpy(self).attr("astype")(dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", &dlpack_device)
      .def("__dlpack__", &export_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__repr__", [](const Tensor& self) {
        return fmt::format("<kiln.Tensor {}{} on {}>", dtype_name(self), self.shape().to_string(),
                           self.device_info().id);
      });
  bind_algorithms(module);
}

}  // namespace kiln::python
