// Turns NAME=VALUE words into a kernel's arguments.
#pragma once

#include <deque>
#include <kiln/executor.hpp>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/npy.hpp"

namespace kiln::cli {

/// Splits "NAME=VALUE" at its first '='. Throws if there is none.
std::pair<std::string, std::string> split_assignment(const std::string& word);

class BoundArguments {
 public:
  /// Reads and uploads the files. `signature` must outlive this object.
  BoundArguments(Executor executor, const Signature& signature, const Range& range,
                 std::span<const std::string> words);
  BoundArguments(const BoundArguments&) = delete;
  BoundArguments& operator=(const BoundArguments&) = delete;

  std::span<const Argument> arguments() const { return arguments_; }

  /// The paths of the Sum, Min and Max parameters, in order.
  const std::vector<std::string>& reductions() const { return reductions_; }

  /// The tensor behind a view or a reduction. Throws with the names there are.
  const Tensor& tensor(const std::string& path) const;

 private:
  std::vector<Argument> bind_all(const std::vector<Parameter>& parameters,
                                 const std::string& prefix);
  Argument bind(const Parameter& parameter, const std::string& path);
  Tensor make_tensor(const Parameter& parameter, const std::string& text) const;
  Tensor upload(const Array& array) const;

  Executor executor_;
  Range range_;
  std::map<std::string, std::string> texts_;
  std::vector<std::string> reductions_;
  // Arguments point into these three, which never move their elements.
  std::map<std::string, Tensor> tensors_;
  std::deque<Array> values_;
  std::deque<std::vector<Argument>> packs_;
  std::vector<Argument> arguments_;
};

}  // namespace kiln::cli
