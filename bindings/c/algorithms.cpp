#include "bindings/c/handles.hpp"

using namespace kiln;
using namespace kiln::c;

KilnStatus kiln_exclusive_scan(KilnTensor* out, KilnTensor* in) {
  return guarded([&] { exclusive_scan(get(out), get(in)); });
}

KilnStatus kiln_inclusive_scan(KilnTensor* out, KilnTensor* in) {
  return guarded([&] { inclusive_scan(get(out), get(in)); });
}

KilnStatus kiln_sort(KilnTensor* keys, KilnTensor* values) {
  return guarded([&] { values != nullptr ? sort(get(keys), get(values)) : sort(get(keys)); });
}

KilnStatus kiln_compact(KilnTensor* out, KilnTensor* count, KilnTensor* values, KilnTensor* mask) {
  return guarded([&] { compact(get(out), get(count), get(values), get(mask)); });
}
