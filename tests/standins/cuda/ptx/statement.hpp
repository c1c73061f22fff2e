// One instruction while it is decoded. Its opcode's decoder takes the modifiers and operands that
// it knows, and the module is refused if any is left.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/standins/cuda/ptx/machine.hpp"
#include "tests/standins/cuda/ptx/tokens.hpp"

namespace standin::ptx {

class Builder;

template <class T>
constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return {'p', 1};
  return {std::is_floating_point_v<T> ? 'f' : 'b', 8 * sizeof(T)};
}

class Statement {
 public:
  /// `cursor` is at the first operand.
  Statement(Builder& builder, Cursor& cursor, std::string_view word, Instruction& instruction);
  void decode();

  std::string_view opcode() const { return opcode_; }
  Mode& mode() { return instruction_.mode; }
  void run(Handler handler) { instruction_.run = handler; }
  [[noreturn]] void reject(const std::string& why) const;
  void require_capability(int capability) const;

  bool take(std::string_view modifier);
  /// The position in `choices` of the modifier that it took, or -1.
  int take_any(std::initializer_list<std::string_view> choices);
  int take_one(std::initializer_list<std::string_view> choices);
  /// Takes the first type, which must be of one of `kinds` and have at least `min_bits`.
  Type take_type(std::string_view kinds, int min_bits = 16);
  Space take_space();

  /// Each adds the next operand's slots to the instruction. A load, a store or a conversion may use
  /// a register that is `wider` than its type. A vector has a `count` above 1.
  void destination(Type type, bool wider = false, int count = 1);
  void source(Type type, bool wider = false, int count = 1);
  /// Adds the base of "[base+offset]", and sets the offset, and `from` to the base's type.
  void address();
  /// Adds the predicate after a "|", or a slot that nothing reads.
  void second_destination();
  /// Adds a predicate, and says whether it has a "!".
  bool negatable_source();
  /// The length of the vector that is `skipped` operands ahead, or 0 if that is no vector.
  int vector_length(int skipped) const;
  /// Where none of them is a vector.
  int operands_left() const;

  /// Decodes the operands by the types of `Function`, which becomes the instruction's meaning. Its
  /// result is the destination, and its parameters, after an optional Mode, are the sources.
  template <auto Function>
  void compute() {
    Signature<Function, decltype(Function)>::decode(*this);
  }

 private:
  template <auto Function, bool WithMode, class Result, class... Sources>
  struct Computation {
    static void decode(Statement& statement) {
      statement.destination(type_of<Result>());
      (statement.source(type_of<Sources>()), ...);
      statement.run(handler(std::index_sequence_for<Sources...>()));
    }

    template <std::size_t... Index>
    static Handler handler(std::index_sequence<Index...>) {
      return [](Thread& thread, const Instruction& self) {
        const auto& slots = self.operands;
        if constexpr (WithMode) {
          thread.set(slots[0], Function(self.mode, thread.get<Sources>(slots[Index + 1])...));
        } else {
          thread.set(slots[0], Function(thread.get<Sources>(slots[Index + 1])...));
        }
        return &self + 1;
      };
    }
  };
  template <auto Function, class Pointer>
  struct Signature;
  template <auto Function, class Result, class... Sources>
  struct Signature<Function, Result (*)(Sources...)>
      : Computation<Function, false, Result, Sources...> {};
  template <auto Function, class Result, class... Sources>
  struct Signature<Function, Result (*)(const Mode&, Sources...)>
      : Computation<Function, true, Result, Sources...> {};

  void start_operand();
  void operand(Type type, bool wider, int count, bool written);
  Slot read_value(Type type, bool wider, bool written);
  Slot read_literal(Type type);
  void add(Slot slot);

  Builder& builder_;
  Cursor& cursor_;
  Instruction& instruction_;
  std::string_view word_;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  bool first_operand_ = true;
};

using Decoders = std::map<std::string_view, void (*)(Statement&)>;
void add_integer_instructions(Decoders& decoders);
void add_bit_instructions(Decoders& decoders);
void add_float_instructions(Decoders& decoders);
void add_move_instructions(Decoders& decoders);
void add_memory_instructions(Decoders& decoders);
void add_warp_instructions(Decoders& decoders);

/// Calls `visit` with a value of the C++ type of an integer type of 16 bits or more.
template <class Visit>
void with_unsigned(Type type, Visit visit) {
  if (type.bits == 16) return visit(std::uint16_t{});
  return type.bits == 32 ? visit(std::uint32_t{}) : visit(std::uint64_t{});
}

template <class Visit>
void with_integer(Type type, Visit visit) {
  if (type.kind != 's') return with_unsigned(type, visit);
  with_unsigned(type, [&]<class T>(T) { visit(std::make_signed_t<T>{}); });
}

template <class Visit>
void with_float(Type type, Visit visit) {
  return type.bits == 32 ? visit(0.0F) : visit(0.0);
}

}  // namespace standin::ptx
