#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <kiln/kernel.hpp>
#include <limits>
#include <type_traits>
#include <utility>

#include "types.hpp"

using namespace kiln;

static_assert(std::numeric_limits<int8_t>::min() == -128 &&
              std::numeric_limits<const uint16_t>::max() == 65535);
static_assert(std::numeric_limits<int64_t>::lowest() == INT64_MIN &&
              std::numeric_limits<uint64_t>::max() == UINT64_MAX);
static_assert(std::numeric_limits<float>::epsilon() == 0x1p-23F &&
              std::numeric_limits<int>::digits10 == 9);
static_assert(std::is_same_v<std::common_type_t<char, float, int>, float>);
static_assert(std::is_same_v<std::make_unsigned_t<int64_t>, uint64_t> &&
              std::is_same_v<decltype(INT64_C(1)), int64_t>);
static_assert(std::is_same_v<std::decay_t<const int (&)[2]>, const int*>);
static_assert(std::is_same_v<decltype(pow(1.0F, 2)), double>);
static_assert(std::is_same_v<decltype(std::sin(1)), double>);
static_assert(offsetof(sample::Particle, mass) == 16);
static_assert(std::max({1, 5, 2}) == 5 && std::clamp(7, 0, 3) == 3 && std::minmax(2, 1).first == 1);
static_assert(std::pair{1, 2} < std::make_pair(1, 3) && std::lerp(2.0, 4.0, 0.25) == 2.5);

KILN_KERNEL void smooth(Index<2> p, View<float, 2> out, View<const float, 2> in, Const<int> r) {
  float total = 0;
  for (int d = -r; d <= r; ++d) total += in(p[0], p[1] + d);
  out[p] = total / (2 * r + 1);
}

KILN_KERNEL double weigh(Const<sample::Material> material, Const<bool> negate, Const<double> scale,
                         Const<int8_t> shift) {
  const double weight = (material == sample::Material::sand ? 10 : 1) * scale + shift;
  return negate ? -weight : weight;
}

KILN_KERNEL double mix(int8_t a, double b, bool c, uint16_t d, float e, int64_t f, Vec<float, 3> g,
                       Mat<double, 2> h) {
  return a + b + c + d + e + static_cast<double>(f) + g[2] + h(1, 0);
}

KILN_KERNEL bool is_negative(float x) { return x < 0; }
KILN_KERNEL int8_t negated(int8_t x) { return -x; }
KILN_KERNEL uint64_t complement(uint64_t x) { return ~x; }
KILN_KERNEL Vec<float, 3> doubled(Vec<float, 3> x) { return 2 * x; }

KILN_KERNEL sample::Summary summarise(View<const int> x) {
  double total = 0;
  for (int64_t k = 0; k < x.size(); ++k) total += x[k];
  return {static_cast<int8_t>(total < 0 ? -1 : 1), total, {x[0], x[x.size() - 1]}};
}

struct Motion {
  View<Vec<float, 2>> x;
  View<const Vec<float, 2>> v;
  float dt;
};

struct Scene {
  Const<int> steps;
  Motion motion;
  Sum<int> moved;
};

KILN_KERNEL void drift(Index<1> i, Scene scene) {
  for (int step = 0; step < scene.steps; ++step)
    scene.motion.x[i] += scene.motion.v[i] * scene.motion.dt;
  scene.moved += 1;
}

struct Fifty {
  View<const int> inputs[50];
};

KILN_KERNEL void weigh_fifty(Index<1> i, View<int> out, Fifty fifty) {
  for (int k = 0; k < 50; ++k) out[i] += (k + 1) * fifty.inputs[k][i];
}

namespace physics {

template <class F>
__host__ __device__ auto twice(F f) {
  return [f](auto x) { return f(f(x)); };
}

template <class T, int Power>
KILN_KERNEL void raise(Index<1> i, View<T> x, T offset) {
  int calls = 0;
  const auto shift = [&calls, offset](T value) { return value + offset * static_cast<T>(++calls); };
  const T base = twice(shift)(x[i]);
  x[i] = [&]<size_t... K>(std::index_sequence<K...>) {
    return ((static_cast<void>(K), base) * ...);
  }(std::make_index_sequence<Power>());
}
template void raise<int64_t, 3>(Index<1>, View<int64_t>, int64_t);
template void raise<float, 2>(Index<1>, View<float>, float);

}  // namespace physics

KILN_KERNEL void sort_rows(Index<1> i, View<int, 2> rows, View<int> ranks) {
  std::array<int, 11> local{};
  for (size_t k = 0; k < local.size(); ++k) local[k] = rows(i, k);
  std::sort(local.begin(), local.end());
  ranks[i] =
      static_cast<int>(std::lower_bound(local.begin(), local.end(), rows(i, 0)) - local.begin());
  std::reverse(local.begin(), local.end());
  for (size_t k = 0; k < local.size(); ++k) rows(i, k) = local[k];
}

constexpr int kPrimes[] = {2, 3, 5, 7, 11, 13, 17, 19};

KILN_KERNEL void tally_digits(Index<1> i, View<int> out) {
  int counts[8] = {};
  for (int64_t rest = i; rest > 0; rest /= 8) ++counts[rest % 8];
  const int* commonest = std::max_element(std::begin(counts), std::end(counts));
  out[i] = *commonest * kPrimes[commonest - counts];
}

KILN_KERNEL void collatz(Index<1> i, View<int> steps) {
  if (i % 5 == 0) return;
  for (int64_t x = i; x != 1; ++steps[i]) {
    switch (x % 4) {
      case 0:
        x /= 4;
        break;
      case 2:
        x /= 2;
        break;
      default:
        x = 3 * x + 1;
    }
  }
}
