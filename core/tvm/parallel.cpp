#include "core/tvm/parallel.hpp"

#include <atomic>

#include "core/executor/access.hpp"
#include "core/executor/executor_state.hpp"
#include "core/tvm/frame.hpp"
#include "platform/thread.hpp"

namespace kiln::tvm {
namespace {

struct Group {
  Library& library;
  ParallelTask task;
  void* data;
  int count;
  int threads;

  std::atomic<bool> failed{false};
  std::exception_ptr error;  // Set by whoever sets `failed`.
  std::atomic<std::int64_t> arrivals{0};
  std::atomic<bool> one_has_ended{false};

  void run(int number) noexcept {
    const Frame frame(library);
    ParallelEnvironment environment{this, count};
    const int status = task(number, &environment, data);
    if (status != 0 && !failed.exchange(true)) error = frame.error(status);
    one_has_ended.store(true);
  }
};

}  // namespace

void run_parallel(Library& library, ParallelTask task, void* data, int count) {
  detail::ExecutorState& executor = *detail::Access::state(library.executor());
  const int threads = executor.host_threads();
  Group group{library, task, data, count > 0 ? count : threads, threads};
  executor.run_host_tasks({group.count,
                           [](void* self, int number) { static_cast<Group*>(self)->run(number); },
                           &group});
  if (group.error) std::rethrow_exception(group.error);
}

void wait_at_barrier(const ParallelEnvironment& environment) {
  constexpr int kSpins = 1000;
  Group& group = *static_cast<Group*>(environment.group);
  if (group.count > group.threads) {
    fail(ErrorCode::unsupported,
         "a barrier needs a thread for each of its {} tasks, and there are {}", group.count,
         group.threads);
  }
  const std::int64_t goal = ((group.arrivals.fetch_add(1) / group.count) + 1) * group.count;
  for (int spin = 0;; spin += int{spin < kSpins}) {
    // In this order, since a task that has passed the barrier may end at once.
    const bool is_hopeless = group.one_has_ended.load();
    if (group.arrivals.load() >= goal) return;
    if (is_hopeless) fail(ErrorCode::call_failed, "a task ended while others waited at a barrier");
    spin < kSpins ? platform::relax_processor() : platform::yield_processor();
  }
}

}  // namespace kiln::tvm
