// What each folder of the project may include and call.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kiln::layering {

/// The text of each C and C++ file, by its path from the project's root.
using Sources = std::map<std::string, std::string>;

Sources read_sources(const std::filesystem::path& root);

/// One "path:line: reason" for each line that breaks a rule.
std::vector<std::string> find_violations(const Sources& sources);

}  // namespace kiln::layering
