// Random expressions. None has a side effect or can fail, so their order of evaluation is free.
#pragma once

#include <string>
#include <vector>

#include "tests/random_kernels/draft.hpp"

namespace kiln::random_kernels {

class Expressions {
 public:
  /// With `uniform`, they use nothing that differs between items.
  Expressions(Draft& draft, bool uniform) : draft_(draft), dice_(draft.dice), uniform_(uniform) {}

  /// Of exactly that type, with operators nested up to `depth`.
  std::string value(DataType type, int depth);
  /// A value that is fit to keep, however often it is fed back.
  std::string kept(DataType type, int depth);
  /// An element of a read-only view.
  std::string input(DataType type) { return convert(read_input(), type); }
  std::string condition(int depth);
  /// A uint32_t in [0, bound).
  std::string below(std::int64_t bound, int depth);
  /// One of the item's own elements.
  std::string slot(const Memory& view);
  std::string element(const Variable& array);

 private:
  struct Typed {
    std::string text;
    DataType type;
  };

  std::string literal(DataType type);
  Variable pick_for(DataType wanted, const std::vector<Variable>& choices);
  Typed leaf(DataType wanted);
  Typed read_input();
  Typed read_table();
  std::string integer_operation(DataType type, int depth);
  std::string float_operation(DataType type, int depth);
  std::string math_function(DataType type, int depth);
  std::string convert(const Typed& from, DataType to);
  std::string index_condition();

  Draft& draft_;
  Dice& dice_;
  bool uniform_;
};

}  // namespace kiln::random_kernels
