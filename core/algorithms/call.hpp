// What scan, sort and compaction share on the host: checks, scratch and launches.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/tensor/storage.hpp"

namespace kiln::detail {

/// One call of an algorithm. Its checks throw invalid_argument, and name the parameter.
class AlgorithmCall {
 public:
  /// `first` decides the executor.
  AlgorithmCall(std::string_view name, const Tensor& first);

  /// Also checks that the tensor is one of the executor's.
  void require(std::string_view parameter, const Tensor& tensor, bool holds,
               std::string_view expected) const;
  /// Of rank 1, with 32- or 64-bit integers or floats.
  void require_numbers(std::string_view parameter, const Tensor& tensor) const;
  void require_writable(std::string_view parameter, const Tensor& tensor) const;
  /// With less than 2^32 elements.
  void require_countable(std::string_view parameter, const Tensor& tensor) const;

  /// Queues all that `body` launches with no other command between, or nothing if it throws.
  void queue(const std::function<void()>& body) const;

  /// Whether the kernels of algorithms_grouped.hpp serve the device, or else the serial ones.
  bool uses_groups() const;
  int threads() const;

  /// `kernel` is a template's name, and `type` the argument of its instance.
  void launch(std::string_view kernel, const DataType& type, const Range& range,
              std::initializer_list<Argument> arguments) const;

  Tensor scratch(const Shape& shape, const DataType& type) const;
  /// A copy of the tensor, in row-major order.
  Tensor copy(const Tensor& tensor) const;
  /// The tensor itself if it is in row-major order, or else such a copy.
  Tensor adjacent(const Tensor& tensor) const;

 private:
  std::string_view name_;
  ExecutorState& executor_;
};

inline const DataType& count_type() { return kTypeOf<std::uint32_t>.scalar; }

/// The same memory, as unsigned integers of the same size.
Tensor as_unsigned(const Tensor& tensor);

/// Row-major tensors that have one shape and type, each as a row of words for every index of its
/// first axis. The words have 4 bytes where both allow that, and else 1.
std::pair<Tensor, Tensor> as_rows_of_words(const Tensor& first, const Tensor& second);

/// Both are adjacent, not empty, and either the same or apart.
void scan_adjacent(const AlgorithmCall& call, const Tensor& out, const Tensor& in, bool inclusive);

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t by) {
  return (count + by - 1) / by;
}

}  // namespace kiln::detail
