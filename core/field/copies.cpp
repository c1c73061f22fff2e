// Fills of fields, and copies between them and tensors.
#include <array>
#include <kiln/sparse_field.hpp>

#include "core/builtin/field_windows.hpp"
#include "core/field/upkeep.hpp"
#include "core/launch/conversion.hpp"
#include "core/recording/recording_state.hpp"
#include "core/tensor/storage.hpp"
#include "core/tensor/transfer.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::describe;
using detail::FieldLauncher;
using detail::FieldPlan;
using detail::FieldState;
using fields::Destination;

constexpr DataType kCoordinate = DataType::scalar(TypeKind::signed_int, 4);

Shape joined(Shape outer, const Shape& inner) {
  for (const std::int64_t extent : inner) outer.push_back(extent);
  return outer;
}

class Copier {
 public:
  explicit Copier(const std::shared_ptr<FieldState>& field)
      : field_(detail::required(field, "SparseField")), plan_(field_.plan()), launcher_(field_) {}

  Tensor new_cells(const Shape& shape) const {
    return detail::allocate(field_.executor(), joined(shape, plan_.type().shape),
                            plan_.type().scalar);
  }
  Tensor new_coordinates(std::uint64_t count) const {
    return detail::allocate(field_.executor(), {count, plan_.layout().rank()}, kCoordinate);
  }

  /// Throws unless `tensor` is cells of the field's type along `rank` axes.
  void check_cells(const Tensor& tensor, int rank) const {
    check_owner(tensor);
    const ElementType& type = plan_.type();
    if (!tensor.dtype().matches(type.scalar) || tensor.rank() != rank + type.shape.rank() ||
        !detail::ends_with(tensor.shape(), type.shape)) {
      fail(ErrorCode::invalid_argument,
           "expected cells of {} along {} axes for the field, but was given {}{}", type.to_string(),
           rank, describe(tensor), detail::struct_difference(type.scalar, tensor.dtype()));
    }
  }

  void check_owner(const Tensor& tensor) const {
    if (&detail::executor_of(tensor) != &field_.executor()) {
      fail(ErrorCode::invalid_argument, "{} belongs to another executor than the field",
           describe(tensor));
    }
  }

  fields::Window window_of(const Tensor& dense, const std::optional<Shape>& start) const {
    const Layout& layout = plan_.layout();
    check_cells(dense, layout.rank());
    const Shape& first = start ? *start : layout.origin();
    fields::Window window{{}, {1, 1, 1, 1}};
    for (int axis = 0; axis < layout.rank(); ++axis) {
      const std::int64_t end = layout.origin()[axis] + layout.extents()[axis];
      if (first.rank() != layout.rank() || first[axis] < layout.origin()[axis] ||
          first[axis] > end - dense.shape()[axis]) {
        fail(ErrorCode::invalid_argument,
             "{} from {} does not lie within a field of {} cells from {}", describe(dense),
             first.to_string(), layout.extents().to_string(), layout.origin().to_string());
      }
      const int place = device_abi::kMaxRank - layout.rank() + axis;
      window.first[place] = static_cast<std::int32_t>(first[axis]);
      window.extent[place] = static_cast<std::uint32_t>(dense.shape()[axis]);
    }
    return window;
  }

  bool is_packed(const Tensor& tensor) const {
    return tensor.is_contiguous() && detail::address_of(tensor) % launcher_.word_bytes() == 0;
  }

  /// `tensor`, or a copy of it that kernels can read as words.
  Tensor packed(const Tensor& tensor) const {
    if (is_packed(tensor)) return tensor;
    Tensor copy = detail::allocate(field_.executor(), tensor.shape(), tensor.dtype());
    copy.copy_from(tensor);
    return copy;
  }

  void fill(const Tensor& value) const {
    visit_cells(launcher_.for_cells("fill_cells"), plan_.head().cell_bytes / launcher_.word_bytes(),
                [&](auto launch) { launch(words_of(value)); });
  }

  void export_cells(Destination to, const Tensor& values, const Tensor& coordinates,
                    const fields::Window& window) const {
    const Tensor counter = detail::allocate(field_.executor(), {1}, kCoordinate);
    if (to == Destination::list) counter.fill(0);
    visit_cells(launcher_.for_cells("export_cells"), 1,
                [&](auto launch) { launch(to, words_of(values), coordinates, counter, window); });
  }

  /// Without coordinates, `values` covers the window.
  void import_cells(const Tensor& values, const Tensor& coordinates,
                    const fields::Window& window) const {
    launcher_.launch(launcher_.for_cells("import_cells"),
                     {values.size_bytes() / plan_.head().cell_bytes},
                     {words_of(values), coordinates, window});
  }

 private:
  Tensor words_of(const Tensor& tensor) const {
    const std::uint32_t word = launcher_.word_bytes();
    return Access::view(Access::storage(tensor), Access::offset(tensor),
                        DataType::scalar(TypeKind::unsigned_int, word),
                        {tensor.size_bytes() / word}, {1});
  }

  // Launches `parts` items for each active cell. `with_arguments` adds the kernel's last ones.
  template <class WithArguments>
  void visit_cells(const std::string& name, std::uint64_t parts,
                   const WithArguments& with_arguments) const {
    const std::uint32_t list = plan_.cell_list();
    const bool masked = plan_.is_masked(list);
    const auto cells = static_cast<std::uint32_t>(plan_.listed_cells());
    const fields::CellRuns runs{list, masked ? list - 1 : list, cells,
                                !plan_.is_derived(list) ? 0
                                : masked                ? 1
                                                        : cells};
    detail::RecordingState::queue_together(field_.executor(), name, [&] {
      detail::refresh_list(field_, list);
      with_arguments([&](const auto&... arguments) {
        launcher_.for_entries(name, list, {1, cells * parts}, {runs, arguments...});
      });
    });
  }

  FieldState& field_;
  const FieldPlan& plan_;
  FieldLauncher launcher_;
};

}  // namespace

void SparseField::fill(const Argument& value) const {
  const Copier copier(state_);
  std::vector<std::byte> bytes(element_type().size());
  if (!detail::convert_value(value, element_type(), bytes.data())) {
    fail(ErrorCode::invalid_argument, "cannot fill {} with {}", describe(*this), describe(value));
  }
  const Tensor pattern = copier.new_cells({});
  detail::write_from_host(pattern, bytes.data());
  copier.fill(pattern);
}

Tensor SparseField::to_dense() const {
  Tensor dense = Copier(state_).new_cells(layout().extents());
  copy_to(dense);
  return dense;
}

void SparseField::copy_to(const Tensor& dense, const std::optional<Shape>& first) const {
  const Copier copier(state_);
  const fields::Window window = copier.window_of(dense, first);
  if (dense.is_read_only())
    fail(ErrorCode::invalid_argument, "cannot copy into {}", describe(dense));
  if (dense.size() == 0) return;
  const Tensor packed = copier.is_packed(dense)
                            ? dense
                            : detail::allocate(state_->executor(), dense.shape(), dense.dtype());
  const std::vector<std::byte> zero(dense.dtype().size);
  const ElementType scalar{dense.dtype(), {}};
  packed.fill(Argument::from_bytes(zero.data(), scalar));
  copier.export_cells(Destination::window, packed, copier.new_coordinates(0), window);
  if (!copier.is_packed(dense)) dense.copy_from(packed);
}

void SparseField::copy_from(const Tensor& dense, const std::optional<Shape>& first) const {
  const Copier copier(state_);
  const fields::Window window = copier.window_of(dense, first);
  if (dense.size() == 0) return;
  const Tensor packed = copier.packed(dense);
  const Tensor none = copier.new_coordinates(0);
  copier.export_cells(Destination::nowhere, copier.new_cells({0}), none, window);
  copier.import_cells(packed, none, window);
}

CellList SparseField::cells() const {
  const Copier copier(state_);
  const std::uint64_t count = counts().back().active;
  if (count > detail::kMostEntries) {
    fail(ErrorCode::unsupported, "{} has {} active cells, and a list holds under 2^31",
         describe(*this), count);
  }
  CellList list{copier.new_coordinates(count), copier.new_cells({count})};
  copier.export_cells(Destination::list, list.values, list.coordinates, {});
  return list;
}

void SparseField::set_cells(const CellList& cells) const {
  const Copier copier(state_);
  copier.check_cells(cells.values, 1);
  copier.check_owner(cells.coordinates);
  const Shape shape{cells.values.shape()[0], layout().rank()};
  if (cells.coordinates.dtype() != kCoordinate || cells.coordinates.shape() != shape) {
    fail(ErrorCode::invalid_argument, "expected coordinates of int32{}, but was given {}",
         shape.to_string(), describe(cells.coordinates));
  }
  copier.import_cells(copier.packed(cells.values), cells.coordinates, {});
}

}  // namespace kiln
