// Who queued what, so that a failure reaches exactly the threads whose work it stopped.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace kiln::detail {

/// A command's place in its executor's queue, counted from 1.
using Ticket = std::uint64_t;

/// Names a thread. Unlike the system's ids, it is never given to another.
using ThreadKey = std::uint64_t;
ThreadKey this_thread_key();

/// The tickets of threads, or of recordings, that are not yet known to have run well.
class WorkLog {
 public:
  struct Work {
    std::uint64_t key = 0;
    Ticket first = 0;
    Ticket last = 0;
  };

  void add(std::uint64_t key, Ticket ticket) {
    const auto known = std::ranges::find(work_.rbegin(), work_.rend(), key, &Work::key);
    if (known == work_.rend()) {
      work_.push_back({key, ticket, ticket});
    } else {
      known->last = ticket;
    }
  }

  void forget_through(Ticket ticket) {
    std::erase_if(work_, [&](const Work& work) { return work.last <= ticket; });
    for (Work& work : work_) work.first = std::max(work.first, ticket + 1);
  }

  const std::vector<Work>& work() const { return work_; }

 private:
  std::vector<Work> work_;
};

}  // namespace kiln::detail
