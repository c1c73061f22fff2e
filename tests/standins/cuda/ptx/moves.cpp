// Moves, selections and conversions.
#include "tests/standins/cuda/ptx/rounding.hpp"
#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

using std::uint64_t;

/// Holds every integer and float exactly, so that a conversion rounds once.
using Exact = long double;

const Instruction* move(Thread& thread, const Instruction& self) {
  thread.registers[self.operands[0]] = thread.registers[self.operands[1]];
  return &self + 1;
}

const Instruction* pack(Thread& thread, const Instruction& self) {
  const Type part = self.mode.type;
  uint64_t whole = 0;
  for (int at = self.operand_count - 1; at > 0; --at) {
    whole = whole << part.bits | extend(thread.registers[self.operands[at]], part);
  }
  thread.registers[self.operands[0]] = whole;
  return &self + 1;
}

const Instruction* unpack(Thread& thread, const Instruction& self) {
  const int parts = self.operand_count - 1;
  uint64_t whole = thread.registers[self.operands[parts]];
  for (int at = 0; at < parts; ++at, whole >>= self.mode.type.bits) {
    thread.registers[self.operands[at]] = whole;
  }
  return &self + 1;
}

const Instruction* select(Thread& thread, const Instruction& self) {
  const auto& slots = self.operands;
  thread.registers[slots[0]] = thread.registers[slots[thread.get<bool>(slots[3]) ? 1 : 2]];
  return &self + 1;
}

const Instruction* resize_integer(Thread& thread, const Instruction& self) {
  const uint64_t value = extend(thread.registers[self.operands[1]], self.mode.from);
  thread.registers[self.operands[0]] = extend(value, self.mode.type);
  return &self + 1;
}

double to_whole_number(double value, Rounding rounding) {
  if (rounding == Rounding::nearest) return std::nearbyint(value);
  if (rounding == Rounding::zero) return std::trunc(value);
  return rounding == Rounding::down ? std::floor(value) : std::ceil(value);
}

uint64_t to_integer(Exact value, Type type, Type from) {
  const uint64_t top_bit = uint64_t{1} << (type.bits - 1);
  if (std::isnan(value)) return from.bits == 64 || type.bits == 64 ? extend(top_bit, type) : 0;
  const auto half = static_cast<Exact>(top_bit);
  if (type.kind == 's') return static_cast<std::int64_t>(std::clamp(value, -half, half - 1));
  return static_cast<uint64_t>(std::clamp<Exact>(value, 0, 2 * half - 1));
}

template <class T>
T narrow(Exact value) {
  return static_cast<T>(value);
}

/// A `choice` of 1 rounds to a whole number.
const Instruction* convert(Thread& thread, const Instruction& self) {
  const Mode& mode = self.mode;
  const Slot from = self.operands[1];
  Exact value = 0;
  if (mode.from.kind == 'f') {
    const double input = mode.from.bits == 32 ? flushed(thread.get<float>(from), mode.flush)
                                              : thread.get<double>(from);
    value = mode.choice == 1 ? to_whole_number(input, mode.rounding) : input;
  } else {
    const uint64_t input = extend(thread.registers[from], mode.from);
    value = mode.from.kind == 's' ? static_cast<Exact>(static_cast<std::int64_t>(input)) : input;
  }
  if (mode.type.kind != 'f') {
    thread.set(self.operands[0], to_integer(value, mode.type, mode.from));
    return &self + 1;
  }
  with_float(mode.type, [&]<class T>(T) {
    const bool directed = mode.choice != 1 && mode.rounding != Rounding::nearest;
    const T result = directed ? rounded(mode.rounding, narrow<T>, value) : narrow<T>(value);
    thread.set(self.operands[0], finished(mode, result));
  });
  return &self + 1;
}

void decode_move(Statement& s) {
  const Type type = s.take_type("busfp");
  const int unpacked = s.vector_length(0);
  const int parts = unpacked != 0 ? unpacked : s.vector_length(1);
  if (parts == 0) {
    s.destination(type);
    s.source(type);
    return s.run(move);
  }
  if (type.kind != 'b' || (parts != 2 && parts != 4)) s.reject("no such vector form");
  const Type part = s.mode().type = {'b', static_cast<std::uint8_t>(type.bits / parts)};
  s.destination(unpacked != 0 ? part : type, false, unpacked != 0 ? parts : 1);
  s.source(unpacked != 0 ? type : part, false, unpacked != 0 ? 1 : parts);
  s.run(unpacked != 0 ? unpack : pack);
}

void decode_select(Statement& s) {
  const Type type = s.take_type("busf");
  s.destination(type);
  s.source(type);
  s.source(type);
  s.source(type_of<bool>());
  s.run(select);
}

void decode_conversion(Statement& s) {
  Mode& mode = s.mode();
  const Type to = mode.type = s.take_type("usf", 8);
  const Type from = mode.from = s.take_type("usf", 8);
  mode.saturate = s.take("sat");
  mode.flush = (to == type_of<float>() || from == type_of<float>()) && s.take("ftz");
  const auto to_whole = {std::string_view("rni"), {"rzi"}, {"rmi"}, {"rpi"}};
  int rounding = -1;
  if (from.kind == 'f' && (to.kind != 'f' || to == from)) {
    rounding = to == from ? s.take_any(to_whole) : s.take_one(to_whole);
    mode.choice = rounding >= 0 ? 1 : 0;
  } else if (to.kind == 'f' && (from.kind != 'f' || to.bits < from.bits)) {
    rounding = s.take_one({"rn", "rz", "rm", "rp"});
  }
  mode.rounding = static_cast<Rounding>(std::max(rounding, 0));
  s.destination(to, to.kind != 'f');
  s.source(from, from.kind != 'f');
  s.run(to.kind != 'f' && from.kind != 'f' && !mode.saturate ? resize_integer : convert);
}

}  // namespace

void add_move_instructions(Decoders& decoders) {
  decoders["mov"] = decode_move;
  decoders["selp"] = decode_select;
  decoders["cvt"] = decode_conversion;
}

}  // namespace standin::ptx
