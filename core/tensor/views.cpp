// What a Tensor can do without its queue: describe itself, and make other views of its memory.
#include <algorithm>
#include <kiln/tensor.hpp>
#include <utility>

#include "core/launch/conversion.hpp"
#include "core/tensor/storage.hpp"

namespace kiln {
namespace {

void check_axis(const Tensor& tensor, int axis, const char* action) {
  detail::executor_of(tensor);
  if (axis < 0 || axis >= tensor.rank()) {
    fail(ErrorCode::invalid_argument, "cannot {} axis {} of a tensor of shape {}", action, axis,
         tensor.shape().to_string());
  }
}

}  // namespace

void* Tensor::data() const {
  if (!storage_) return nullptr;
  return reinterpret_cast<void*>(static_cast<std::uintptr_t>(detail::address_of(*this)));
}

const DeviceInfo& Tensor::device_info() const { return detail::executor_of(*this).info(); }

bool Tensor::is_contiguous() const { return detail::is_row_major(shape_, strides_); }

Tensor Tensor::slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step) const {
  check_axis(*this, axis, "slice");
  const std::int64_t extent = shape_[axis];
  const bool inside = step > 0 ? 0 <= begin && begin <= end && end <= extent
                               : -1 <= end && end <= begin && begin < extent;
  if (step == 0 || !inside) {
    fail(ErrorCode::invalid_argument,
         "cannot slice from {} to {} in steps of {} on axis {} of a tensor of shape {}", begin, end,
         step, axis, shape_.to_string());
  }
  Tensor view = *this;
  const std::int64_t last = step > 0 ? end - 1 : end + 1;
  view.shape_[axis] = begin == end ? 0 : ((last - begin) / step) + 1;
  if (view.shape_[axis] > 1) view.strides_[axis] *= step;
  // An empty view stays where it is, so that its address never leaves the storage.
  if (view.size() > 0) view.offset_ += begin * strides_[axis] * dtype_.size;
  return view;
}

Tensor Tensor::select(int axis, std::int64_t index) const {
  check_axis(*this, axis, "select from");
  if (index < 0 || index >= shape_[axis]) {
    fail(ErrorCode::invalid_argument, "index {} is outside axis {} of a tensor of shape {}", index,
         axis, shape_.to_string());
  }
  Tensor view = slice(axis, index, index + 1);
  view.shape_ = detail::without_axis(shape_, axis);
  view.strides_ = detail::without_axis(strides_, axis);
  return view;
}

Tensor Tensor::reshape(const Shape& shape) const {
  detail::executor_of(*this);
  if (detail::checked_bytes(shape, dtype_) != size_bytes()) {
    fail(ErrorCode::invalid_argument, "cannot reshape {} to {}: {} elements are not {}",
         shape_.to_string(), shape.to_string(), size(), shape.count());
  }
  const std::optional<Shape> strides = detail::reshaped_strides(shape_, strides_, shape);
  if (!strides) {
    fail(ErrorCode::invalid_argument,
         "cannot reshape {} with strides {} to {} in place; copy it to a new tensor first",
         shape_.to_string(), strides_.to_string(), shape.to_string());
  }
  Tensor view = *this;
  view.shape_ = shape;
  view.strides_ = *strides;
  return view;
}

Tensor Tensor::transpose() const {
  detail::executor_of(*this);
  Tensor view = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    view.shape_[axis] = shape_[rank() - 1 - axis];
    view.strides_[axis] = strides_[rank() - 1 - axis];
  }
  return view;
}

Tensor Tensor::transpose(int first, int second) const {
  check_axis(*this, first, "transpose");
  check_axis(*this, second, "transpose");
  Tensor view = *this;
  std::swap(view.shape_[first], view.shape_[second]);
  std::swap(view.strides_[first], view.strides_[second]);
  return view;
}

Tensor Tensor::as_read_only() const {
  detail::executor_of(*this);
  Tensor view = *this;
  view.read_only_ = true;
  return view;
}

void Tensor::check_holds(const ElementType& type) const {
  detail::executor_of(*this);
  if (!dtype_.matches(type.scalar) || !detail::ends_with(shape_, type.shape)) {
    fail(ErrorCode::invalid_argument, "{} does not hold the host's type, {}{}",
         detail::describe(*this), type.to_string(), detail::struct_difference(dtype_, type.scalar));
  }
}

}  // namespace kiln
