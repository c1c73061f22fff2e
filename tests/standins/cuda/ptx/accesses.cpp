// Loads, stores, atomics and addresses. Threads take turns at the accesses that others can see.
#include <cstring>

#include "tests/standins/cuda/ptx/rounding.hpp"
#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

using std::uint64_t;

constexpr Type kAddress{'u', 64};
constexpr std::array kSpaceNames{"generic", "global", "param", "local", "shared", "const"};

/// The space that a generic address is in.
Space space_of(uint64_t address) {
  const uint64_t window = (address - kGenericWindow) / kSpaceBytes;
  const bool windowed = window > static_cast<int>(Space::global) && window < kSpaceNames.size();
  return windowed ? static_cast<Space>(window) : Space::global;
}

std::span<std::byte> contents(const Thread& thread, Space space) {
  if (space == Space::param) return thread.launch->parameters;
  if (space == Space::local) return thread.local;
  if (space == Space::shared) return thread.block->shared;
  Module& module = thread.launch->module;
  return space == Space::constant ? module.constants : module.globals;
}

struct Place {
  std::byte* data;
  Space space;
};

Place reach(Thread& thread, const Instruction& self, Slot base, unsigned bytes, bool writes) {
  uint64_t address = extend(thread.registers[base] + self.offset, self.mode.from);
  Space space = self.mode.space;
  if (space == Space::generic) {
    space = space_of(address);
    if (space != Space::global) address -= kGenericWindow;
  }
  const auto fault = [&](Status status, const char* what) {
    thread.fault(self, status,
                 fmt::format("the access of {} bytes at {} address {:#x} {}", bytes,
                             kSpaceNames[static_cast<int>(space)], address, what));
  };

  Launch& launch = *thread.launch;
  std::byte* data = nullptr;
  if (const uint64_t offset = address - base_of(space);
      space != Space::global || offset < kSpaceBytes) {
    const std::span<std::byte> all = contents(thread, space);
    if (offset >= all.size() || bytes > all.size() - offset) {
      fault(Status::illegal_address, "is outside that space");
    }
    if (writes && (space == Space::param || space == Space::constant)) {
      fault(Status::illegal_address, "writes to read-only memory");
    }
    data = &all[offset];
  } else {
    if (!launch.last_reached.holds(address, bytes)) {
      if (launch.memory.try_translate(launch.device, address, bytes) == nullptr) {
        thread.fault(self, Status::illegal_address,
                     launch.memory.explain(launch.device, address, bytes));
      }
      launch.last_reached = *launch.memory.find(address);
    }
    data = launch.last_reached.data + (address - launch.last_reached.address);
  }
  if ((address & (bytes - 1)) != 0) fault(Status::misaligned_address, "is misaligned");
  return {data, space};
}

const Instruction* after_access(Thread& thread, const Instruction& self, Space space) {
  if ((space != Space::global && space != Space::shared) || --thread.accesses_left > 0) {
    return &self + 1;
  }
  thread.next = &self;
  thread.wake();
  return nullptr;
}

template <class T>
const Instruction* load(Thread& thread, const Instruction& self) {
  const int count = self.operand_count - 1;
  const Place place = reach(thread, self, self.operands[count], count * sizeof(T), false);
  for (int at = 0; at < count; ++at) {
    T value;
    std::memcpy(&value, place.data + at * sizeof(T), sizeof(T));
    thread.set(self.operands[at], extend(value, self.mode.type));
  }
  return after_access(thread, self, place.space);
}

template <class T>
const Instruction* store(Thread& thread, const Instruction& self) {
  const int count = self.operand_count - 1;
  const Place place = reach(thread, self, self.operands[0], count * sizeof(T), true);
  for (int at = 0; at < count; ++at) {
    std::memcpy(place.data + at * sizeof(T), &thread.registers[self.operands[at + 1]], sizeof(T));
  }
  return after_access(thread, self, place.space);
}

enum class Atomic : std::uint8_t {
  add,
  min,
  max,
  both,
  either,
  differ,
  exchange,
  compare_and_swap
};

uint64_t float_sum(uint64_t a, uint64_t b, Type type, Space space) {
  if (type.bits == 64) {
    return std::bit_cast<uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  }
  // In global memory, single precision flushes subnormal numbers to zero.
  const Mode mode{.flush = space == Space::global};
  const auto input = [&](std::uint32_t x) { return flushed(std::bit_cast<float>(x), mode.flush); };
  return std::bit_cast<std::uint32_t>(finished(mode, input(a) + input(b)));
}

const Instruction* atomic(Thread& thread, const Instruction& self) {
  const Type type = self.mode.type;
  const Place place = reach(thread, self, self.operands[1], type.bytes(), true);
  if (place.space == Space::local) {
    thread.fault(self, Status::illegal_address, "an atomic operation on local memory");
  }
  uint64_t old = 0;
  std::memcpy(&old, place.data, type.bytes());
  old = extend(old, type);
  const uint64_t value = extend(thread.registers[self.operands[2]], type);
  const bool less = type.kind == 's'
                        ? static_cast<std::int64_t>(value) < static_cast<std::int64_t>(old)
                        : value < old;
  uint64_t result = value;
  switch (static_cast<Atomic>(self.mode.choice)) {
    case Atomic::add:
      result = type.kind == 'f' ? float_sum(old, value, type, place.space) : old + value;
      break;
    case Atomic::min:
      result = less ? value : old;
      break;
    case Atomic::max:
      result = less ? old : value;
      break;
    case Atomic::both:
      result = old & value;
      break;
    case Atomic::either:
      result = old | value;
      break;
    case Atomic::differ:
      result = old ^ value;
      break;
    case Atomic::exchange:
      break;
    case Atomic::compare_and_swap:
      result = old == value ? thread.registers[self.operands[3]] : old;
      break;
  }
  std::memcpy(place.data, &result, type.bytes());
  thread.set(self.operands[0], old);
  return after_access(thread, self, place.space);
}

/// Every access is seen by all threads at once, so orders and scopes change nothing.
void take_ordering(Statement& s) {
  s.take_any({"relaxed", "acquire", "release", "acq_rel"});
  s.take_any({"cta", "gpu", "sys"});
}

void decode_access(Statement& s) {
  const bool loads = s.opcode() == "ld";
  const Type type = s.mode().type = s.take_type("busf", 8);
  s.mode().space = s.take_space();
  if (!s.take("volatile")) take_ordering(s);
  if (loads && s.mode().space == Space::global) s.take("nc");
  const int count = 1 << (1 + s.take_any({"v2", "v4", "v8"}));
  if (count * type.bits > 128) s.require_capability(100);
  if (loads) s.destination(type, true, count);
  s.address();
  if (!loads) s.source(type, true, count);
  const auto choose = [&]<class T>(T) { s.run(loads ? load<T> : store<T>); };
  type.bits == 8 ? choose(std::uint8_t{}) : with_unsigned(type, choose);
}

void decode_atomic(Statement& s) {
  const auto operation =
      static_cast<Atomic>(s.take_one({"add", "min", "max", "and", "or", "xor", "exch", "cas"}));
  s.mode().choice = static_cast<std::uint8_t>(operation);
  const bool swaps = operation == Atomic::compare_and_swap;
  const char* kinds = operation == Atomic::add ? "usf" : operation <= Atomic::max ? "us" : "b";
  const Type type = s.mode().type = s.take_type(kinds, swaps ? 16 : 32);
  s.mode().space = s.take_space();
  take_ordering(s);
  s.opcode() == "atom" ? s.destination(type) : s.second_destination();
  s.address();
  s.source(type);
  if (swaps) s.source(type);
  s.run(atomic);
}

// An address that was not in the space comes out as one that faults on use.
uint64_t to_generic(const Mode& mode, uint64_t address) {
  return mode.space == Space::global ? address : address + kGenericWindow;
}

uint64_t from_generic(const Mode& mode, uint64_t address) {
  return mode.space == Space::global ? address : address - kGenericWindow;
}

bool is_in_space(const Mode& mode, uint64_t address) { return space_of(address) == mode.space; }

void decode_address(Statement& s) {
  s.mode().space = s.take_space();
  if (s.mode().space == Space::generic) s.reject("expected a state space");
  if (s.opcode() == "isspacep") return s.compute<is_in_space>();
  if (s.take_type("u") != kAddress) s.reject("addresses have 64 bits");
  s.take("to") ? s.compute<from_generic>() : s.compute<to_generic>();
}

void decode_fence(Statement& s) {
  if (s.opcode() == "fence") s.take_any({"sc", "acq_rel", "acquire", "release"});
  s.take_one({s.opcode() == "fence" ? "gpu" : "gl", "cta", "sys"});
  s.run([](Thread&, const Instruction& self) { return &self + 1; });
}

}  // namespace

void add_memory_instructions(Decoders& decoders) {
  decoders["ld"] = decoders["st"] = decode_access;
  decoders["atom"] = decoders["red"] = decode_atomic;
  decoders["cvta"] = decoders["isspacep"] = decode_address;
  decoders["fence"] = decoders["membar"] = decode_fence;
}

}  // namespace standin::ptx
