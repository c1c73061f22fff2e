// Packed functions, and the values that they pass.
#include <nanobind/operators.h>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {
namespace {

Function function_of(nb::handle callable) {
  if (nb::isinstance<Function>(callable)) return nb::cast<Function>(callable);
  if (PyCallable_Check(callable.ptr()) == 0) {
    refuse("expected a function, but was given {}", describe(callable));
  }
  return [shared = share(nb::borrow(callable))](Values values) {
    const HeldGil acquired;
    nb::list objects;
    for (const Value& value : values) objects.append(object_of(value));
    return value_of(call_python(*shared, nb::tuple(objects)));
  };
}

Value value_of_number(const Argument& number) {
  switch (number.kind()) {
    case Argument::Kind::signed_int:
      return number.signed_int();
    case Argument::Kind::unsigned_int:
      return number.unsigned_int();
    case Argument::Kind::boolean:
      return number.boolean();
    default:
      return number.floating();
  }
}

void bind_value_types(nb::module_& module) {
  nb::class_<ElementType>(module, "DataType")
      .def(
          "__init__",
          [](ElementType* self, nb::handle dtype) {
            new (self) ElementType(element_type_of(dtype));
          },
          "dtype"_a)
      .def_prop_ro("name", &ElementType::name)
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression): nanobind's spelling.
      .def("__hash__", [](const ElementType& self) { return nb::hash(nb::cast(self.name())); })
      .def("__repr__", [](const ElementType& self) { return "DataType('" + self.name() + "')"; });
  nb::class_<DeviceId>(module, "DeviceId")
      .def(nb::init<std::int32_t, std::int32_t>(), "type"_a = 1, "ordinal"_a = 0)
      .def_ro("type", &DeviceId::type)
      .def_ro("ordinal", &DeviceId::ordinal)
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", [](DeviceId self) { return std::bit_cast<std::int64_t>(self); })
      .def("__repr__",
           [](DeviceId self) { return fmt::format("DeviceId({}, {})", self.type, self.ordinal); });
}

}  // namespace

Value value_of(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<Tensor>(object)) return nb::cast<const Tensor&>(object);
  if (const std::optional<Argument> number = number_of(object)) return value_of_number(*number);
  if (nb::isinstance<nb::str>(object)) {
    if (std::string_view text; nb::try_cast(object, text)) return text;
    refuse("{} cannot be written in UTF-8", nb::repr(object).c_str());
  }
  if (nb::isinstance<SparseField>(object)) return nb::cast<const SparseField&>(object);
  if (nb::isinstance<Module>(object)) return nb::cast<const Module&>(object);
  if (nb::isinstance<ElementType>(object)) return nb::cast<const ElementType&>(object);
  if (nb::isinstance<DeviceId>(object)) return nb::cast<DeviceId>(object);
  if (PyCallable_Check(object.ptr()) != 0) return function_of(object);
  if (PyObject_CheckBuffer(object.ptr()) != 0 && !nb::hasattr(object, "__dlpack__")) {
    if (nb::isinstance(object, import_python("ctypes").attr("c_void_p"))) {
      const nb::object address = object.attr("value");
      return reinterpret_cast<void*>(address.is_none() ? 0 : nb::cast<std::uintptr_t>(address));
    }
    return Bytes(HostBuffer(object).bytes());
  }
  refuse("a packed function cannot pass {}", describe_for_tensor(object));
}

std::vector<Value> values_of(const nb::args& objects) {
  std::vector<Value> values;
  values.reserve(objects.size());
  for (const nb::handle object : objects) values.push_back(value_of(object));
  return values;
}

nb::object object_of(const Value& value) {
  switch (value.kind()) {
    case ValueKind::none:
      break;
    case ValueKind::boolean:
      return nb::cast(value.as<bool>());
    case ValueKind::integer:
      return nb::cast(value.as<std::int64_t>());
    case ValueKind::floating:
      return nb::cast(value.as<double>());
    case ValueKind::device:
      return nb::cast(value.as<DeviceId>());
    case ValueKind::handle:
      return import_python("ctypes").attr("c_void_p")(
          reinterpret_cast<std::uintptr_t>(value.as<void*>()));
    case ValueKind::string:
      return text_of(value.as<std::string_view>());
    case ValueKind::bytes:
      if (value.is_large_integer()) return nb::cast(value.as<std::uint64_t>());
      return bytes_of(value.as<Bytes>());
    case ValueKind::data_type:
      return nb::cast(value.as<ElementType>(), nb::rv_policy::copy);
    case ValueKind::tensor:
      return nb::cast(value.as<Tensor>(), nb::rv_policy::copy);
    case ValueKind::field:
      return nb::cast(value.as<SparseField>(), nb::rv_policy::copy);
    case ValueKind::function:
      return nb::cast(value.as<Function>(), nb::rv_policy::copy);
    case ValueKind::module:
      return nb::cast(value.as<Module>(), nb::rv_policy::copy);
  }
  return nb::none();
}

TimeEvaluatorOptions timing_of(int number, int repeat, double min_time) {
  return {number, repeat, duration_of(min_time)};
}

void bind_function(nb::module_& module) {
  bind_value_types(module);
  handle_class<Function>(module, "Function")
      .def(
          "__init__",
          [](Function* self, nb::handle callable) { new (self) Function(function_of(callable)); },
          "callable"_a)
      .def("__call__", [](const Function& self, const nb::args& objects) {
        const std::vector<Value> values = values_of(objects);
        return object_of(without_gil([&] { return self.call(values); }));
      });
  handle_class<TimeEvaluator>(module, "TimeEvaluator")
      .def(
          "__init__",
          [](TimeEvaluator* self, const Executor& executor, nb::handle function, int number,
             int repeat, double min_time) {
            new (self)
                TimeEvaluator(executor, function_of(function), timing_of(number, repeat, min_time));
          },
          "executor"_a, "function"_a, nb::kw_only(), "number"_a = TimeEvaluatorOptions{}.number,
          "repeat"_a = 1, "min_time"_a = 0.0)
      .def("__call__", [](const TimeEvaluator& self, const nb::args& objects) {
        const std::vector<Value> values = values_of(objects);
        return without_gil([&] { return self.measure(values); });
      });

  module.def(
      "register_function",
      [](std::string_view name, nb::handle function, bool override) {
        const Function converted = function_of(function);
        without_gil([&] { register_function(name, converted, override); });
      },
      "name"_a, "function"_a, nb::kw_only(), "override"_a = false);
  module.def("get_function", &get_function, "name"_a, WithoutGil());
  module.def("list_functions", &list_functions, WithoutGil());
  module.def("remove_function", &remove_function, "name"_a, WithoutGil());
}

}  // namespace kiln::python
