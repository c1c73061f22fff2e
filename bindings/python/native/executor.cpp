// Devices, executors, marks and recordings.
#include <algorithm>
#include <ranges>

#include "bindings/python/native/convert.hpp"
#include "bindings/python/native/dlpack.hpp"

namespace kiln::python {
namespace {

using Strings = std::vector<std::string>;
using Paths = std::vector<nb::object>;

void bind_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_ro("id", &DeviceInfo::id)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("targets", &DeviceInfo::targets)
      .def_ro("features", &DeviceInfo::features)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("max_group_items", &DeviceInfo::max_group_items)
      .def_ro("max_shared_bytes", &DeviceInfo::max_shared_bytes)
      .def("__repr__", [](const DeviceInfo& self) {
        return fmt::format("<kiln.DeviceInfo {}: {}>", self.id, self.name);
      });
  nb::class_<BackendStatus>(module, "BackendStatus")
      .def_ro("name", &BackendStatus::name)
      .def_ro("devices", &BackendStatus::devices, nb::rv_policy::copy)
      .def_ro("reason", &BackendStatus::reason)
      .def("__repr__", &repr_of_record);
  module.def("list_backends", &list_backends, WithoutGil());
}

void open_executor(Executor* self, std::string_view device, int threads, double spin_time,
                   bool repeatable, std::optional<std::uintptr_t> stream,
                   std::uint64_t max_scatter_bytes, bool cache, nb::handle cache_dir,
                   std::uint64_t cache_max_bytes, std::uint64_t arena_bytes,
                   std::uint64_t limit_bytes, int max_variants, std::uint64_t print_buffer_bytes) {
  const ExecutorOptions options{
      .threads = threads,
      .spin_time = std::chrono::round<std::chrono::microseconds>(duration_of(spin_time)),
      .repeatable = repeatable,
      .stream = stream ? std::optional(reinterpret_cast<void*>(*stream)) : std::nullopt,
      .max_scatter_bytes = max_scatter_bytes,
      .cache = {cache, cache_dir.is_none() ? "" : path_of(cache_dir), cache_max_bytes},
      .memory = {arena_bytes, limit_bytes},
      .max_variants = max_variants,
      .print_buffer_bytes = print_buffer_bytes};
  without_gil([&] { new (self) Executor(device, options); });
}

// Adds a method that takes `Leading`, and then the compile options by name.
template <class... Leading>
void def_compile(nb::class_<Executor>& type, const char* name,
                 Module (*compile)(const Executor&, const CompileOptions&, Leading...),
                 const auto&... leading_names) {
  type.def(
      name,
      [compile](const Executor& self, Leading... leading, bool bounds_checks, bool fast_math,
                bool debug, int lanes, const Strings& defines, const Paths& include_dirs) {
        CompileOptions options{bounds_checks, fast_math, debug, lanes, defines};
        for (const nb::object& folder : include_dirs)
          options.include_dirs.push_back(path_of(folder));
        return compile(self, options, leading...);
      },
      leading_names..., nb::kw_only(), "bounds_checks"_a = true, "fast_math"_a = false,
      "debug"_a = false, "lanes"_a = 0, "defines"_a = nb::tuple(), "include_dirs"_a = nb::tuple());
}

Module compile_text(const Executor& executor, const CompileOptions& options,
                    std::string_view source, std::string_view name) {
  return without_gil([&] { return executor.compile(source, options, name); });
}

Module compile_path(const Executor& executor, const CompileOptions& options, nb::handle path) {
  const std::string file = path_of(path);
  return without_gil([&] { return executor.compile_file(file, options); });
}

Module load_module(const Executor& executor, nb::handle source) {
  if (PyObject_CheckBuffer(source.ptr()) != 0) {
    const HostBuffer buffer(source);
    return without_gil([&] { return executor.load(buffer.bytes(), "bytes"); });
  }
  const std::string file = path_of(source);
  return without_gil([&] { return executor.load(file); });
}

template <bool Zeroed>
Tensor allocate(const Executor& executor, nb::handle shape, nb::handle dtype) {
  const ElementType type = element_type_of(dtype);
  const Shape extents = with_lanes(shape_of(shape), type);
  return without_gil([&] {
    return Zeroed ? executor.zeros(extents, type.scalar) : executor.empty(extents, type.scalar);
  });
}

Tensor upload(const Executor& executor, nb::handle source, nb::handle dtype) {
  const auto type = dtype.is_none() ? std::nullopt : std::optional(element_type_of(dtype));
  const HostValues values(host("as_records", source, dtype),
                          type ? std::optional(type->scalar) : std::nullopt);
  const Shape& shape = values.type().shape;
  if (type &&
      !std::ranges::equal(type->shape | std::views::reverse,
                          shape | std::views::reverse | std::views::take(type->shape.rank()))) {
    refuse("values of shape {} do not end in the lanes of {}", shape.to_string(), type->name());
  }
  return without_gil([&] {
    return executor.upload_bytes(values.bytes(), values.type().shape, values.type().scalar);
  });
}

SparseField make_field(const Executor& executor, const Layout& layout, nb::handle dtype,
                       std::uint64_t pool_bytes) {
  const ElementType type = element_type_of(dtype);
  return without_gil([&] { return executor.field(layout, type, {pool_bytes}); });
}

Recording record(const Executor& executor, const nb::callable& body) {
  return without_gil([&] {
    return executor.record([&] {
      const HeldGil acquired;
      call_python(body, nb::tuple());
    });
  });
}

void bind_queue_handles(nb::module_& module) {
  handle_class<Recording>(module, "Recording")
      .def("replay", &Recording::replay, WithoutGil())
      .def_prop_ro("size", &Recording::size);
  handle_class<Mark>(module, "Mark")
      .def("poll", &Mark::poll, WithoutGil())
      .def("wait", &Mark::wait, WithoutGil())
      .def(
          "wait_for",
          [](const Mark& self, double seconds) { return self.wait_for(duration_of(seconds)); },
          "seconds"_a, WithoutGil());
}

}  // namespace

void bind_executor(nb::module_& module) {
  bind_devices(module);
  bind_queue_handles(module);

  const ExecutorOptions usual;
  auto type = handle_class<Executor>(module, "Executor");
  def_compile(type, "compile", &compile_text, "source"_a, "name"_a = "source.cpp");
  def_compile(type, "compile_file", &compile_path, "path"_a);
  type.def("__init__", &open_executor, "device"_a = "auto", nb::kw_only(), "threads"_a = 0,
           "spin_time"_a = seconds_of(usual.spin_time), "repeatable"_a = false,
           "stream"_a = nb::none(), "max_scatter_bytes"_a = usual.max_scatter_bytes,
           "cache"_a = true, "cache_dir"_a = nb::none(), "cache_max_bytes"_a = 0,
           "arena_bytes"_a = 0, "limit_bytes"_a = 0, "max_variants"_a = usual.max_variants,
           "print_buffer_bytes"_a = usual.print_buffer_bytes)
      .def("load", &load_module, "source"_a)
      .def("empty", &allocate<false>, "shape"_a, "dtype"_a = "float32")
      .def("zeros", &allocate<true>, "shape"_a, "dtype"_a = "float32")
      .def("upload", &upload, "values"_a, "dtype"_a = nb::none())
      .def("from_dlpack", &import_dlpack, "array"_a)
      .def("field", &make_field, "layout"_a, "dtype"_a = "float32", nb::kw_only(),
           "pool_bytes"_a = 0)
      .def("record", &record, "body"_a)
      .def("wait", &Executor::wait, WithoutGil())
      .def("mark", &Executor::mark, WithoutGil())
      .def("follow", &Executor::follow, "mark"_a, WithoutGil())
      .def_prop_ro("info", [](const Executor& self) { return self.info(); })
      .def(
          "native_stream",
          [](const Executor& self) {
            return reinterpret_cast<std::uintptr_t>(self.native_stream());
          },
          WithoutGil())
      .def("memory_stats", &Executor::memory_stats, WithoutGil())
      .def(
          "memory_report", [](const Executor& self) { return self.memory_report().to_string(); },
          WithoutGil())
      .def("trim", &Executor::trim, WithoutGil())
      .def(
          "start_profiling",
          [](const Executor& self, std::size_t most) {
            self.start_profiling({.max_events = most});
          },
          nb::kw_only(), "max_events"_a = ProfilerOptions{}.max_events, WithoutGil())
      .def("profile", &Executor::profile, WithoutGil())
      .def("stop_profiling", &Executor::stop_profiling, WithoutGil())
      .def("__repr__",
           [](const Executor& self) { return "<kiln.Executor " + self.info().id + ">"; });
}

}  // namespace kiln::python
