// What the profilers and the cache report.
#include <array>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {
namespace {

template <class Owner>
auto in_seconds(std::chrono::nanoseconds Owner::* member) {
  return [member](const Owner& owner) { return seconds_of(owner.*member); };
}

void bind_totals(nb::module_& module) {
  nb::class_<MemoryStats>(module, "MemoryStats")
      .def_ro("used_bytes", &MemoryStats::used_bytes)
      .def_ro("peak_used_bytes", &MemoryStats::peak_used_bytes)
      .def_ro("reserved_bytes", &MemoryStats::reserved_bytes)
      .def_ro("peak_reserved_bytes", &MemoryStats::peak_reserved_bytes)
      .def_ro("largest_free_bytes", &MemoryStats::largest_free_bytes)
      .def_ro("allocations", &MemoryStats::allocations)
      .def_ro("slabs", &MemoryStats::slabs)
      .def("__repr__", &repr_of_record);
  nb::class_<CacheStats>(module, "CacheStats")
      .def_ro("source_compiles", &CacheStats::source_compiles)
      .def_ro("source_hits", &CacheStats::source_hits)
      .def_ro("image_compiles", &CacheStats::image_compiles)
      .def_ro("image_hits", &CacheStats::image_hits)
      .def("__repr__", &repr_of_record);
  module.def("cache_stats", &cache_stats);
}

}  // namespace

void bind_profile(nb::module_& module) {
  bind_totals(module);
  nb::class_<KernelProfile>(module, "KernelProfile")
      .def_ro("name", &KernelProfile::name)
      .def_ro("count", &KernelProfile::count)
      .def_prop_ro("total", in_seconds(&KernelProfile::total))
      .def_prop_ro("min", in_seconds(&KernelProfile::min))
      .def_prop_ro("max", in_seconds(&KernelProfile::max))
      .def("__repr__", &repr_of_record);
  nb::class_<ProfileEvent>(module, "ProfileEvent")
      .def_prop_ro("kind",
                   [](const ProfileEvent& self) {
                     constexpr std::array kNames{"launch", "copy", "compile"};
                     return kNames.at(static_cast<std::size_t>(self.kind));
                   })
      .def_prop_ro("name", [](const ProfileEvent& self) { return text_of(self.name); })
      .def_prop_ro("start", in_seconds(&ProfileEvent::start))
      .def_prop_ro("duration", in_seconds(&ProfileEvent::duration))
      .def_ro("amount", &ProfileEvent::amount)
      .def("__repr__", &repr_of_record);
  nb::class_<Profile>(module, "Profile")
      .def_ro("device", &Profile::device)
      .def_ro("kernels", &Profile::kernels, nb::rv_policy::copy)
      .def_ro("events", &Profile::events, nb::rv_policy::copy)
      .def_ro("dropped_events", &Profile::dropped_events)
      .def("to_trace_json", &Profile::to_trace_json)
      .def(
          "save_trace",
          [](const Profile& self, nb::handle path) { self.save_trace(path_of(path)); }, "path"_a)
      .def("__str__", &Profile::to_string);
}

}  // namespace kiln::python
