#include "platform/fork.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <map>
#include <utility>

namespace kiln::platform {
namespace {

// Each rank has its own list and guard, so a thread may create a later-ranked mutex while a fork
// waits for an earlier-ranked one that the thread holds.
struct Rank {
  std::mutex guard;
  std::map<std::mutex*, ForkHooks> members;
};

using Ranks = std::array<Rank, static_cast<std::size_t>(LockRank::leaf) + 1>;

std::atomic<std::uint64_t> generation{0};

Ranks& ranks();

void lock_all() {
  for (Rank& rank : ranks()) {
    rank.guard.lock();
    for (const auto& [mutex, hooks] : rank.members) {
      mutex->lock();
      if (hooks.before) hooks.before();
    }
  }
}

void unlock_all() {
  for (Rank& rank : ranks()) {
    for (const auto& [mutex, hooks] : rank.members) mutex->unlock();
    rank.guard.unlock();
  }
}

void enter_child() {
  ++generation;
  for (const Rank& rank : ranks()) {
    for (const auto& [mutex, hooks] : rank.members) {
      if (hooks.in_child) hooks.in_child();
    }
  }
  unlock_all();
}

// Never destroyed, since mutexes with static storage leave it while the process exits.
Ranks& ranks() {
  static Ranks* const instance = [] {
    auto* created = new Ranks;
    pthread_atfork(lock_all, unlock_all, enter_child);
    return created;
  }();
  return *instance;
}

}  // namespace

ForkSafeMutex::ForkSafeMutex(LockRank rank, ForkHooks hooks) : rank_(rank) {
  Rank& own = ranks()[static_cast<std::size_t>(rank_)];
  const std::scoped_lock lock(own.guard);
  own.members.emplace(&mutex_, std::move(hooks));
}

ForkSafeMutex::~ForkSafeMutex() {
  Rank& own = ranks()[static_cast<std::size_t>(rank_)];
  const std::scoped_lock lock(own.guard);
  own.members.erase(&mutex_);
}

std::uint64_t fork_generation() {
  ranks();
  return generation.load(std::memory_order_relaxed);
}

}  // namespace kiln::platform
