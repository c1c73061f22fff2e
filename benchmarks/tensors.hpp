// Filling and reading a workload's tensors.
#pragma once

#include <algorithm>
#include <kiln/executor.hpp>
#include <vector>

#include "benchmarks/problem.hpp"

namespace kiln::bench {

/// Data crosses to and from the host in pieces, so that a workload's peak memory is its tensors'.
template <class Visit>
void for_each_piece(const Tensor& tensor, Visit visit) {
  constexpr std::int64_t kPiece = 1 << 16;
  const Tensor flat = tensor.reshape({tensor.size()});
  for (std::int64_t first = 0; first < flat.size(); first += kPiece) {
    visit(flat.slice(0, first, std::min(first + kPiece, flat.size())), first);
  }
}

/// The start of input stream `salt`.
template <class T>
Tensor stream(const Executor& executor, const Shape& shape, std::uint32_t salt) {
  const Tensor tensor = executor.empty<T>(shape);
  std::vector<T> values;
  for_each_piece(tensor, [&](const Tensor& piece, std::int64_t first) {
    values.resize(piece.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = uniform(first + i, salt);
    piece.copy_from(values);
  });
  return tensor;
}

/// Element i's square counts `weight(i)` times, or once if that is null.
template <class T>
double mean_square(const Tensor& tensor, double (*weight)(std::int64_t) = nullptr) {
  double sum = 0;
  for_each_piece(tensor, [&](const Tensor& piece, std::int64_t i) {
    for (const double x : piece.to_vector<T>()) sum += x * x * (weight ? weight(i++) : 1);
  });
  return sum / static_cast<double>(tensor.size());
}

}  // namespace kiln::bench
