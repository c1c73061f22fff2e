// The array API's protocol, which passes DLPack's structs in capsules.
#pragma once

#include "bindings/python/native/bindings.hpp"

namespace kiln::python {

Tensor import_dlpack(const Executor& executor, nb::handle array);

nb::tuple dlpack_device(const Tensor& tensor);
nb::object export_dlpack(const Tensor& tensor, std::optional<std::intptr_t> stream,
                         nb::handle max_version, nb::handle dl_device, std::optional<bool> copy);

}  // namespace kiln::python
