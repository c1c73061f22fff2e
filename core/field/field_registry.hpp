// An executor's fields, for its memory report and for the growth of their pools at waits.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <kiln/profile.hpp>
#include <map>
#include <memory>
#include <vector>

#include "core/executor/queue.hpp"

namespace kiln::detail {

class FieldState;

class FieldRegistry {
 public:
  // These need the queue's lock.

  void add(const std::shared_ptr<FieldState>& field);
  void remove(const FieldState& field);
  /// Says that a launch can activate cells of the field: now, or at any replay.
  void watch(FieldState& field, bool recorded);
  void note_replay() {
    if (!watched_.empty()) has_news_ = replayed_ = true;
  }

  // These are called without it.

  /// Whether a pool can have filled since the last growth.
  bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  /// Calls `wait`, which lets all queued work end, and grows the pools that it left too full.
  void grow_at(Queue& queue, const std::function<void()>& wait);
  /// Lets queued work end, if there are fields.
  std::vector<FieldReport> report(Queue& queue) const;

 private:
  struct Member {
    std::weak_ptr<FieldState> field;
    std::uint64_t age = 0;
  };
  struct Watch {
    std::weak_ptr<FieldState> field;
    bool launched = false;
    bool recorded = false;
  };

  std::map<const FieldState*, Member> members_;
  std::map<const FieldState*, Watch> watched_;
  std::uint64_t added_ = 0;
  bool replayed_ = false;
  std::atomic<bool> has_news_{false};
};

}  // namespace kiln::detail
