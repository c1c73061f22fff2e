#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace kiln::platform {

/// A list for a message: "a, b", "none", or the first twenty and how many more there are.
inline std::string abridged(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 20);
  std::string text = names.empty() ? "none" : names.front();
  for (std::size_t i = 1; i < shown; ++i) text += ", " + names[i];
  return shown == names.size() ? text
                               : text + " and " + std::to_string(names.size() - shown) + " more";
}

}  // namespace kiln::platform
