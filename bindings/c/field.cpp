#include "bindings/c/values.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

Layout with_level(const Layout& layout, int axes, const KilnLevel& level) {
  const Shape extents = shape_of(axes, level.extents);
  switch (level.kind) {
    case KILN_LEVEL_DENSE:
      return layout.dense(extents);
    case KILN_LEVEL_POINTER:
      return layout.pointer(extents);
    case KILN_LEVEL_BITMASKED:
      return layout.bitmasked(extents);
    case KILN_LEVEL_DYNAMIC:
      return layout.dynamic(level.extents[0], level.extents[1]);
    default:
      fail(ErrorCode::invalid_argument, "{} is no kind of level", level.kind);
  }
}

Layout layout_of(const KilnLayout& given) {
  Layout layout(given.axes);
  for (const KilnLevel& level : array(given.levels, given.level_count, "levels"))
    layout = with_level(layout, given.axes, level);
  return given.axes == 0 ? layout : layout.at(shape_of(given.axes, given.origin));
}

std::optional<Shape> first_cell(const SparseField& field, const int64_t* first) {
  if (first == nullptr) return std::nullopt;
  return shape_of(field.layout().rank(), first);
}

}  // namespace

KilnStatus kiln_field_create(KilnExecutor* executor, const char* dtype, const KilnLayout* layout,
                             uint64_t pool_bytes, KilnField** out) {
  return create(out, [&] {
    return get(executor).field(layout_of(*needed(layout, "layout")),
                               ElementType::parse(needed(dtype, "dtype")), {pool_bytes});
  });
}

KilnStatus kiln_field_deactivate_all(KilnField* field) {
  return guarded([&] { get(field).deactivate_all(); });
}

KilnStatus kiln_field_fill(KilnField* field, KilnValue value) {
  return guarded([&] { get(field).fill(element_of(borrow(value), get(field).element_type())); });
}

KilnStatus kiln_field_reserve(KilnField* field, int level, uint64_t entries) {
  return guarded([&] {
    level == KILN_LAST_LEVEL ? get(field).reserve(entries) : get(field).reserve(level, entries);
  });
}

KilnStatus kiln_field_counts(KilnField* field, int level, KilnLevelCounts* out) {
  return guarded([&] {
    const std::vector<LevelCounts> all = get(field).counts();
    if (level < KILN_LAST_LEVEL || level >= std::ssize(all))
      fail(ErrorCode::invalid_argument, "the field has no level {}; it has {}", level, all.size());
    const LevelCounts& counts = level == KILN_LAST_LEVEL ? all.back() : all[level];
    *needed(out, "out") = {counts.active, counts.allocated, counts.capacity};
  });
}

KilnStatus kiln_field_copy_to(KilnField* field, KilnTensor* dense, const int64_t* first) {
  return guarded([&] { get(field).copy_to(get(dense), first_cell(get(field), first)); });
}

KilnStatus kiln_field_copy_from(KilnField* field, KilnTensor* dense, const int64_t* first) {
  return guarded([&] { get(field).copy_from(get(dense), first_cell(get(field), first)); });
}

KilnStatus kiln_field_cells(KilnField* field, KilnTensor** coordinates, KilnTensor** values) {
  return guarded([&] {
    needed(coordinates, "coordinates");
    needed(values, "values");
    const CellList cells = get(field).cells();
    Owned<KilnTensor> first = make<KilnTensor>(cells.coordinates);
    *values = make<KilnTensor>(cells.values).release();
    *coordinates = first.release();
  });
}

KilnStatus kiln_field_set_cells(KilnField* field, KilnTensor* coordinates, KilnTensor* values) {
  return guarded([&] { get(field).set_cells({get(coordinates), get(values)}); });
}
