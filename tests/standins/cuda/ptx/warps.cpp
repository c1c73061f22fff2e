// The instructions at which threads meet: shuffles, votes and barriers. Threads never run in step
// otherwise, and one that has ended does not count as having arrived.
#include <algorithm>
#include <bit>

#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

using std::uint32_t;

constexpr Type kWord{'b', 32};

/// Sets one lane's results, from the values that the lanes in `mask` offered.
using Exchange = void (*)(Thread&, const Instruction&, const Warp&, uint32_t mask);

/// The last operand is the mask, and the one at `Offered` is what the lane gives to the others.
template <Exchange Finish, int Offered>
const Instruction* meet_warp(Thread& thread, const Instruction& self) {
  const unsigned lane = thread.index % kWarpSize;
  Warp& warp = thread.block->warps[thread.index / kWarpSize];
  const uint32_t mask = thread.get<uint32_t>(self.operands[self.operand_count - 1]) & warp.present;
  if ((mask >> lane & 1) == 0) thread.fault(self, Status::launch_failed, "its mask leaves it out");
  warp.offered[lane] = thread.get<uint32_t>(self.operands[Offered]);
  warp.masks[lane] = mask;
  warp.waiting |= 1U << lane;
  thread.next = &self;
  thread.state = Thread::State::waiting;
  if ((warp.waiting & mask) != mask) return nullptr;

  Thread* const lanes = &thread - lane;
  for (uint32_t left = mask; left != 0; left &= left - 1) {
    const int other = std::countr_zero(left);
    const Instruction& at = *lanes[other].next;
    // That lane is at another meeting, and may come to this one afterwards.
    if (warp.masks[other] != mask || at.run != self.run || at.mode.choice != self.mode.choice) {
      return nullptr;
    }
  }
  warp.waiting &= ~mask;
  for (uint32_t left = mask; left != 0; left &= left - 1) {
    Thread& other = lanes[std::countr_zero(left)];
    Finish(other, *other.next, warp, mask);
    other.wake();
  }
  return nullptr;
}

enum class Shuffle : std::uint8_t { up, down, butterfly, index };

void shuffle(Thread& thread, const Instruction& self, const Warp& warp, uint32_t mask) {
  const int lane = static_cast<int>(thread.index % kWarpSize);
  const int amount = thread.get<int>(self.operands[3]) & 31;
  const int control = thread.get<int>(self.operands[4]);
  const int segment = control >> 8 & 31;
  const int bound = (lane & segment) | (control & 31 & ~segment);
  const auto kind = static_cast<Shuffle>(self.mode.choice);
  const int wanted = kind == Shuffle::up          ? lane - amount
                     : kind == Shuffle::down      ? lane + amount
                     : kind == Shuffle::butterfly ? lane ^ amount
                                                  : (lane & segment) | (amount & ~segment);
  const bool in_range = kind == Shuffle::up ? wanted >= bound : wanted <= bound;
  const int source = in_range ? wanted : lane;
  thread.set(self.operands[0], (mask >> source & 1) != 0 ? warp.offered[source] : kPoisonWord);
  thread.set(self.operands[1], in_range);
}

enum class Vote : std::uint8_t { all, any, uniform, ballot };

void vote(Thread& thread, const Instruction& self, const Warp& warp, uint32_t mask) {
  uint32_t ayes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) ayes |= (warp.offered[lane] & 1) << lane;
  ayes = (self.mode.negated ? ~ayes : ayes) & mask;
  const auto kind = static_cast<Vote>(self.mode.choice);
  if (kind == Vote::ballot) return thread.set(self.operands[0], ayes);
  thread.set(self.operands[0],
             kind == Vote::any ? ayes != 0 : ayes == mask || (kind == Vote::uniform && ayes == 0));
}

void no_exchange(Thread&, const Instruction&, const Warp&, uint32_t) {}

enum class Barrier : std::uint8_t { plain, count, all, any };

/// The operands are the result, the barrier's number and the vote.
const Instruction* meet_block(Thread& thread, const Instruction& self) {
  Block& block = *thread.block;
  const auto name = thread.get<uint32_t>(self.operands[1]);
  const Instruction*& warp_barrier = block.warps[thread.index / kWarpSize].barrier;
  if ((warp_barrier != nullptr && warp_barrier != &self) ||
      (block.at_barrier > 0 && block.barrier_name != name)) {
    thread.fault(self, Status::launch_failed, "other threads wait at another barrier");
  }
  warp_barrier = &self;
  block.barrier_name = name;
  block.barrier_votes += thread.get<bool>(self.operands[2]) != self.mode.negated ? 1 : 0;
  thread.next = &self;
  thread.state = Thread::State::waiting;
  if (++block.at_barrier < block.threads.size()) return nullptr;

  const unsigned votes = std::exchange(block.barrier_votes, 0);
  const auto kind = static_cast<Barrier>(self.mode.choice);
  const bool holds = kind == Barrier::all ? votes == block.at_barrier : votes > 0;
  block.at_barrier = 0;
  for (Warp& warp : block.warps) warp.barrier = nullptr;
  for (Thread& other : block.threads) {
    other.set(other.next->operands[0], kind == Barrier::count ? votes : unsigned{holds});
    other.wake();
  }
  return nullptr;
}

void decode_shuffle(Statement& s) {
  s.take_one({"sync"});
  s.take_one({"b32"});
  s.mode().choice = s.take_one({"up", "down", "bfly", "idx"});
  s.destination(kWord);
  s.second_destination();
  for (int left = 4; left > 0; --left) s.source(kWord);
  s.run(meet_warp<shuffle, 2>);
}

void decode_vote(Statement& s) {
  s.take_one({"sync"});
  s.mode().choice = s.take_one({"all", "any", "uni", "ballot"});
  const bool ballot = static_cast<Vote>(s.mode().choice) == Vote::ballot;
  s.take_one({ballot ? "b32" : "pred"});
  s.destination(ballot ? kWord : type_of<bool>());
  s.mode().negated = s.negatable_source();
  s.source(kWord);
  s.run(meet_warp<vote, 1>);
}

void decode_barrier(Statement& s) {
  const bool votes = s.take_one({"sync", "red"}) == 1;
  if (!votes && s.take("warp")) {
    s.source(kWord);
    return s.run(meet_warp<no_exchange, 0>);
  }
  s.take("cta");
  s.take("aligned");
  if (votes) {
    s.mode().choice = 1 + s.take_one({"popc", "and", "or"});
    s.destination(s.take_type(static_cast<Barrier>(s.mode().choice) == Barrier::count ? "u" : "p"));
  } else {
    s.second_destination();
  }
  s.source(kWord);
  if (votes) s.mode().negated = s.negatable_source();
  s.run(meet_block);
}

void decode_trap(Statement& s) {
  s.run([](Thread& thread, const Instruction& self) -> const Instruction* {
    thread.fault(self, Status::launch_failed, "a trap");
  });
}

}  // namespace

void add_warp_instructions(Decoders& decoders) {
  decoders["shfl"] = decode_shuffle;
  decoders["vote"] = decode_vote;
  decoders["bar"] = decoders["barrier"] = decode_barrier;
  decoders["trap"] = decode_trap;
}

}  // namespace standin::ptx
