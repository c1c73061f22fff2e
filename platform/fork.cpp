#include "platform/fork.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <set>

namespace kiln::platform {
namespace {

// Each rank has its own list and guard, so a thread may create a later-ranked mutex while a fork
// waits for an earlier-ranked one that the thread holds.
struct Rank {
  std::mutex guard;
  std::set<std::mutex*> members;
};

using Ranks = std::array<Rank, static_cast<std::size_t>(LockRank::leaf) + 1>;

std::atomic<std::uint64_t> generation{0};

Ranks& ranks();

void lock_all() {
  for (Rank& rank : ranks()) {
    rank.guard.lock();
    for (std::mutex* mutex : rank.members) mutex->lock();
  }
}

void unlock_all() {
  for (Rank& rank : ranks()) {
    for (std::mutex* mutex : rank.members) mutex->unlock();
    rank.guard.unlock();
  }
}

// Never destroyed, since mutexes with static storage leave it while the process exits.
Ranks& ranks() {
  static Ranks* const instance = [] {
    auto* created = new Ranks;
    pthread_atfork(lock_all, unlock_all, [] {
      ++generation;
      unlock_all();
    });
    return created;
  }();
  return *instance;
}

}  // namespace

ForkSafeMutex::ForkSafeMutex(LockRank rank) : rank_(rank) {
  Rank& own = ranks()[static_cast<std::size_t>(rank_)];
  const std::scoped_lock lock(own.guard);
  own.members.insert(&mutex_);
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
