#pragma once

#include "tests/core/support.hpp"
#include "tests/graph/graph_text.hpp"

namespace kiln::test {

inline void add_on_host(const Tensor& a, const Tensor& b, const Tensor& sum) {
  Floats values = a.to_vector<float>();
  const Floats more = b.to_vector<float>();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += more.at(i);
  sum.copy_from(values);
}

inline Module host_operators() { return Module::from_functions("host", {{"add", add_on_host}}); }

/// x + w, of two floats each.
inline std::string sum_graph() {
  GraphText text;
  const int x = text.input("x", "[2]");
  return text.json({text.call("add", {x, text.input("w", "[2]")}, {{"[2]"}})});
}

}  // namespace kiln::test
