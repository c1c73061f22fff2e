// Tensors to and from other libraries.
#include "core/tensor/dlpack.hpp"

#include <array>
#include <cstring>
#include <kiln/executor.hpp>

#include "core/launch/conversion.hpp"
#include "core/tensor/storage.hpp"
#include "core/tensor/type_codes.hpp"

namespace kiln {
namespace {

// As an integer, since a newer producer can name a type that this header's enum cannot hold.
static_assert(sizeof(DLDeviceType) == sizeof(std::int32_t));
std::int32_t device_type_of(const DLDevice& device) {
  std::int32_t type = 0;
  std::memcpy(&type, &device.device_type, sizeof type);
  return type;
}

void check_has_dlpack(const DeviceInfo& device) {
  if (device.dlpack_type == 0) {
    fail(ErrorCode::unsupported, "DLPack cannot name the memory of device '{}'", device.id);
  }
}

ExternalMemory import_memory(const DLTensor& tensor, const DeviceInfo& device) {
  check_has_dlpack(device);
  const std::int32_t device_type = device_type_of(tensor.device);
  if (device_type != device.dlpack_type || tensor.device.device_id != device.ordinal) {
    fail(ErrorCode::invalid_argument,
         "the DLPack tensor is on device {} of type {}, but '{}' is device {} of type {}",
         tensor.device.device_id, device_type, device.id, device.ordinal, device.dlpack_type);
  }
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    fail(ErrorCode::invalid_argument, "the DLPack tensor has {} axes and no valid shape",
         tensor.ndim);
  }

  const auto rank = static_cast<std::size_t>(tensor.ndim);
  ExternalMemory memory;
  memory.dtype = detail::from_type_code(tensor.dtype).scalar;
  memory.shape = Shape(std::span(tensor.shape, rank));
  if (tensor.data != nullptr)
    memory.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  if (tensor.strides != nullptr) memory.strides = Shape(std::span(tensor.strides, rank));

  const std::int64_t lanes = tensor.dtype.lanes;
  if (lanes == 1) return memory;
  memory.shape.push_back(lanes);
  if (memory.strides) {
    Shape& strides = *memory.strides;
    for (int axis = 0; axis < strides.rank(); ++axis) {
      if (__builtin_mul_overflow(strides[axis], lanes, &strides[axis])) {
        fail(ErrorCode::invalid_argument, "the DLPack tensor's stride on axis {} overflows", axis);
      }
    }
    strides.push_back(1);
  }
  return memory;
}

void follow_stream(detail::ExecutorState& executor, void* stream) {
  const detail::Queue::Guard guard(executor.queue());
  executor.queue().device()->follow_stream(stream);
}

bool lead_stream(detail::ExecutorState& executor, void* stream) {
  executor.refuse_in_recording("export a tensor");
  const detail::Queue::Guard guard(executor.queue());
  return executor.queue().device()->lead_stream(stream);
}

template <class Managed>
Tensor import_tensor(const Executor& executor, Managed& managed, bool read_only, void* stream) {
  ExternalMemory memory = import_memory(managed.dl_tensor, executor.info());
  follow_stream(*detail::Access::state(executor), stream);
  memory.read_only = read_only;
  if (managed.deleter != nullptr) {
    memory.release = [deleter = managed.deleter, owned = &managed] { deleter(owned); };
  }
  return executor.wrap(std::move(memory));
}

template <class Managed>
struct Export {
  Tensor tensor;
  void* consumer_stream = nullptr;
  std::array<std::int64_t, Shape::kMaxRank> shape{};
  std::array<std::int64_t, Shape::kMaxRank> strides{};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device type is set at once.
  Managed managed{};
};

// A consumer lets go once its work is queued, and the next command may reuse the memory.
template <class Managed>
void end_export(Managed* managed) {
  const std::unique_ptr<Export<Managed>> owner(static_cast<Export<Managed>*>(managed->manager_ctx));
  detail::attempt("following the consumer of a DLPack tensor", [&] {
    follow_stream(detail::executor_of(owner->tensor), owner->consumer_stream);
  });
}

template <class Managed>
Managed* export_tensor(const Tensor& tensor, std::optional<void*> stream) {
  detail::ExecutorState& executor = detail::executor_of(tensor);
  const DeviceInfo& device = executor.info();
  check_has_dlpack(device);
  const std::optional<DLDataType> type = detail::to_type_code({tensor.dtype()});
  if (!type) {
    fail(ErrorCode::unsupported, "DLPack has no type for {}", detail::describe(tensor));
  }
  if (!stream || !lead_stream(executor, *stream)) executor.wait();

  auto* owner = new Export<Managed>{tensor, stream.value_or(nullptr)};
  std::ranges::copy(tensor.shape(), owner->shape.begin());
  std::ranges::copy(tensor.strides(), owner->strides.begin());
  Managed& managed = owner->managed;
  managed.manager_ctx = owner;
  managed.deleter = end_export<Managed>;

  DLTensor& exported = managed.dl_tensor;
  exported.data = tensor.size() == 0 ? nullptr : tensor.data();
  std::memcpy(&exported.device.device_type, &device.dlpack_type, sizeof(DLDeviceType));
  exported.device.device_id = device.ordinal;
  exported.ndim = tensor.rank();
  exported.dtype = *type;
  exported.shape = owner->shape.data();
  exported.strides = owner->strides.data();
  return &managed;
}

}  // namespace

Tensor Executor::from_dlpack(DLManagedTensor* tensor, void* producer_stream) const {
  if (tensor == nullptr) fail(ErrorCode::invalid_argument, "the DLPack tensor is null");
  return import_tensor(*this, *tensor, false, producer_stream);
}

Tensor Executor::from_dlpack(DLManagedTensorVersioned* tensor, void* producer_stream) const {
  if (tensor == nullptr) fail(ErrorCode::invalid_argument, "the DLPack tensor is null");
  if (tensor->version.major != detail::kDlpackMajorVersion) {
    fail(ErrorCode::unsupported, "the tensor is of DLPack {}.{}, and Kiln reads {}.x",
         tensor->version.major, tensor->version.minor, detail::kDlpackMajorVersion);
  }
  return import_tensor(*this, *tensor, (tensor->flags & detail::kDlpackReadOnly) != 0,
                       producer_stream);
}

DLManagedTensor* Tensor::to_dlpack(std::optional<void*> consumer_stream) const {
  if (read_only_) {
    fail(ErrorCode::unsupported,
         "DLManagedTensor cannot say that a tensor is read-only; use to_dlpack_versioned()");
  }
  return export_tensor<DLManagedTensor>(*this, consumer_stream);
}

DLManagedTensorVersioned* Tensor::to_dlpack_versioned(std::optional<void*> consumer_stream) const {
  auto* managed = export_tensor<DLManagedTensorVersioned>(*this, consumer_stream);
  managed->version = {detail::kDlpackMajorVersion, 0};
  managed->flags = read_only_ ? detail::kDlpackReadOnly : 0;
  return managed;
}

}  // namespace kiln
