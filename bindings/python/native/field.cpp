// Layouts and sparse fields.
#include <nanobind/stl/pair.h>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {
namespace {

template <Layout (Layout::*Add)(const Shape&) const>
Layout extended(const Layout& layout, nb::handle values) {
  return (layout.*Add)(shape_of(values));
}

template <void (SparseField::*Copy)(const Tensor&, const std::optional<Shape>&) const>
void copy_box(const SparseField& field, const Tensor& dense, nb::handle first) {
  const auto corner = first.is_none() ? std::nullopt : std::optional(shape_of(first));
  without_gil([&] { (field.*Copy)(dense, corner); });
}

void bind_layout(nb::module_& module) {
  nb::class_<Layout>(module, "Layout")
      .def(nb::init<int>(), "axes"_a)
      .def("dense", &extended<&Layout::dense>, "extents"_a)
      .def("pointer", &extended<&Layout::pointer>, "extents"_a)
      .def("bitmasked", &extended<&Layout::bitmasked>, "extents"_a)
      .def("dynamic", &Layout::dynamic, "max_cells"_a, "chunk"_a = 0)
      .def("at", &extended<&Layout::at>, "origin"_a)
      .def_prop_ro("rank", &Layout::rank)
      .def_prop_ro("origin", [](const Layout& self) { return tuple_of(self.origin()); })
      .def_prop_ro("extents", [](const Layout& self) { return tuple_of(self.extents()); })
      .def("__repr__", [](const Layout& self) { return "<kiln.Layout " + self.to_string() + ">"; });
}

}  // namespace

void bind_field(nb::module_& module) {
  bind_layout(module);
  handle_class<ActiveRange>(module, "ActiveRange");
  nb::class_<LevelCounts>(module, "LevelCounts")
      .def_ro("active", &LevelCounts::active)
      .def_ro("allocated", &LevelCounts::allocated)
      .def_ro("capacity", &LevelCounts::capacity)
      .def("__repr__", &repr_of_record);

  handle_class<SparseField>(module, "SparseField")
      .def_prop_ro("layout", [](const SparseField& self) { return self.layout(); })
      .def_prop_ro("dtype", [](const SparseField& self) { return self.element_type().name(); })
      .def(
          "active",
          [](const SparseField& self, std::optional<int> level) {
            return level ? self.active(*level) : self.active();
          },
          "level"_a = nb::none())
      .def("deactivate_all", &SparseField::deactivate_all, WithoutGil())
      .def(
          "fill",
          [](const SparseField& self, nb::handle value) {
            fill_with(self, self.element_type().scalar, value);
          },
          "value"_a)
      .def(
          "reserve",
          [](const SparseField& self, std::uint64_t entries, std::optional<int> level) {
            level ? self.reserve(*level, entries) : self.reserve(entries);
          },
          "entries"_a, nb::kw_only(), "level"_a = nb::none(), WithoutGil())
      .def("counts", &SparseField::counts, WithoutGil())
      .def("to_dense", &SparseField::to_dense, WithoutGil())
      .def("copy_to", &copy_box<&SparseField::copy_to>, "dense"_a, "first"_a = nb::none())
      .def("copy_from", &copy_box<&SparseField::copy_from>, "dense"_a, "first"_a = nb::none())
      .def(
          "cells",
          [](const SparseField& self) {
            const CellList cells = self.cells();
            return std::pair(cells.coordinates, cells.values);
          },
          WithoutGil())
      .def(
          "set_cells",
          [](const SparseField& self, const Tensor& coordinates, const Tensor& values) {
            self.set_cells({coordinates, values});
          },
          "coordinates"_a, "values"_a, WithoutGil());
}

}  // namespace kiln::python
