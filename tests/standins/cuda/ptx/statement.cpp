#include "tests/standins/cuda/ptx/statement.hpp"

#include <algorithm>

#include "tests/standins/cuda/ptx/builder.hpp"

namespace standin::ptx {
namespace {

struct Tables {
  Decoders common;
  Decoders floats;  ///< Asked first, where the last modifier is a float type.
};

const Tables& tables() {
  static const Tables* const kTables = [] {
    auto* all = new Tables;
    add_integer_instructions(all->common);
    add_bit_instructions(all->common);
    add_move_instructions(all->common);
    add_memory_instructions(all->common);
    add_warp_instructions(all->common);
    add_float_instructions(all->floats);
    return all;
  }();
  return *kTables;
}

}  // namespace

Statement::Statement(Builder& builder, Cursor& cursor, std::string_view word,
                     Instruction& instruction)
    : builder_(builder), cursor_(cursor), instruction_(instruction), word_(word) {
  opcode_ = word.substr(0, word.find('.'));
  for (word.remove_prefix(opcode_.size()); !word.empty();) {
    word.remove_prefix(1);
    word.remove_prefix(modifiers_.emplace_back(word.substr(0, word.find('.'))).size());
  }
}

void Statement::decode() {
  const bool floating = !modifiers_.empty() && modifiers_.back().starts_with('f') &&
                        tables().floats.contains(opcode_);
  const Decoders& decoders = floating ? tables().floats : tables().common;
  const auto found = decoders.find(opcode_);
  if (found == decoders.end()) reject("unknown instruction");
  found->second(*this);
  if (!modifiers_.empty()) reject(fmt::format("unknown modifier .{}", modifiers_.front()));
  if (cursor_.peek() != ";") reject("too many operands");
}

void Statement::reject(const std::string& why) const {
  ptx::reject(instruction_.line, fmt::format("{}: {}", word_, why));
}

void Statement::require_capability(int capability) const {
  if (builder_.capability() < capability) reject(fmt::format("it needs sm_{}", capability));
}

bool Statement::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

int Statement::take_any(std::initializer_list<std::string_view> choices) {
  int position = 0;
  for (const std::string_view choice : choices) {
    if (take(choice)) return position;
    ++position;
  }
  return -1;
}

int Statement::take_one(std::initializer_list<std::string_view> choices) {
  const int position = take_any(choices);
  if (position < 0) reject(fmt::format("expected a known modifier such as .{}", *choices.begin()));
  return position;
}

Type Statement::take_type(std::string_view kinds, int min_bits) {
  for (const std::string_view modifier : modifiers_) {
    const auto type = type_named(modifier);
    if (!type) continue;
    if (kinds.find(type->kind) == std::string_view::npos) break;
    if (type->kind != 'p' && type->bits < min_bits) break;
    take(modifier);
    return *type;
  }
  reject("unknown type for this instruction");
}

Space Statement::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto space = space_named(modifier)) {
      take(modifier);
      return *space;
    }
  }
  return Space::generic;
}

void Statement::add(Slot slot) { instruction_.operands.at(instruction_.operand_count++) = slot; }

void Statement::start_operand() {
  if (!std::exchange(first_operand_, false)) cursor_.expect(",");
}

void Statement::destination(Type type, bool wider, int count) { operand(type, wider, count, true); }

void Statement::source(Type type, bool wider, int count) { operand(type, wider, count, false); }

void Statement::operand(Type type, bool wider, int count, bool written) {
  start_operand();
  if (count > 1) cursor_.expect("{");
  for (int element = 0; element < count; ++element) {
    if (element > 0) cursor_.expect(",");
    add(read_value(type, wider, written));
  }
  if (count > 1) cursor_.expect("}");
}

Slot Statement::read_value(Type type, bool wider, bool written) {
  if (!written && is_number(cursor_.peek())) return read_literal(type);
  const std::string_view name = cursor_.next();
  if (written && name == "_") return discarded;
  if (const auto found = builder_.find_register(name)) {
    const int bits = found->type.bits;
    if (bits < type.bits || (bits > type.bits && !wider)) {
      reject(fmt::format("{} has {} bits, not {}", name, bits, type.bits));
    }
    if (written && found->slot < fixed_slot_count) reject(fmt::format("{} is read-only", name));
    return found->slot;
  }
  const Variable* variable = written ? nullptr : builder_.find_variable(name);
  if (variable == nullptr) reject(fmt::format("unknown operand '{}'", name));
  return builder_.constant(variable->address + (cursor_.take("+") ? cursor_.number() : 0));
}

Slot Statement::read_literal(Type type) {
  const std::string_view text = cursor_.peek();
  const int float_bits = text.starts_with("0f") ? 32 : text.starts_with("0d") ? 64 : 0;
  if ((float_bits != 0 || type.kind == 'f') && float_bits != type.bits) {
    reject(fmt::format("the constant {} has the wrong type", text));
  }
  const std::uint64_t value = cursor_.number();
  return builder_.constant(type.kind == 'p' ? static_cast<std::uint64_t>(value != 0) : value);
}

void Statement::address() {
  start_operand();
  cursor_.expect("[");
  mode().from = {'u', 64};
  if (is_number(cursor_.peek())) {
    add(builder_.constant(cursor_.number()));
  } else if (const std::string_view name = cursor_.next();
             const auto base = builder_.find_register(name)) {
    if (base->type.bits < 32) reject(fmt::format("{} is too narrow for an address", name));
    mode().from.bits = base->type.bits;
    add(base->slot);
  } else {
    const Variable* variable = builder_.find_variable(name);
    if (variable == nullptr) reject(fmt::format("unknown operand '{}'", name));
    const bool generic = mode().space == Space::generic;
    if (!generic && variable->space != mode().space) {
      reject(fmt::format("{} is in another state space", name));
    }
    const bool windowed = generic && variable->space != Space::global;
    if (!generic && variable->address / kSpaceBytes == static_cast<int>(Space::local)) {
      mode().space = Space::local;  // The arguments of a call.
    }
    add(builder_.constant(variable->address + (windowed ? kGenericWindow : 0)));
  }
  if (cursor_.take("+")) instruction_.offset = static_cast<std::int64_t>(cursor_.number());
  cursor_.expect("]");
}

void Statement::second_destination() {
  add(cursor_.take("|") ? read_value(type_of<bool>(), false, true) : discarded);
}

bool Statement::negatable_source() {
  start_operand();
  const bool negated = cursor_.take("!");
  add(read_value(type_of<bool>(), false, false));
  return negated;
}

int Statement::operands_left() const {
  int count = first_operand_ ? 1 : 0;
  for (Cursor ahead = cursor_; ahead.peek() != ";";) count += ahead.next() == "," ? 1 : 0;
  return count;
}

int Statement::vector_length(int skipped) const {
  Cursor ahead = cursor_;
  for (; skipped > 0; --skipped) {
    ahead.next();
    ahead.take(",");
  }
  if (!ahead.take("{")) return 0;
  int length = 1;
  while (!ahead.take("}")) length += ahead.next() == "," ? 1 : 0;
  return length;
}

}  // namespace standin::ptx
