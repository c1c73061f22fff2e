// The module itself, its errors and its logger.
#include <array>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object errors = import_python("kiln._errors");
    const nb::str message = text_of(error.what());
    const auto* failed = dynamic_cast<const KernelError*>(&error);
    const nb::object raised =
        failed == nullptr
            ? errors.attr("from_number")(message, static_cast<int>(error.code()))
            : errors.attr("KernelError")(message, text_of(failed->kernel()),
                                         text_of(failed->file()), failed->line(),
                                         tuple_of(failed->item()), text_of(failed->reason()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

// Kiln logs where nothing may throw, so Python is left to report a logger's exception.
Logger logger_of(nb::object callable) {
  return [shared = share(std::move(callable))](LogLevel level, std::string_view message) {
    constexpr std::array kLevels{"debug", "print", "warning"};
    const HeldGil acquired;
    const nb::error_scope pending;  // A handle can end while an exception is on its way.
    try {
      call_python(*shared,
                  nb::make_tuple(kLevels.at(static_cast<std::size_t>(level)), text_of(message)));
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(*shared);
    }
  };
}

void bind_all(nb::module_& module) {
  // A registered function rightly keeps its objects until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.attr("__version__") = version();
  module.def(
      "set_logger",
      [](std::optional<nb::callable> logger) {
        set_logger(logger ? logger_of(*std::move(logger)) : Logger());
      },
      "logger"_a.none());

  bind_tensor(module);
  bind_field(module);
  bind_function(module);
  bind_kernel(module);
  bind_profile(module);
  bind_executor(module);
  bind_graph(module);
#if KILN_WITH_RPC
  bind_remote(module);
#else
  module.def("RemoteSession", [](std::string_view /*url*/) {
    throw Error(ErrorCode::unsupported, "Kiln was built with KILN_WITH_RPC=OFF");
  });
#endif
}

}  // namespace
}  // namespace kiln::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it so.
NB_MODULE(_native, module) { kiln::python::bind_all(module); }
