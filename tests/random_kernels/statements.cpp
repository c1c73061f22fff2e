// Random statements, and the kernel that they make up.
#include <algorithm>
#include <string>
#include <vector>

#include "tests/random_kernels/draft.hpp"
#include "tests/random_kernels/expressions.hpp"
#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/random_kernel.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

constexpr int kMaxNesting = 4;
// With at most 8 trips of each, float sums of small whole numbers stay below 2^24, and are exact.
constexpr int kMaxLoopNesting = 3;

// A statement that declares a variable has braces of its own, so no goto skips an initialiser.
class Writer {
 public:
  Writer(std::uint64_t seed, Floats floats)
      : draft_(seed, floats), dice_(draft_.dice), checks_bounds_(has_bounds_checks(seed)) {}

  RandomKernel write() {
    budget_ = dice_.pick({3, 4, 4, 5, 5, 6, 7, 8, 10, 16});
    may_fail_ = dice_.percent(20);
    uses_goto_ = dice_.percent(20);
    uses_atomics_ = dice_.percent(35);
    uses_reductions_ = dice_.percent(35);
    result_ = draft_.add_owned(kUint32, 1, draft_.columns);
    declare_variables();
    while (budget_ > 0) statement();
    if (may_fail_) failure();
    store_result();
    return draft_.finish(body_);
  }

 private:
  Expressions varying() { return {draft_, false}; }
  // Uniform values take other paths through a vectoriser, above all under a divergent branch.
  Expressions any() { return {draft_, dice_.percent(20)}; }
  int shallow() { return dice_.percent(30) ? 1 : 0; }
  int depth() { return dice_.pick({0, 1, 1, 1, 1, 1, 2, 3}); }

  void line(std::string_view pattern, std::initializer_list<Piece> pieces = {}) {
    if (pattern.starts_with('}')) --indent_;
    body_ += std::string(2 * indent_, ' ') + fill(pattern, pieces) + "\n";
    if (pattern.ends_with('{')) ++indent_;
  }

  // The first comes from a tensor, so that items part ways.
  std::string first_value(DataType type) {
    return draft_.variables.empty() ? varying().input(type) : any().kept(type, 0);
  }

  void declare_variables() {
    if (uses_goto_) line("int fuel = 6;");
    for (int count = dice_.between(2, 3); count > 0; --count) {
      const Variable variable{draft_.fresh_name("v"),
                              draft_.variables.empty() ? draft_.integer_type() : draft_.any_type()};
      line("$0 $1 = $2;", {spelling(variable.type), variable.name, first_value(variable.type)});
      draft_.variables.push_back(variable);
    }
    for (int count = dice_.pick({0, 0, 0, 0, 0, 1, 1, 2}); count > 0; --count) declare_array();
  }

  void declare_array() {
    const Variable array{draft_.fresh_name("a"), draft_.any_type(), dice_.pick({2, 3, 4, 7, 20})};
    const std::string first = varying().kept(array.type, 0);
    if (dice_.percent(50)) {
      line("$0 $1[$2] = {$3, $4};",
           {spelling(array.type), array.name, array.length, first, any().kept(array.type, 0)});
    } else {
      line(dice_.pick({"$0 $1[$2];", "Vec<$0, $2> $1;"}),
           {spelling(array.type), array.name, array.length});
      line("for (int k = 0; k < $0; ++k) $1[k] = k % 2 ? $2 : $3(k);",
           {array.length, array.name, first, spelling(array.type)});
    }
    draft_.arrays.push_back(array);
  }

  // Folds every variable into the result, so that nothing the kernel did is dead.
  void store_result() {
    line("{");
    line("uint32_t hash = 0;");
    for (const Variable& variable : draft_.variables) mix(variable.name, variable.type);
    for (const Variable& array : draft_.arrays) mix(varying().element(array), array.type);
    line("$0 = hash;", {varying().slot(result_)});
    line("}");
  }

  void mix(const std::string& value, DataType type) {
    line(is_float(type) || type.size == 8 ? "hash = hash * 31 + fold($0);"
                                          : "hash = hash * 31 + uint32_t($0);",
         {value});
  }

  void block() {
    ++nesting_;
    statement();
    for (int more = dice_.below(3); more > 0 && budget_ > 0; --more) statement();
    --nesting_;
  }

  void statement() {
    --budget_;
    const int roll = dice_.below(100);
    if (roll < 50 && budget_ > 0 && nesting_ < kMaxNesting) return compound();
    if (roll >= (loops_ > 0 ? 80 : 93)) return jump();
    if (uses_atomics_ && dice_.percent(25)) return atomic();
    if (uses_reductions_ && dice_.percent(25)) return reduce();
    if (may_fail_ && dice_.percent(20)) return failure();
    if (dice_.percent(22)) return guarded_hazard();
    assignment();
  }

  void compound() {
    const bool may_loop = loops_ < kMaxLoopNesting;
    if (uses_goto_ && dice_.percent(50)) {
      return may_loop && dice_.percent(50) ? goto_loop() : skippable_block();
    }
    const int roll = dice_.below(100);
    if (roll < 45 && may_loop) return loop();
    if (roll >= 88) return switch_statement();
    line("if ($0) {", {any().condition(shallow())});
    block();
    if (dice_.percent(45)) {
      line("} else {");
      block();
    }
    line("}");
  }

  void loop() {
    const std::string counter = draft_.fresh_name("k");
    const bool uniform = dice_.percent(40);
    const std::string bound = uniform && dice_.percent(40)
                                  ? std::to_string(dice_.between(2, 8))
                                  : "int" + Expressions(draft_, uniform).below(8, 0);
    const int form = uniform ? dice_.below(2) : dice_.below(5);
    if (form == 0) line("for (int $0 = 0, end = $1; $0 < end; ++$0) {", {counter, bound});
    if (form == 1) line("for (int $0 = $1; $0 > 0; --$0) {", {counter, bound});
    if (form == 2) line("for (int $0 = 0; $0 < $1; ++$0) {", {counter, bound});
    if (form == 3)
      line("for (int $0 = 0; $0++ < 7 && $1;) {", {counter, varying().condition(shallow())});
    if (form == 4) line("if (int $0 = 0; true) do {", {counter});

    ++loops_;
    draft_.counters.push_back(counter);
    if (uniform) draft_.uniform_counters.push_back(counter);
    block();
    // What leaves a loop differs between items that leave at different times, even if uniform.
    if (dice_.percent(60)) assign_variable();
    if (form == 4) {
      line("} while (++$0 < 8 && $1);", {counter, varying().condition(0)});
    } else {
      line("}");
    }
    if (uniform) draft_.uniform_counters.pop_back();
    draft_.counters.pop_back();
    --loops_;
  }

  void switch_statement() {
    line("switch ($0) {", {any().below(6, shallow())});
    for (int label = dice_.below(2); label < 5; label += dice_.between(1, 3)) {
      line("case $0:", {label});
      ++indent_;
      block();
      line(dice_.percent(70) ? "break;" : "[[fallthrough]];");
      --indent_;
    }
    line("default:");
    assign_variable();
    line("}");
  }

  void skippable_block() {
    const std::string label = draft_.fresh_name("skip");
    labels_.push_back(label);
    compound();
    if (dice_.percent(50)) jump();
    assignment();
    labels_.pop_back();
    line("$0:;", {label});
  }

  // With its second entry, the loop is irreducible. All such loops share the fuel.
  void goto_loop() {
    const std::string top = draft_.fresh_name("top");
    const std::string middle = draft_.fresh_name("middle");
    if (dice_.percent(60)) line("if ($0) goto $1;", {any().condition(0), middle});
    line("$0:;", {top});
    block();
    line("$0:;", {middle});
    assignment();
    line("if (--fuel > 0 && $0) goto $1;", {any().condition(0), top});
  }

  void jump() {
    line("if ($0) {", {any().condition(shallow())});
    if (dice_.percent(40)) assignment();
    if (!labels_.empty() && dice_.percent(75)) {
      line("goto $0;", {dice_.pick(labels_)});
    } else if (loops_ > 0 && dice_.percent(85)) {
      line(dice_.pick({"break;", "continue;"}));
    } else {
      line("$0 = $1;", {varying().slot(result_), varying().value(kUint32, shallow())});
      line("return;");
    }
    line("}");
  }

  Memory writable() {
    Memory view = draft_.owned();
    while (view.read_only) view = draft_.owned();
    return view;
  }

  void assign_variable() {
    const Variable target = dice_.pick(draft_.variables);
    if (is_float(target.type) || dice_.percent(50)) {
      line("$0 = $1;", {target.name, any().kept(target.type, depth())});
    } else {
      line("$0 = $1(uint$2_t($0) * 3 + uint$2_t($3));",
           {target.name, spelling(target.type), target.type.size == 8 ? 64 : 32,
            any().value(target.type, depth() - 1)});
    }
  }

  void assignment() {
    const int roll = dice_.below(100);
    if (roll < 30) {
      const Memory view = writable();
      line("$0 = $1;", {varying().slot(view), any().kept(view.type, depth())});
    } else if (roll < 60 && !draft_.arrays.empty()) {
      const Variable array = dice_.pick(draft_.arrays);
      line("$0 = $1;", {any().element(array), any().kept(array.type, depth())});
    } else if (roll >= 96) {
      assign_through_pointer();
    } else {
      assign_variable();
    }
  }

  // The pointer is to local memory for some items, and may be to a tensor for others.
  void assign_through_pointer() {
    const Variable first = dice_.pick(draft_.variables);
    const Memory view = writable();
    std::string second = first.name;
    for (const Variable& variable : draft_.variables) {
      if (variable.type == first.type && variable.name != first.name) second = variable.name;
    }
    for (const Variable& array : draft_.arrays) {
      if (array.type == first.type) second = varying().element(array);
    }
    if (view.type == first.type) second = varying().slot(view);
    line("*($0 ? &$1 : &$2) = $3;",
         {any().condition(0), first.name, second, any().kept(first.type, 1)});
  }

  // Exact in any order: a float takes only small whole numbers, and a signed type cannot overflow.
  std::string addend(DataType type) {
    if (type.kind == TypeKind::unsigned_int) return any().value(type, 1);
    return fill("$0(int$1 - 1)", {spelling(type), any().below(4, shallow())});
  }

  std::string extreme(DataType type) {
    return fill(is_float(type) ? "tame($0)" : "$0", {any().value(type, 1)});
  }

  void reduce() {
    const Memory total = draft_.reduction();
    line("$0.combine($1);",
         {total.name, total.operation == "Sum" ? addend(total.type) : extreme(total.type)});
  }

  void atomic() {
    const int roll = dice_.below(100);
    if (roll < 15) return take_ticket();
    if (roll < 30) return atomic_on_own_slot();
    const Memory bins = draft_.accumulator();
    line("atomic_$0($1[$2], $3);",
         {bins.operation, bins.name, any().below(bins.extent, shallow()),
          bins.operation == "add" ? addend(bins.type) : extreme(bins.type)});
  }

  // Who gets which ticket is open, but each is given out once.
  void take_ticket() {
    const Memory counters = draft_.add_accumulator(kUint32, 3, "add");
    const Memory tally = draft_.add_accumulator(kUint32, 17, "add");
    line("atomic_add($0[atomic_add($1[$2], 1) % 17], 1);",
         {tally.name, counters.name, any().below(3, 0)});
  }

  void atomic_on_own_slot() {
    const DataType type = dice_.percent(70) ? kUint32 : kInt64;
    const std::string slot = varying().slot(draft_.add_owned(type, 1, draft_.columns));
    const std::string operand = any().value(type, 1);
    const std::string old =
        dice_.percent(30)
            ? fill("atomic_compare_and_swap($0, $1, $2)", {slot, any().below(8, 0), operand})
            : fill("atomic_$0($1, $2)",
                   {dice_.pick({"exchange", "min", "max", "xor"}), slot, operand});
    const Variable target = dice_.pick(draft_.variables);
    line("$0 = $1($2 % 100);", {target.name, spelling(target.type), old});
  }

  // Harmless for the items that reach it, but not for those that its condition keeps out.
  void guarded_hazard() {
    const Variable target = dice_.pick(draft_.variables);
    const int kind = dice_.below(4);
    if (kind == 0) {
      const int missing = std::min<int>(dice_.pick({1, 3, 20}), draft_.columns - 1);
      const Memory view = draft_.add_owned(draft_.any_type(), 1, draft_.columns - missing);
      line("if (i < n - $0) $1 = $2;", {missing, draft_.at(view, "i"), any().kept(view.type, 1)});
      return;
    }
    const std::string x = draft_.fresh_name("x");
    if (kind == 1) {
      const Memory table = draft_.table();
      line("if (const int32_t $0 = $1; uint32_t($0) + zero < $2) {",
           {x, any().value(kInt32, 1), table.extent});
      line(is_float(table.type) ? "$0 = $1(int(tame($2[$3])));" : "$0 = $1($2[$3] % 100);",
           {target.name, spelling(target.type), table.name, x});
    } else if (kind == 2) {
      const DataType type = draft_.integer_type();
      line("if (const $0 $1 = $0(int$2 - 1); $1 > int(zero)) {",
           {spelling(type), x, any().below(4, 0)});
      line("$0 = $1($2 $3 $4 % 100);",
           {target.name, spelling(target.type), any().value(type, 1), dice_.pick({"/", "%"}), x});
    } else {
      line("if (const uint32_t $0 = $1; $0 < 3) {", {x, any().below(5, shallow())});
      assignment();
      line("KILN_ASSERT($0 + zero < 3, \"$0 {}\", $0);", {x});
    }
    line("}");
  }

  // Fails for a few items, or none. The first two words of a message tell which check it was.
  void failure() {
    const std::string x = draft_.fresh_name("x");
    const Variable target = dice_.pick(draft_.variables);
    const int odds = dice_.pick({5, 40, 200});
    line("if (const uint32_t $0 = ($1 + uint32_t(i)) % $2; true) {",
         {x, varying().value(kUint32, shallow()), odds});
    const int kind = dice_.below(checks_bounds_ ? 7 : 3);
    if (kind < 2) {
      const DataType type = draft_.integer_type();
      line("KILN_ASSERT($0 != 3, \"$0 {}\", $1);", {x, varying().value(type, 1)});
    } else if (kind == 2) {
      line("$0 = $1(checked_quotient(100u, $2 ^ 3));", {target.name, spelling(target.type), x});
    } else if (kind == 3) {
      line("$0 = $1(Vec<int, 3>{4, 5, 6}[$2 == 3 ? 3 + i : $2 % 3]);",
           {target.name, spelling(target.type), x});
    } else if (kind == 4) {
      const Memory view = writable();
      line("const $0 stored = $1;", {spelling(view.type), any().kept(view.type, 1)});
      line("($0 == 3 ? $1 : $2) = stored;",
           {x, draft_.at(view, fill(dice_.pick({"-1 - i", "$0 + i"}), {view.extent})),
            varying().slot(view)});
    } else {
      // An index that is linear in the item's, and leaves the view at one end of the range.
      const Memory view = draft_.input();
      line("$0 = $1($2 > 1);",
           {target.name, spelling(target.type),
            draft_.at(view, fill("$0 * (i + $1)", {view.slots, dice_.pick({-2, -1, 1, 1, 9})}))});
    }
    line("}");
  }

  Draft draft_;
  Dice& dice_;
  bool checks_bounds_;
  bool may_fail_ = false;
  bool uses_goto_ = false;
  bool uses_atomics_ = false;
  bool uses_reductions_ = false;
  Memory result_;
  std::string body_;
  std::vector<std::string> labels_;  // Those ahead that a goto may reach.
  int budget_ = 0;                   // Statements left to write.
  int indent_ = 1;
  int nesting_ = 0;
  int loops_ = 0;
};

}  // namespace

RandomKernel generate_kernel(std::uint64_t seed, Floats floats) {
  return Writer(seed, floats).write();
}

}  // namespace kiln::random_kernels
