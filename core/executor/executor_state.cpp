#include "core/executor/executor_state.hpp"

#include <mutex>
#include <utility>

#include "core/builtin/builtin_kernels.hpp"
#include "core/recording/recording_state.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

const ExecutorState*& host_task_owner() {
  thread_local const ExecutorState* owner = nullptr;
  return owner;
}

}  // namespace

ExecutorState::ExecutorState(std::shared_ptr<Device> device, ExecutorOptions options)
    : options_(std::move(options)) {
  if (!device) fail(ErrorCode::invalid_argument, "an executor needs a device, and was given null");
  if (options_.max_variants < 0) {
    fail(ErrorCode::invalid_argument, "max_variants is {}, and cannot be negative",
         options_.max_variants);
  }
  queue_ = std::make_shared<Queue>(std::move(device), options_.memory);
  results_ = std::make_shared<ResultChannel>(queue_);
  results_->open(options_.print_buffer_bytes);
}

ExecutorState::~ExecutorState() {
  builtins_.reset();
  if (results_.use_count() == 1) return;
  // A follower keeps the queue until its next wait, but has no use for the memory.
  attempt("freeing an executor's memory", [this] {
    const Queue::Guard guard(*queue_);
    queue_->memory().trim();
  });
}

BuiltinKernels& ExecutorState::builtins() {
  {
    const std::scoped_lock lock(queue_->mutex());
    if (builtins_) return *builtins_;
  }
  auto loaded = std::make_unique<BuiltinKernels>(*this);  // Outlives the lock if it loses a race.
  const std::scoped_lock lock(queue_->mutex());
  if (!builtins_) builtins_ = std::move(loaded);
  return *builtins_;
}

void ExecutorState::orphan() noexcept {
  orphan_.store(true);
  queue_->release_retired();
}

void ExecutorState::refuse_in_recording(std::string_view action) const {
  if (RecordingState::active(*this) != nullptr) {
    fail(ErrorCode::invalid_state, "cannot {} inside record(), which runs nothing", action);
  }
  if (host_task_owner() == this) {
    fail(ErrorCode::invalid_state, "cannot {} inside a parallel loop that this executor runs",
         action);
  }
}

bool ExecutorState::is_in_host_task() { return host_task_owner() != nullptr; }

int ExecutorState::host_threads() {
  if (is_in_host_task()) return 1;
  const Queue::Guard guard(*queue_);
  return queue_->device()->host_threads();
}

void ExecutorState::run_host_tasks(const HostTasks& tasks) {
  std::pair context(this, &tasks);
  const HostTasks marked{tasks.count,
                         [](void* pointer, int number) {
                           const auto [executor, inner] = *static_cast<decltype(context)*>(pointer);
                           const ExecutorState* outer = std::exchange(host_task_owner(), executor);
                           inner->run(inner->context, number);
                           host_task_owner() = outer;
                         },
                         &context};
  if (is_in_host_task()) {
    for (int number = 0; number < tasks.count; ++number) tasks.run(tasks.context, number);
    return;
  }
  if (tasks.count == 1) return marked.run(marked.context, 0);
  // No Guard, since its callbacks would keep this thread from a task that the others wait for.
  std::unique_lock lock(queue_->mutex());
  queue_->device()->submit_host_tasks(marked);
  const MarkId mark = queue_->device()->mark();
  lock.unlock();
  queue_->wait(mark);
}

void ExecutorState::wait() {
  refuse_in_recording("wait");
  std::shared_ptr<Checkpoint> checkpoint;
  if (fields_.has_news()) {
    fields_.grow_at(*queue_, [&] { checkpoint = results_->settle_now(); });
  } else {
    checkpoint = results_->settle_now();
  }
  if (has_followed_.load()) settle_followed(checkpoint->ticket, {});
  throw_failure(*checkpoint);
}

bool ExecutorState::settle(Checkpoint& checkpoint, Deadline deadline) {
  return results_->settle(checkpoint, deadline) &&
         (!has_followed_.load() || settle_followed(checkpoint.ticket, deadline));
}

std::vector<ExecutorState::Followed> ExecutorState::followed_through(Ticket ticket) {
  std::vector<Followed> found;
  const std::scoped_lock lock(queue_->mutex());
  for (const Followed& followed : followed_) {
    if (followed.ticket <= ticket) found.push_back(followed);
  }
  return found;
}

// The copies that this holds make sure that no channel is destroyed under the lock.
bool ExecutorState::settle_followed(Ticket ticket, Deadline deadline) {
  for (const Followed& followed : followed_through(ticket)) {
    if (!followed.channel->settle(*followed.checkpoint, deadline)) return false;
    const std::optional<KernelError> error = followed.channel->share_failure(*followed.checkpoint);
    const std::scoped_lock lock(queue_->mutex());
    if (error) results_->adopt_failure(*error, followed.ticket, followed.thread);
    std::erase_if(followed_, [&](const Followed& other) {
      return other.checkpoint == followed.checkpoint && other.ticket == followed.ticket;
    });
  }
  return true;
}

void ExecutorState::follow(ExecutorState& leader, const std::shared_ptr<Checkpoint>& checkpoint) {
  if (&leader == this) return;
  // What the leader followed before its mark lies before that mark too.
  std::vector<Followed> added = leader.followed_through(checkpoint->ticket);
  added.push_back({leader.results_, checkpoint});

  std::list<Followed> clean;  // Destroyed after the lock is released.
  const Queue::Guard guard(*queue_);
  queue_->device()->follow(leader.queue_->device(), checkpoint->mark);
  const Ticket ticket = results_->take_ticket();
  for (const Followed& followed : added) {
    const bool known = std::ranges::any_of(followed_, [&](const Followed& other) {
      return other.checkpoint == followed.checkpoint && other.thread == this_thread_key();
    });
    if (known || followed.channel == results_) continue;
    followed_.push_back({followed.channel, followed.checkpoint, ticket, this_thread_key()});
  }
  for (auto it = followed_.begin(); it != followed_.end();) {
    const auto current = it++;
    if (current->checkpoint->known_clean.load(std::memory_order_relaxed)) {
      clean.splice(clean.end(), followed_, current);
    }
  }
  has_followed_.store(true);
}

}  // namespace kiln::detail
