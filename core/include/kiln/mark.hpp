#pragma once

#include <chrono>
#include <kiln/export.hpp>
#include <memory>

namespace kiln {
namespace detail {
struct Access;
class MarkState;
}  // namespace detail

/// A point in an executor's queue. Once it is reached, each call here counts as a wait: it
/// delivers prints, and throws if a kernel before the mark failed.
class KILN_API Mark {
 public:
  /// A mark that is already reached.
  Mark() = default;

  /// Whether the mark is reached.
  bool poll() const;
  /// Blocks until it is.
  void wait() const;
  /// Whether the mark was reached within `limit`.
  bool wait_for(std::chrono::nanoseconds limit) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::MarkState> state_;
};

}  // namespace kiln
