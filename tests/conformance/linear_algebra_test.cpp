#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "tests/conformance/fixture.hpp"
#include "tests/conformance/kernels/types.hpp"
#include "tests/conformance/subnormals.hpp"
#include "tests/kernel/decomposition_checks.hpp"

namespace kiln::test {
namespace {

template <class T, int N>
std::string sized(const std::string& name) {
  return name + (sizeof(T) == 4 ? "<float," : "<double,") + std::to_string(N) + ">";
}

template <class T, int N>
double leibniz_determinant(const Mat<T, N>& a) {
  std::array<int, N> columns;
  std::iota(columns.begin(), columns.end(), 0);
  double total = 0;
  do {
    double term = 1;
    for (int r = 0; r < N; ++r) {
      term *= a(r, columns[r]);
      for (int earlier = 0; earlier < r; ++earlier) term *= columns[earlier] > columns[r] ? -1 : 1;
    }
    total += term;
  } while (std::next_permutation(columns.begin(), columns.end()));
  return total;
}

// Whether even the largest entry is so small that subnormal numbers reach its digits.
template <class T, int N>
bool needs_subnormals(const Mat<T, N>& a) {
  T largest = 0;
  for (int i = 0; i < N * N; ++i) largest = std::max(largest, std::abs(a(i / N, i % N)));
  return largest != 0 &&
         largest < std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
}

class LinearAlgebra : public Conformance {
 protected:
  LinearAlgebra() : Conformance("linear_algebra") {}

  // Small integers make all but the inverse exact, and a heavy diagonal keeps that well
  // conditioned.
  template <class T, int N>
  void check_algebra() {
    std::mt19937 engine(N);
    const auto draw = [&](int /*unused*/) {
      Mat<T, N> m;
      for (int i = 0; i < N * N; ++i)
        m(i / N, i % N) = static_cast<T>(engine() % 9) + (i / N == i % N ? 20 : -4);
      return m;
    };
    const int n = items(500);
    const std::vector<Mat<T, N>> a = tabulate(n, draw);
    const Mat<T, N> b = draw(0);
    const Tensor out = exec.empty<sample::Algebra<T, N>>({n});
    kernel(sized<T, N>("algebra")).launch({n}, out, exec.upload(a), b, b[0]);
    const auto results = out.to_vector<sample::Algebra<T, N>>();
    for (int i = 0; i < n; ++i) {
      ASSERT_EQ(results[i].determinant, leibniz_determinant(a[i]));
      for (int at = 0; at < N * N; ++at) {
        const int r = at / N;
        const int c = at % N;
        double product = 0;
        double unit = 0;
        for (int k = 0; k < N; ++k) {
          product += a[i](r, k) * b(c, k);
          unit += a[i](r, k) * results[i].inverse(k, c);
        }
        ASSERT_EQ(results[i].product(r, c), product);
        ASSERT_EQ(results[i].image[r], results[i].product(r, 0));
        ASSERT_NEAR(unit, r == c ? 1 : 0, 8 * std::numeric_limits<T>::epsilon());
      }
    }
  }

  template <class T, int N>
  void check_decompositions(Build build) {
    const std::vector<Mat<T, N>> a = hard_matrices<T, N>(items(4000));
    const Tensor svd_tensor = exec.empty<Svd<T, N>>({a.size()});
    const Tensor polar_tensor = exec.empty<Polar<T, N>>({a.size()});
    load_kernels(exec, "linear_algebra", build)
        .kernel(sized<T, N>("decompose"))
        .launch({a.size()}, svd_tensor, polar_tensor, exec.upload(a));
    const auto svds = svd_tensor.to_vector<Svd<T, N>>();
    const auto polars = polar_tensor.to_vector<Polar<T, N>>();
    const bool flushes = flushes_subnormals<T>(exec);
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (flushes && needs_subnormals(a[i])) continue;
      ASSERT_TRUE(is_svd_of(a[i], svds[i]));
      ASSERT_TRUE(is_polar_of(a[i], polars[i], svds[i].sigma));
    }
  }
};

TEST_F(LinearAlgebra, ProductsInversesAndDeterminants) {
  check_algebra<float, 2>();
  check_algebra<float, 3>();
  check_algebra<double, 4>();
}

TEST_F(LinearAlgebra, VectorFunctions) {
  using Result = Mat<float, 4, 3>;
  EXPECT_EQ(kernel("geometry").call<Result>(Vec<float, 3>{2, 3, 6}, Vec<float, 3>{1, -5, 3}),
            (Result{{39, 0, -13}, {5, 7, 5}, {0, -1, 1}, {2, 5, 6}}));
}

TEST_F(LinearAlgebra, DecomposesHardMatrices) {
  check_decompositions<float, 2>(Build::standard);
  check_decompositions<float, 3>(Build::standard);
  check_decompositions<double, 2>(Build::standard);
  check_decompositions<double, 3>(Build::standard);
}

TEST_F(LinearAlgebra, DecomposesHardMatricesUnderFastMath) {
  check_decompositions<float, 2>(Build::fast_math);
  check_decompositions<float, 3>(Build::fast_math);
  check_decompositions<double, 2>(Build::fast_math);
  check_decompositions<double, 3>(Build::fast_math);
}

}  // namespace
}  // namespace kiln::test
