#include "bindings/c/values.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

// With the lanes as axes.
ExternalMemory memory_of(const char* dtype, int rank, const int64_t* shape) {
  const ElementType type = ElementType::parse(needed(dtype, "dtype"));
  ExternalMemory memory{.dtype = type.scalar, .shape = shape_of(rank, shape)};
  for (const std::int64_t lanes : type.shape) memory.shape.push_back(lanes);
  return memory;
}

}  // namespace

KilnStatus kiln_tensor_empty(KilnExecutor* executor, const char* dtype, int rank,
                             const int64_t* shape, KilnTensor** out) {
  return create(out, [&] {
    const ExternalMemory memory = memory_of(dtype, rank, shape);
    return get(executor).empty(memory.shape, memory.dtype);
  });
}

KilnStatus kiln_tensor_zeros(KilnExecutor* executor, const char* dtype, int rank,
                             const int64_t* shape, KilnTensor** out) {
  return create(out, [&] {
    const ExternalMemory memory = memory_of(dtype, rank, shape);
    return get(executor).zeros(memory.shape, memory.dtype);
  });
}

KilnStatus kiln_tensor_wrap(KilnExecutor* executor, void* data, const char* dtype, int rank,
                            const int64_t* shape, KilnTensor** out) {
  return create(out, [&] {
    ExternalMemory memory = memory_of(dtype, rank, shape);
    memory.data = data;
    return get(executor).wrap(std::move(memory));
  });
}

KilnStatus kiln_tensor_from_dlpack(KilnExecutor* executor, DLManagedTensorVersioned* managed,
                                   KilnTensor** out) {
  return create(out, [&] { return get(executor).from_dlpack(managed); });
}

KilnStatus kiln_tensor_to_dlpack(KilnTensor* tensor, DLManagedTensorVersioned** out) {
  return guarded([&] {
    needed(out, "out");
    *out = get(tensor).to_dlpack_versioned();
  });
}

KilnStatus kiln_tensor_info(KilnTensor* tensor, KilnTensorInfo* out) {
  return guarded([&] {
    const Tensor& own = get(tensor);
    KilnTensorInfo info{
        .size_bytes = own.size_bytes(), .data = own.data(), .read_only = own.is_read_only()};
    describe(own.dtype(), own.shape(), info);
    std::ranges::copy(own.strides(), info.strides);
    *needed(out, "out") = info;
  });
}

KilnStatus kiln_tensor_slice(KilnTensor* tensor, int axis, int64_t begin, int64_t end, int64_t step,
                             KilnTensor** out) {
  return create(out, [&] { return get(tensor).slice(axis, begin, end, step); });
}

KilnStatus kiln_tensor_reshape(KilnTensor* tensor, int rank, const int64_t* shape,
                               KilnTensor** out) {
  return create(out, [&] { return get(tensor).reshape(shape_of(rank, shape)); });
}

KilnStatus kiln_tensor_fill(KilnTensor* tensor, KilnValue value) {
  return guarded(
      [&] { get(tensor).fill(element_of(borrow(value), ElementType{get(tensor).dtype()})); });
}

KilnStatus kiln_tensor_copy(KilnTensor* to, KilnTensor* from) {
  return guarded([&] { get(to).copy_from(get(from)); });
}

KilnStatus kiln_tensor_write(KilnTensor* tensor, const void* data, size_t size) {
  return guarded([&] { get(tensor).copy_from_bytes(bytes(data, size)); });
}

KilnStatus kiln_tensor_read(KilnTensor* tensor, void* data, size_t size) {
  return guarded(
      [&] { get(tensor).copy_to_bytes(array(static_cast<std::byte*>(data), size, "data")); });
}
