#include "tests/standins/cuda/ptx/builder.hpp"

#include <algorithm>
#include <charconv>

#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

constexpr std::size_t kMaxCallDepth = 16;
constexpr std::uint64_t kMaxBankRegisters = 1 << 24;
constexpr std::string_view kReturnLabel = "(return)";

const Instruction* branch(Thread&, const Instruction& self) { return &self + self.offset; }

/// One plain branch for each of the table's `offset` targets follows it.
const Instruction* table_branch(Thread& thread, const Instruction& self) {
  const auto index = thread.get<std::uint32_t>(self.operands[0]);
  if (index >= self.offset) thread.fault(self, Status::launch_failed, "a branch past its table");
  return &self + 1 + index;
}

const Instruction* finish(Thread& thread, const Instruction&) {
  thread.state = Thread::State::finished;
  return nullptr;
}

std::optional<Slot> special_register(std::string_view name) {
  if (name == "%laneid") return laneid;
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || dot + 2 != name.size()) return {};
  const auto axis = static_cast<Slot>(name.back() - 'x');
  if (axis > 2) return {};
  name.remove_suffix(2);
  if (name == "%tid") return tid + axis;
  if (name == "%ntid") return ntid + axis;
  if (name == "%ctaid") return ctaid + axis;
  if (name == "%nctaid") return nctaid + axis;
  return {};
}

}  // namespace

void Builder::build(const Function& entry) {
  kernel_.registers.assign(fixed_slot_count, 1);
  Scope scope;
  for (Variable parameter : entry.parameters) {
    place(parameter, Space::param, kernel_.parameter_bytes);
    kernel_.parameters.push_back({kernel_.parameter_bytes - parameter.bytes, parameter.bytes});
    scope.variables[parameter.name] = parameter;
  }
  add_function(entry, std::move(scope));
  kernel_.code.push_back({.run = finish});
}

Slot Builder::add_slot(std::uint64_t value) {
  kernel_.registers.push_back(value);
  return kernel_.registers.size() - 1;
}

Slot Builder::constant(std::uint64_t value) {
  Slot& slot = constants_[value];
  if (slot == 0) slot = add_slot(value);
  return slot;
}

std::optional<Register> Builder::find_register(std::string_view name) {
  if (const auto special = special_register(name)) return Register{*special, {'u', 32}};
  if (name == "WARP_SZ") return Register{constant(kWarpSize), {'u', 32}};
  const std::size_t stem = name.find_last_not_of("0123456789") + 1;
  std::size_t number = 0;
  const char* const begin = std::to_address(name.begin());
  std::from_chars(begin + stem, begin + name.size(), number);

  auto& scopes = frames_.back().scopes;
  for (std::size_t depth = scopes.size(); depth-- > 0;) {
    for (const bool numbered : {false, true}) {
      const auto found = scopes[depth].banks.find(numbered ? name.substr(0, stem) : name);
      if (found == scopes[depth].banks.end()) continue;
      Bank& bank = found->second;
      const std::size_t index = numbered ? number : 0;
      if (bank.numbered != (stem < name.size() && numbered) || index >= bank.slots.size()) continue;
      if (bank.slots[index] == 0) bank.slots[index] = add_slot(kPoisonWord);
      return Register{bank.slots[index], bank.type};
    }
  }
  return {};
}

const Variable* Builder::find_variable(std::string_view name) {
  const auto& scopes = frames_.back().scopes;
  for (std::size_t depth = scopes.size(); depth-- > 0;) {
    const auto found = scopes[depth].variables.find(name);
    if (found != scopes[depth].variables.end()) return &found->second;
  }
  const auto found = declarations_.variables.find(name);
  if (found == declarations_.variables.end()) return nullptr;
  if (found->second.space != Space::shared) return &found->second;
  const auto [own, fresh] = module_shared_.try_emplace(name, found->second);
  if (fresh) place(own->second, Space::shared, kernel_.shared_bytes);
  return &own->second;
}

void Builder::add_function(const Function& function, Scope parameters) {
  Cursor cursor = function.body;
  if (frames_.size() == kMaxCallDepth) reject(cursor.line(), "calls recurse, or nest too deeply");
  frames_.emplace_back().scopes.push_back(std::move(parameters));
  read_block(cursor);
  Frame& frame = frames_.back();
  frame.labels[kReturnLabel] = kernel_.code.size();
  for (const auto& [from, label] : frame.branches) {
    const auto target = frame.labels.find(label);
    Instruction& instruction = kernel_.code[from];
    if (target == frame.labels.end()) reject(instruction.line, fmt::format("no label '{}'", label));
    instruction.offset = static_cast<std::int64_t>(target->second - from);
  }
  frames_.pop_back();
}

void Builder::read_block(Cursor& cursor) {
  cursor.expect("{");
  frames_.back().scopes.emplace_back();
  while (!cursor.take("}")) {
    Cursor ahead = cursor;
    const std::string_view word = ahead.next();
    if (word == "{") {
      read_block(cursor);
    } else if (word.starts_with('.')) {
      read_directive(cursor);
    } else if (ahead.take(":")) {
      cursor = ahead;
      read_label(cursor, word);
    } else {
      read_instruction(cursor);
    }
  }
  frames_.back().scopes.pop_back();
}

void Builder::read_directive(Cursor& cursor) {
  const std::string_view word = cursor.peek();
  if (cursor.take(".reg")) {
    read_registers(cursor);
  } else if (cursor.take(".pragma")) {
    cursor.next();
  } else if (word == ".local" || word == ".shared" || word == ".param") {
    Variable variable = read_variable(cursor);
    if (variable.space == Space::shared) {
      place(variable, Space::shared, kernel_.shared_bytes);
    } else {
      place(variable, Space::local, kernel_.local_bytes);  // As are the arguments of calls.
    }
    frames_.back().scopes.back().variables[variable.name] = variable;
  } else {
    reject(cursor.line(), fmt::format("unknown directive '{}'", word));
  }
  cursor.expect(";");
}

void Builder::read_registers(Cursor& cursor) {
  const std::string_view type_name = cursor.next();
  const auto type = type_named(type_name.substr(1));
  if (!type) reject(cursor.line(), fmt::format("unknown type '{}'", type_name));
  do {
    Bank& bank = frames_.back().scopes.back().banks[cursor.next()];
    bank = {*type, cursor.take("<")};
    bank.slots.resize(bank.numbered ? std::min(cursor.number(), kMaxBankRegisters) : 1);
    if (bank.numbered) cursor.expect(">");
  } while (cursor.take(","));
}

void Builder::read_label(Cursor& cursor, std::string_view label) {
  Frame& frame = frames_.back();
  if (cursor.take(".branchtargets")) {
    do {
      frame.tables[label].push_back(cursor.next());
    } while (cursor.take(","));
    cursor.expect(";");
  } else if (!frame.labels.emplace(label, kernel_.code.size()).second) {
    reject(cursor.line(), fmt::format("the label '{}' is defined twice", label));
  }
}

Slot Builder::use_register(Cursor& cursor, std::uint8_t bits) {
  const auto found = find_register(cursor.next());
  if (!found || found->type.bits != bits) {
    reject(cursor.line(), fmt::format("expected a register of {} bits", bits));
  }
  return found->slot;
}

void Builder::read_instruction(Cursor& cursor) {
  Instruction instruction{.line = cursor.line()};
  if (cursor.take("@")) {
    instruction.guard_value = !cursor.take("!");
    instruction.guard = use_register(cursor, 1);
  }
  const std::string_view word = cursor.next();
  const bool guarded = instruction.guard != always_true;
  if (word == "bra" || word == "bra.uni") {
    add_branch(instruction, cursor.next());
  } else if (word == "ret" || word == "ret.uni") {
    add_branch(instruction, kReturnLabel);
  } else if (word == "exit") {
    instruction.run = finish;
    kernel_.code.push_back(instruction);
  } else if (word == "brx.idx" && !guarded) {
    read_table_branch(cursor, instruction);
  } else if ((word == "call" || word == "call.uni") && !guarded) {
    read_call(cursor);
  } else {
    Statement(*this, cursor, word, instruction).decode();
    kernel_.code.push_back(instruction);
  }
  cursor.expect(";");
}

void Builder::add_branch(Instruction instruction, std::string_view label) {
  instruction.run = branch;
  frames_.back().branches.push_back({kernel_.code.size(), label});
  kernel_.code.push_back(instruction);
}

void Builder::read_table_branch(Cursor& cursor, Instruction instruction) {
  instruction.run = table_branch;
  instruction.operands[0] = use_register(cursor, 32);
  cursor.expect(",");
  const auto& labels = frames_.back().tables[cursor.next()];
  if (labels.empty()) reject(instruction.line, "no such table of branch targets");
  instruction.offset = std::ssize(labels);
  kernel_.code.push_back(instruction);
  for (const std::string_view label : labels) add_branch({.line = instruction.line}, label);
}

void Builder::read_call(Cursor& cursor) {
  Cursor results = cursor;
  if (cursor.take("(")) {
    while (!cursor.take(")")) cursor.next();
    cursor.expect(",");
  }
  const std::string_view name = cursor.next();
  const auto found = declarations_.functions.find(name);
  if (found == declarations_.functions.end()) {
    reject(cursor.line(), fmt::format("the function '{}' is not defined", name));
  }
  const Function& callee = found->second;
  Scope scope;
  if (!callee.results.empty()) bind(results, callee.results, scope);
  if (cursor.take(",") || !callee.parameters.empty()) bind(cursor, callee.parameters, scope);
  add_function(callee, std::move(scope));
}

void Builder::bind(Cursor& cursor, const std::vector<Variable>& formals, Scope& scope) {
  cursor.expect("(");
  for (const Variable& formal : formals) {
    if (&formal != formals.data()) cursor.expect(",");
    const Variable* actual = find_variable(cursor.next());
    if (actual == nullptr || actual->space != Space::param || actual->bytes != formal.bytes) {
      reject(cursor.line(), fmt::format("the call does not match '{}'", formal.name));
    }
    scope.variables[formal.name] = *actual;
  }
  cursor.expect(")");
}

}  // namespace standin::ptx
