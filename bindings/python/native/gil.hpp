// Giving up and taking the GIL.
//
// Every call into Kiln that can wait, compile or log gives it up first, and so does the end of a
// handle. Another thread may hold a lock that it needs, and itself need the GIL for a callback.
//
// Once Python is ending, it unwinds any daemon thread that asks for the GIL. That cannot pass
// through Kiln, so such a thread sleeps here until the process is gone.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <optional>
#include <utility>

namespace kiln::python {

namespace nb = nanobind;

/// `call` is of Python's C API, which throws nothing else.
template <class Call>
auto unless_ending(const Call& call) {
  try {
    return call();
  } catch (...) {
    while (true) pause();
  }
}

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ~ReleasedGil() {
    unless_ending([this] { PyEval_RestoreThread(state_); });
  }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// For any thread, which may already have it.
class HeldGil {
 public:
  HeldGil() = default;
  ~HeldGil() { PyGILState_Release(state_); }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;

 private:
  PyGILState_STATE state_ = unless_ending([] { return PyGILState_Ensure(); });
};

using WithoutGil = nb::call_guard<ReleasedGil>;

template <class Action>
auto without_gil(const Action& action) {
  const ReleasedGil released;
  return action();
}

/// Python code lets other threads run, so it can find that Python is ending too.
inline nb::object call_python(nb::handle callable, const nb::tuple& arguments,
                              nb::handle named = {}) {
  PyObject* const result =
      unless_ending([&] { return PyObject_Call(callable.ptr(), arguments.ptr(), named.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline nb::object import_python(const char* name) {
  PyObject* const module = unless_ending([&] { return PyImport_ImportModule(name); });
  if (module == nullptr) throw nb::python_error();
  return nb::steal(module);
}

/// The class of a handle whose end can wait for queued work.
template <class Handle>
nb::class_<Handle> handle_class(nb::module_& module, const char* name) {
  nb::class_<Handle> type(module, name);
  static destructor free_instance = nullptr;
  const destructor end = [](PyObject* self) {
    std::optional<Handle> last;
    if (nb::inst_state(self).second) last = std::move(*nb::inst_ptr<Handle>(self));
    free_instance(self);
    without_gil([&] { last.reset(); });
  };
  free_instance = std::exchange(reinterpret_cast<PyTypeObject*>(type.ptr())->tp_dealloc, end);
  return type;
}

}  // namespace kiln::python
