// A kernel's parameters with its packs opened.
#pragma once

#include <kiln/signature.hpp>
#include <string>
#include <vector>

namespace kiln {

struct Leaf {
  std::string path;  ///< Such as "state.v" or "grids[2]".
  const Parameter* parameter;
};

inline std::string path_of(const Parameter& parameter, const std::string& prefix) {
  return prefix + (prefix.empty() || parameter.name.starts_with('[') ? "" : ".") + parameter.name;
}

inline std::vector<Leaf> leaves_of(const std::vector<Parameter>& parameters,
                                   const std::string& prefix = "") {
  std::vector<Leaf> leaves;
  for (const Parameter& parameter : parameters) {
    if (parameter.kind != ParameterKind::pack) {
      leaves.push_back({path_of(parameter, prefix), &parameter});
      continue;
    }
    const std::vector<Leaf> members = leaves_of(parameter.members, path_of(parameter, prefix));
    leaves.insert(leaves.end(), members.begin(), members.end());
  }
  return leaves;
}

inline bool is_reduction(ParameterKind kind) {
  return kind == ParameterKind::sum || kind == ParameterKind::min || kind == ParameterKind::max;
}

inline bool takes_value(ParameterKind kind) {
  return kind == ParameterKind::value || kind == ParameterKind::constant;
}

}  // namespace kiln
