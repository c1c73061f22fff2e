#pragma once

#include <cstddef>
#include <kiln/export.hpp>
#include <memory>

namespace kiln {
namespace detail {
struct Access;
class RecordingState;
}  // namespace detail

/// Commands listed by Executor::record. It keeps their tensors and code alive.
class KILN_API Recording {
 public:
  /// No recording. Using it is an error.
  Recording() = default;
  explicit operator bool() const { return state_ != nullptr; }

  /// Queues the commands. Inside another recording, adds them to that one.
  void replay() const;

  /// The number of commands.
  std::size_t size() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::RecordingState> state_;
};

}  // namespace kiln
