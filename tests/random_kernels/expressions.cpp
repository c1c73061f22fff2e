#include "tests/random_kernels/expressions.hpp"

#include <algorithm>

#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

// A type in which arithmetic wraps, and which is not promoted to int.
DataType wrapping(DataType type) { return type.size == 8 ? kUint64 : kUint32; }

std::string cast(const std::string& text, DataType from, DataType to) {
  // Without the plus, GCC can take "int(in[i])" for a declaration.
  const bool is_element = text.ends_with(']');
  return from == to ? text : fill(is_element ? "$0(+$1)" : "$0($1)", {spelling(to), text});
}

}  // namespace

std::string Expressions::literal(DataType type) {
  const Bytes number = random_number(dice_, type, Floats::portable);
  if (is_float(type)) return fill("$0($1)", {spelling(type), to_text(type, number.data())});
  const DataType bits = DataType::scalar(TypeKind::unsigned_int, type.size);
  return fill("$0($1u)", {spelling(type), to_text(bits, number.data())});
}

std::string Expressions::slot(const Memory& view) {
  const std::string item = view.mirrored ? "(n - 1 - i)" : "i";
  if (view.slots == 1) return draft_.at(view, item);
  const std::string which =
      dice_.percent(20) ? below(view.slots, 0) : std::to_string(dice_.below(view.slots));
  return draft_.at(view, fill("$0 * $1 + $2", {view.slots, item, which}));
}

std::string Expressions::element(const Variable& array) {
  return fill("$0[$1]", {array.name, dice_.percent(25) ? std::to_string(dice_.below(array.length))
                                                       : below(array.length, 0)});
}

Expressions::Typed Expressions::read_input() {
  const Memory view = draft_.input();
  const auto at = [&](const std::string& column) { return draft_.at(view, column); };
  const auto guarded = [&](const std::string& guard, const std::string& column) {
    return Typed{fill("($0 ? $1 : $2)", {guard, at(column), literal(view.type)}), view.type};
  };
  const std::string shift = !draft_.counters.empty() && dice_.percent(50)
                                ? dice_.pick(draft_.counters)
                                : std::to_string(dice_.pick({1, 1, 2, 7, 33}));
  switch (dice_.below(12)) {
    case 0:
      return guarded(fill("i + $0 < n", {shift}), fill("$0 * (i + $1)", {view.slots, shift}));
    case 1:
      return guarded(fill("i >= $0 + zero", {shift}), fill("i - $0", {shift}));
    case 2:
      return {at(fill("min(i + $0, int64_t(n) - 1)", {shift})), view.type};
    case 3:
      return {at(dice_.pick({"n - 1 - i", "i / 2", "i % 8", "i & ~3", "int(i)", "(i + 1) % n"})),
              view.type};
    case 4:
      return {at(below(view.extent, 0)), view.type};
    default:
      return {slot(view), view.type};
  }
}

Expressions::Typed Expressions::read_table() {
  const Memory table = draft_.table();
  // These look like a line through the lanes until they wrap.
  const bool wraps = !uniform_ && table.extent == 256 && dice_.percent(50);
  const std::string index = wraps ? fill(dice_.pick({"uint8_t(i + $0)", "int8_t(i + $0) + 128",
                                                     "(3 * i + $0) & 255", "uint8_t($0 - i)"}),
                                         {dice_.between(100, 255)})
                                  : below(table.extent, 0);
  return {fill("$0[$1]", {table.name, index}), table.type};
}

// Conversions between floats and integers are long, and would crowd out everything else.
Variable Expressions::pick_for(DataType wanted, const std::vector<Variable>& choices) {
  Variable choice = dice_.pick(choices);
  for (int tries = 0; tries < 3 && is_float(choice.type) != is_float(wanted); ++tries) {
    choice = dice_.pick(choices);
  }
  return choice;
}

Expressions::Typed Expressions::leaf(DataType wanted) {
  const int roll = dice_.below(100);
  const std::vector<std::string>& counters = uniform_ ? draft_.uniform_counters : draft_.counters;
  if (roll < 12 && !counters.empty()) return {dice_.pick(counters), kInt32};
  if (roll >= 95) return read_table();
  if (uniform_ || roll >= 88) {
    const Variable value = pick_for(wanted, draft_.values);
    return {fill("$0($1)", {spelling(value.type), value.name}), value.type};
  }
  if (roll >= 80) {
    return {draft_.rank == 2 ? dice_.pick({"i", "y", "p[1]"}) : dice_.pick({"i", "p[0]"}), kInt64};
  }
  if (roll >= 74) {
    const Memory view = draft_.owned();
    return {slot(view), view.type};
  }
  if (roll >= 66 && !draft_.arrays.empty()) {
    const Variable array = dice_.pick(draft_.arrays);
    return {element(array), array.type};
  }
  if (roll >= 56 || draft_.variables.empty()) return read_input();
  const Variable variable = pick_for(wanted, draft_.variables);
  return {variable.name, variable.type};
}

std::string Expressions::convert(const Typed& from, DataType to) {
  if (is_float(from.type) && !is_float(to)) {
    // Every tame number fits an int32_t, and its size fits a uint32_t.
    const DataType fits = to.size >= 4 ? to : kInt32;
    return cast(fill(is_signed(fits) ? "$0(tame($1) * 64)" : "$0(fabs(tame($1)) * 64)",
                     {spelling(fits), from.text}),
                fits, to);
  }
  if (!is_float(from.type) && is_float(to) && from.type.size > 1) {
    // Products of huge numbers overflow, and their quotients are subnormal.
    return dice_.percent(80)
               ? fill("$0($1 % 100)", {spelling(to), from.text})
               : fill("tame($0($1) * $0(0x1p-$2))",
                      {spelling(to), from.text, std::max<int>(8 * from.type.size - 12, 0)});
  }
  return cast(from.text, from.type, to);
}

std::string Expressions::value(DataType type, int depth) {
  if (depth <= 0) {
    if (dice_.percent(10)) return literal(type);
    return convert(leaf(type), type);
  }
  switch (dice_.below(10)) {
    case 0:
      return fill("($0 ? $1 : $2)", {condition(0), value(type, depth - 1), value(type, 0)});
    case 1: {
      const DataType other = draft_.any_type();
      return convert({value(other, depth), other}, type);
    }
    default:
      return is_float(type) ? float_operation(type, depth) : integer_operation(type, depth);
  }
}

std::string Expressions::integer_operation(DataType type, int depth) {
  const DataType wide = wrapping(type);
  const std::string name = spelling(type);
  const std::string a = value(type, depth - 1);
  const auto second = [&] { return dice_.percent(30) ? literal(type) : value(type, depth / 2); };
  switch (dice_.below(14)) {
    case 0:
      return fill("$0($1 >> $2)", {name, a, below(8 * type.size, 0)});
    case 1:
      return fill("$0($1 << $2)", {name, cast(a, type, wide), below(8 * type.size, 0)});
    case 2:
      return fill("$0($1 $2 $3)", {name, a, dice_.pick({"/", "%"}), dice_.pick({3, 7, 8, 100})});
    case 3:
      return fill("$0($1 $2 $0(($3 & 63) + 1))", {name, a, dice_.pick({"/", "%"}), second()});
    case 4:
      return fill("$0($1($2, $3))", {name, dice_.pick({"min", "max"}), a, second()});
    case 5:
      return fill("$0($1 ^ $0($2))", {name, a, condition(0)});
    case 6:  // Signed arithmetic, of which the optimiser knows that it does not wrap.
      return fill("$0($1 * $2 - $3)",
                  {name, cast(a, type, kInt16), dice_.between(-9, 9), cast(second(), type, kInt8)});
    case 7:
      if (dice_.percent(50)) return fill("$0(~$1)", {name, a});
      return fill("$0(__builtin_$1ll($2 | 256))",
                  {name, dice_.pick({"popcount", "clz", "ctz"}), cast(a, type, kUint64)});
    default:
      return fill("$0($1 $2 $3)", {type == wide ? "" : name, cast(a, type, wide),
                                   dice_.pick({"+", "+", "-", "*", "^", "^", "&", "|"}),
                                   cast(second(), type, wide)});
  }
}

std::string Expressions::float_operation(DataType type, int depth) {
  if (draft_.floats == Floats::any && dice_.percent(8)) return math_function(type, depth);
  const bool portable = draft_.floats == Floats::portable;
  const std::string a = value(type, depth - 1);
  switch (dice_.below(12)) {
    case 0:
      return fill(portable ? "($0 / tame($1))" : "($0 / $1)", {a, value(type, 0)});
    case 1:
      return fill(portable ? "sqrt(fabs($0))" : "sqrt($0)", {a});
    case 2:
      return fill("$0($1)", {dice_.pick({"floor", "ceil", "trunc", "round", "rint"}), a});
    case 3:  // Adding 0 hides which of two zeros was chosen, which C leaves open.
      return fill("($0($1, $2) + 0)", {dice_.pick({"fmin", "fmax"}), a, value(type, 0)});
    case 4:
      return fill(dice_.pick({"(-$0)", "fabs($0)"}), {a});
    case 5:
      return fill(dice_.pick({"fma($0, $1, $0)", "copysign($0, tame($1))", "min($0, $1)"}),
                  {a, value(type, 0)});
    default:
      return fill("($0 $1 $2)", {a, dice_.pick({"+", "-", "*"}), value(type, depth / 2)});
  }
}

std::string Expressions::math_function(DataType type, int depth) {
  if (dice_.percent(25)) {
    return fill("$0($1, $2)", {dice_.pick({"pow", "atan2", "fmod", "hypot"}),
                               value(type, depth - 1), value(type, 0)});
  }
  return fill("$0($1)", {dice_.pick({"sin", "cos", "exp", "log", "tan", "tanh", "exp2", "log2",
                                     "atan", "cbrt", "erf"}),
                         value(type, depth - 1)});
}

std::string Expressions::kept(DataType type, int depth) {
  const std::string text = value(type, depth);
  return is_float(type) && draft_.floats == Floats::portable ? fill("tame($0)", {text}) : text;
}

std::string Expressions::below(std::int64_t bound, int depth) {
  return fill("($0 % $1u)", {value(kUint32, depth), bound});
}

std::string Expressions::index_condition() {
  return fill(dice_.pick({"i < $0", "i >= $0", "i != $0", "i % 3 != $0 % 3", "(i & 16) == 0"}),
              {dice_.below(draft_.columns)});
}

std::string Expressions::condition(int depth) {
  const int roll = dice_.below(100);
  if (depth > 0 && roll < 25) {
    return fill("($0 $1 $2)", {condition(depth - 1), dice_.pick({"&&", "||", "!="}), condition(0)});
  }
  if (roll >= 90 && !uniform_) return fill("($0)", {index_condition()});
  // Two random numbers are seldom equal, so most conditions look at a remainder.
  if (roll >= 55) {
    const int bound = dice_.between(2, 7);
    return fill("($0 < $1)", {below(bound, depth), dice_.between(1, bound - 1)});
  }
  const DataType type = draft_.any_type();
  return fill("($0($1 $2 $3))",
              {dice_.pick({"", "", "!"}), value(type, depth),
               dice_.pick({"<", "<", "<=", ">", ">", ">=", "==", "!="}), value(type, 0)});
}

}  // namespace kiln::random_kernels
