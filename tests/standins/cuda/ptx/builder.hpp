// Turns the body of a kernel into instructions. It owns the names, the labels and the calls.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tests/standins/cuda/ptx/declarations.hpp"

namespace standin::ptx {

struct Register {
  Slot slot = 0;
  Type type;
};

class Builder {
 public:
  Builder(const Declarations& declarations, Kernel& kernel)
      : declarations_(declarations), kernel_(kernel) {}

  void build(const Function& entry);

  int capability() const { return declarations_.capability; }
  Slot constant(std::uint64_t value);
  std::optional<Register> find_register(std::string_view name);
  const Variable* find_variable(std::string_view name);

 private:
  /// The registers that one name in a .reg declares: "%r<8>", or a single one.
  struct Bank {
    Type type;
    bool numbered = false;
    std::vector<Slot> slots;  ///< 0 until the first use.
  };
  struct Scope {
    std::map<std::string_view, Bank> banks;
    std::map<std::string_view, Variable> variables;
  };
  struct Branch {
    std::size_t from = 0;
    std::string_view label;
  };
  /// The kernel, or one inlined call.
  struct Frame {
    std::vector<Scope> scopes;
    std::map<std::string_view, std::size_t> labels;
    std::map<std::string_view, std::vector<std::string_view>> tables;
    std::vector<Branch> branches;
  };

  void add_function(const Function& function, Scope parameters);
  void read_block(Cursor& cursor);
  void read_directive(Cursor& cursor);
  void read_registers(Cursor& cursor);
  void read_label(Cursor& cursor, std::string_view label);
  void read_instruction(Cursor& cursor);
  void read_table_branch(Cursor& cursor, Instruction instruction);
  void read_call(Cursor& cursor);
  void bind(Cursor& cursor, const std::vector<Variable>& formals, Scope& scope);
  void add_branch(Instruction instruction, std::string_view label);
  Slot use_register(Cursor& cursor, std::uint8_t bits);
  Slot add_slot(std::uint64_t value);

  const Declarations& declarations_;
  Kernel& kernel_;
  std::vector<Frame> frames_;
  std::unordered_map<std::uint64_t, Slot> constants_;
  std::map<std::string_view, Variable> module_shared_;
};

}  // namespace standin::ptx
