#pragma once

#include <mutex>

#include "core/executor/queue.hpp"

namespace kiln::detail {

/// Brackets a submission or a compile for the caller's hook. Make and destroy it with no lock held.
class ProfileRange {
 public:
  ProfileRange(Queue& queue, ProfileEventKind kind, std::string_view name)
      : kind_(kind), name_(name) {
    if (!queue.is_profiled()) return;
    {
      const std::scoped_lock lock(queue.mutex());
      if (const Profiler* profiler = queue.profiler()) hook_ = profiler->hook();
    }
    if (hook_) hook_->on_begin(kind_, name_);
  }
  ~ProfileRange() {
    if (hook_) hook_->on_end(kind_, name_);
  }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;

 private:
  ProfileEventKind kind_;
  std::string_view name_;
  std::shared_ptr<ProfilerHook> hook_;
};

}  // namespace kiln::detail
