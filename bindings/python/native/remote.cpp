// Sessions with a server of Kiln's or of TVM's.
#include <kiln/remote.hpp>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {

void bind_remote(nb::module_& module) {
  handle_class<RemoteSession>(module, "RemoteSession")
      .def(
          "__init__",
          [](RemoteSession* self, std::string_view url) {
            without_gil([&] { new (self) RemoteSession(url); });
          },
          "url"_a)
      .def(
          "upload",
          [](const RemoteSession& self, std::string_view name, nb::handle data) {
            const HostBuffer buffer(data);
            without_gil([&] { self.upload(name, buffer.bytes()); });
          },
          "name"_a, "data"_a)
      .def(
          "download",
          [](const RemoteSession& self, std::string_view name) {
            return bytes_of(without_gil([&] { return self.download(name); }));
          },
          "name"_a)
      .def("remove", &RemoteSession::remove, "name"_a, WithoutGil())
      .def("load_module", &RemoteSession::load_module, "name"_a, WithoutGil())
      .def("function", &RemoteSession::function, "name"_a, WithoutGil())
      .def(
          "empty",
          [](const RemoteSession& self, nb::handle shape, nb::handle dtype, DeviceId device) {
            const ElementType type = element_type_of(dtype);
            const Shape extents = with_lanes(shape_of(shape), type);
            return without_gil([&] { return self.empty(extents, type.scalar, device); });
          },
          "shape"_a, "dtype"_a = "float32", "device"_a = DeviceId{})
      .def("wait", &RemoteSession::wait, "device"_a = DeviceId{}, WithoutGil())
      .def(
          "time",
          [](const RemoteSession& self, const Module& library, std::string_view name,
             const nb::args& objects, int number, int repeat, double min_time, DeviceId device) {
            const std::vector<Value> values = values_of(objects);
            const TimeEvaluatorOptions options = timing_of(number, repeat, min_time);
            return without_gil([&] { return self.time(library, name, values, options, device); });
          },
          "module"_a, "name"_a, "args"_a, "number"_a = TimeEvaluatorOptions{}.number,
          "repeat"_a = 1, "min_time"_a = 0.0, "device"_a = DeviceId{});
}

}  // namespace kiln::python
