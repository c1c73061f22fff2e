#include "bindings/python/native/dlpack.hpp"

#include "bindings/python/native/convert.hpp"
#include "core/tensor/dlpack.hpp"

namespace kiln::python {
namespace {

template <class Managed>
constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* kCapsuleName = kIsVersioned<Managed> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* kUsedName =
    kIsVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

// The protocol's number for CUDA's default stream, whose handle is null.
constexpr std::intptr_t kCudaDefaultStream = 1;
constexpr std::intptr_t kNoOrder = -1;

bool has_streams(const DeviceInfo& device) {
  return device.dlpack_type == kDLCUDA || device.dlpack_type == kDLROCM;
}

template <class Managed>
Managed* contents_of(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kCapsuleName<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleName<Managed>));
}

template <class Managed>
Tensor consume(const Executor& executor, nb::handle capsule, Managed* managed) {
  Tensor tensor =
      without_gil([&] { return executor.from_dlpack(managed, executor.native_stream()); });
  PyCapsule_SetName(capsule.ptr(), kUsedName<Managed>);
  return tensor;
}

template <class Managed>
nb::object capsule_of(Managed* managed) {
  // A consumer calls the deleter with the GIL or without it.
  static const auto end_export = managed->deleter;
  managed->deleter = [](Managed* self) {
    if (Py_IsInitialized() == 0 || PyGILState_Check() == 0) return end_export(self);
    without_gil([&] { end_export(self); });
  };
  const auto drop_unless_used = [](PyObject* capsule) {
    if (auto* unused = contents_of<Managed>(capsule)) unused->deleter(unused);
  };
  PyObject* const capsule = PyCapsule_New(managed, kCapsuleName<Managed>, drop_unless_used);
  if (capsule != nullptr) return nb::steal(capsule);
  managed->deleter(managed);
  throw nb::python_error();
}

// The producer orders Kiln's stream after its own work.
nb::object ask_for_capsule(const Executor& executor, nb::handle array) {
  nb::dict options;
  if (has_streams(executor.info())) {
    const auto stream =
        reinterpret_cast<std::intptr_t>(without_gil([&] { return executor.native_stream(); }));
    options["stream"] =
        stream == 0 && executor.info().dlpack_type == kDLCUDA ? kCudaDefaultStream : stream;
  }
  const auto ask = [&] { return call_python(array.attr("__dlpack__"), nb::tuple(), options); };
  options["max_version"] = nb::make_tuple(1, 0);
  try {
    return ask();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  nb::del(options["max_version"]);  // It is a producer from before DLPack 1.
  return ask();
}

}  // namespace

Tensor import_dlpack(const Executor& executor, nb::handle array) {
  if (!nb::hasattr(array, "__dlpack__") || !nb::hasattr(array, "__dlpack_device__")) {
    refuse("from_dlpack() needs an array with __dlpack__, but was given {}", describe(array));
  }
  const DeviceInfo& device = executor.info();
  if (nb::int_(call_python(array.attr("__dlpack_device__"), nb::tuple())[0])
          .not_equal(nb::int_(device.dlpack_type))) {
    refuse("the array is not in the memory of device '{}'; upload() copies one from the host",
           device.id);
  }
  const nb::object capsule = ask_for_capsule(executor, array);
  if (auto* managed = contents_of<DLManagedTensorVersioned>(capsule.ptr())) {
    return consume(executor, capsule, managed);
  }
  if (auto* managed = contents_of<DLManagedTensor>(capsule.ptr())) {
    return consume(executor, capsule, managed);
  }
  refuse("__dlpack__ gave {}, which is no unused DLPack capsule", describe(capsule));
}

nb::tuple dlpack_device(const Tensor& tensor) {
  const DeviceInfo& device = tensor.device_info();
  if (device.dlpack_type == 0) {
    throw nb::buffer_error(
        fmt::format("DLPack cannot name the memory of device '{}'; to_numpy() copies it", device.id)
            .c_str());
  }
  return nb::make_tuple(device.dlpack_type, device.ordinal);
}

nb::object export_dlpack(const Tensor& tensor, std::optional<std::intptr_t> stream,
                         nb::handle max_version, nb::handle dl_device, std::optional<bool> copy) {
  const DeviceInfo& device = tensor.device_info();
  const nb::tuple own = nb::make_tuple(device.dlpack_type, device.ordinal);
  const nb::tuple wanted = dl_device.is_none() ? own : nb::tuple(dl_device);
  if (copy == true || wanted.not_equal(own)) {
    if (copy == false || wanted.not_equal(nb::make_tuple(static_cast<int>(kDLCPU), 0))) {
      throw nb::buffer_error("an export is of the tensor's own memory, or of a copy on the host");
    }
    return nb::cast(tensor).attr("to_numpy")().attr("__dlpack__")("max_version"_a = max_version);
  }

  std::optional<void*> consumer;
  if (stream && stream != kNoOrder && has_streams(device)) {
    const bool is_default = stream == kCudaDefaultStream && device.dlpack_type == kDLCUDA;
    consumer = is_default ? nullptr : reinterpret_cast<void*>(*stream);
  }
  try {
    if (!max_version.is_none() && shape_of(max_version)[0] >= 1) {
      return capsule_of(without_gil([&] { return tensor.to_dlpack_versioned(consumer); }));
    }
    return capsule_of(without_gil([&] { return tensor.to_dlpack(consumer); }));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    throw nb::buffer_error(error.what());
  }
}

}  // namespace kiln::python
