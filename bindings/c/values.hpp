// Values to and from C.
#pragma once

#include <array>
#include <vector>

#include "bindings/c/handles.hpp"

namespace kiln::c {

/// It refers to what `value` does.
Value borrow(const KilnValue& value);

/// The result needs kiln_value_release.
KilnValue give(const Value& value);

/// Borrowed arguments. The usual few allocate nothing.
class Arguments {
 public:
  Arguments(const KilnValue* values, std::size_t count);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  Values values() const { return values_; }

 private:
  std::array<Value, 12> few_;
  std::vector<Value> many_;
  std::span<Value> values_;
};

/// For a number, a bool, or the bytes of one `type`. It refers to both, and throws for all else.
Argument element_of(const Value& value, const ElementType& type);

}  // namespace kiln::c
