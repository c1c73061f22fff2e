// The state of a running kernel, as instructions see it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tests/standins/common/memory.hpp"
#include "tests/standins/common/order.hpp"
#include "tests/standins/common/status.hpp"
#include "tests/standins/cuda/ptx/program.hpp"

namespace standin::ptx {

inline constexpr unsigned kWarpSize = 32;
inline constexpr std::uint64_t kPoisonWord = 0x0101'0101'0101'0101 * kPoison;

struct Launch {
  Module& module;
  const Kernel& kernel;
  Dimensions grid;
  Dimensions block;
  std::span<std::byte> parameters;
  const Memory& memory;
  int device = 0;
  Order order;

  Allocation last_reached;
  std::vector<Thread*> runnable;
};

/// Runs every thread to its end. A fault is thrown as a Failure.
void run(Launch& launch);

struct Warp {
  std::uint32_t present = 0;  ///< The lanes that exist.
  std::uint32_t waiting = 0;  ///< The lanes that wait at a shuffle or a vote.
  std::array<std::uint32_t, kWarpSize> offered{};
  std::array<std::uint32_t, kWarpSize> masks{};
  const Instruction* barrier = nullptr;  ///< Where its lanes wait for the block.
};

struct Block;

struct Thread {
  enum class State : std::uint8_t { running, waiting, finished };

  std::uint64_t* registers = nullptr;
  /// Where it goes on. While it waits, the instruction that it waits at.
  const Instruction* next = nullptr;
  Launch* launch = nullptr;
  Block* block = nullptr;
  std::span<std::byte> local;
  unsigned index = 0;          ///< Within its block.
  unsigned accesses_left = 0;  ///< To memory that others can see, before another thread runs.
  State state = State::running;
  bool carry = false;

  template <class T>
  T get(Slot slot) const {
    const std::uint64_t bits = registers[slot];
    if constexpr (std::is_same_v<T, bool>) {
      return (bits & 1) != 0;
    } else if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  /// The bits of a slot above its register's width mean nothing.
  template <class T>
  void set(Slot slot, T value) {
    if constexpr (std::is_same_v<T, float>) {
      registers[slot] = std::bit_cast<std::uint32_t>(value);
    } else if constexpr (std::is_same_v<T, double>) {
      registers[slot] = std::bit_cast<std::uint64_t>(value);
    } else {
      registers[slot] = static_cast<std::uint64_t>(value);
    }
  }

  /// Lets a thread that stopped at `next` go on after it, when its turn comes.
  void wake() {
    ++next;
    state = State::running;
    launch->runnable.push_back(this);
  }

  [[noreturn]] void fault(const Instruction& at, Status status, const std::string& what) const;
};

struct Block {
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<std::uint64_t> registers;
  std::vector<std::byte> local;
  std::vector<std::byte> shared;
  unsigned at_barrier = 0;
  unsigned barrier_votes = 0;
  std::uint32_t barrier_name = 0;
};

/// The low bits of `value` as a number of the type, widened by its sign if it has one.
inline std::uint64_t extend(std::uint64_t value, Type type) {
  const int spare = 64 - type.bits;
  value <<= spare;
  return type.kind == 's' ? static_cast<std::int64_t>(value) >> spare : value >> spare;
}

}  // namespace standin::ptx
