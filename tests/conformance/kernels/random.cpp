#include <cstdint>
#include <kiln/kernel.hpp>

#include "types.hpp"

using namespace kiln;

KILN_KERNEL PhiloxWords block(PhiloxWords counter, uint64_t key) { return philox(counter, key); }

KILN_KERNEL void draw(Index<1> i, View<sample::Draws> out, int64_t first, uint64_t seed,
                      uint32_t step) {
  Random random(seed, i, step);
  out[i - first] = {random.next_uint32(), random.below(6),          random.next_uint64(),
                    random.uniform(),     random.uniform<double>(), random.normal<double>()};
}
