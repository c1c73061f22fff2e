// Ranges, kernels and modules.
#include "bindings/python/native/arguments.hpp"

namespace kiln::python {
namespace {

template <class Use>
auto with_range(nb::handle range, const Use& use) {
  if (nb::isinstance<Range>(range)) return use(nb::cast<const Range&>(range));
  if (nb::isinstance<ActiveRange>(range)) return use(nb::cast<const ActiveRange&>(range));
  if (nb::isinstance<CountedRange>(range)) return use(nb::cast<const CountedRange&>(range));
  if (nb::isinstance<Tensor>(range))
    refuse("expected a range, which comes first, but was given a tensor");
  return use(Range(shape_of(range)));
}

void launch(const Kernel& kernel, nb::handle range, const nb::args& positional,
            const nb::kwargs& named) {
  with_range(range, [&](const auto& items) {
    const Arguments arguments(kernel.signature(), positional, named);
    without_gil([&] { kernel.launch(items, arguments.all()); });
  });
}

nb::object call(const Kernel& kernel, const nb::args& positional, const nb::kwargs& named) {
  const Arguments arguments(kernel.signature(), positional, named);
  const ElementType type = kernel.signature().result.value_or(ElementType{});
  const nb::object array = host("empty", tuple_of(type.shape), type.scalar.name());
  const HostBuffer buffer(array);
  without_gil([&] { kernel.call(arguments.all(), type, buffer.bytes().data()); });
  return type.shape.rank() == 0 ? array.attr("item")() : array;
}

void bind_ranges(nb::module_& module) {
  nb::class_<Range>(module, "Range")
      .def(
          "__init__",
          [](Range* self, nb::handle begin, nb::handle end) {
            new (self) Range(shape_of(begin), shape_of(end));
          },
          "begin"_a, "end"_a)
      .def_prop_ro("begin", [](const Range& self) { return tuple_of(self.begin()); })
      .def_prop_ro("end", [](const Range& self) { return tuple_of(self.end()); })
      .def("__repr__", [](const Range& self) {
        return nb::str("Range({}, {})").format(tuple_of(self.begin()), tuple_of(self.end()));
      });
  handle_class<CountedRange>(module, "CountedRange").def(nb::init<Tensor>(), "count"_a);
}

void bind_modules(nb::module_& module) {
  handle_class<Module>(module, "Module")
      .def_static(
          "from_functions",
          [](std::string name, const nb::dict& functions) {
            std::map<std::string, Function> converted;
            for (const auto [key, function] : functions) {
              converted[nb::str(key).c_str()] = value_of(function).as<Function>();
            }
            return Module::from_functions(std::move(name), converted);
          },
          "name"_a, "functions"_a)
      .def_prop_ro("name", [](const Module& self) { return text_of(self.name()); })
      .def("kernel", &Module::kernel, "name"_a, WithoutGil())
      .def("function", &Module::function, "name"_a, WithoutGil())
      .def("function_names", &Module::function_names)
      .def("import_module", &Module::import, "other"_a)
      .def("imports", &Module::imports)
      .def("__repr__",
           [](const Module& self) { return text_of("<kiln.Module " + self.name() + ">"); });
}

}  // namespace

void bind_kernel(nb::module_& module) {
  bind_ranges(module);
  handle_class<Kernel>(module, "Kernel")
      .def_prop_ro("name", [](const Kernel& self) { return self.signature().name; })
      .def_prop_ro("signature", [](const Kernel& self) { return self.signature().to_string(); })
      // With no names of their own, these leave every name to the kernel's parameters.
      .def("launch", &launch)
      .def("call", &call)
      .def(
          "function",
          [](const Kernel& self, nb::handle range) {
            if (range.is_none()) return self.function();
            return with_range(range, [&](const auto& items) { return self.function(items); });
          },
          "range"_a = nb::none())
      .def(
          "notes",
          [](const Kernel& self) {
            std::vector<std::vector<std::string>> notes;
            for (const Entry& entry : self.entries()) notes.push_back(entry.notes);
            return notes;
          },
          WithoutGil())
      .def("__repr__",
           [](const Kernel& self) { return "<kiln.Kernel " + self.signature().to_string() + ">"; });
  bind_modules(module);
}

}  // namespace kiln::python
