// Each part of the module `kiln._native`. Its contracts are in ../kiln/_native.pyi.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <kiln/kiln.hpp>

#include "bindings/python/native/gil.hpp"

namespace kiln::python {

using namespace nb::literals;

void bind_executor(nb::module_& module);
void bind_field(nb::module_& module);
void bind_function(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_profile(nb::module_& module);
void bind_remote(nb::module_& module);
void bind_tensor(nb::module_& module);

}  // namespace kiln::python
