// Each part of the module `kiln._native`. Its contracts are in ../kiln/_native.pyi.
//
// Every call into Kiln that can wait, compile or log gives up the GIL first. Another thread may
// hold a lock that it needs, and itself need the GIL for a logger or a callback.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <kiln/kiln.hpp>

namespace kiln::python {

namespace nb = nanobind;
using namespace nb::literals;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Action>
auto without_gil(const Action& action) {
  const nb::gil_scoped_release released;
  return action();
}

void bind_executor(nb::module_& module);
void bind_field(nb::module_& module);
void bind_function(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_profile(nb::module_& module);
void bind_remote(nb::module_& module);
void bind_tensor(nb::module_& module);

}  // namespace kiln::python
