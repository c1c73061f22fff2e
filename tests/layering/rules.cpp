#include "tests/layering/rules.hpp"

#include <fstream>
#include <regex>
#include <sstream>

namespace kiln::layering {
namespace {

namespace fs = std::filesystem;

// Each folder may use those of a lower number.
const std::map<std::string, int> kLevels = {
    {"kernel", 0},   {"platform", 1},  {"image", 2},       {"device_api", 3}, {"memory", 4},
    {"backends", 5}, {"compiler", 6},  {"core", 7},        {"remote", 8},     {"bindings", 9},
    {"tools", 10},   {"examples", 10}, {"benchmarks", 10}, {"tests", 11}};

std::string folder_of(const std::string& path) { return path.substr(0, path.find('/')); }

// The folders of libkiln that must reach the operating system through platform/.
bool is_portable_runtime(const std::string& folder) {
  return folder == "image" || folder == "device_api" || folder == "memory" ||
         folder == "backends" || folder == "core" || folder == "remote";
}

// The project's file that an #include names, or nothing if it is another library's.
std::string resolve(const Sources& sources, const std::string& from, const std::string& name) {
  std::string beside = (fs::path(from).parent_path() / name).lexically_normal();
  if (sources.contains(beside)) return beside;
  if (sources.contains(name)) return name;
  for (const auto& [path, text] : sources) {
    if (path.ends_with("/include/" + name)) return path;
  }
  return "";
}

std::string judge_include(const Sources& sources, const std::string& path,
                          const std::string& name) {
  static const std::regex kToolchain("^(llvm|llvm-c|clang|clang-c|lld)/");
  static const std::regex kSystem(R"(fstream|filesystem|future|dlfcn\.h|dirent\.h|fcntl\.h)");
  const std::string folder = folder_of(path);
  if (std::regex_search(name, kToolchain) && folder != "compiler" && folder != "tests") {
    return "only compiler/ and tests/ may see LLVM";
  }
  if (is_portable_runtime(folder) && std::regex_match(name, kSystem)) {
    return "only platform/ may use <" + name + ">";
  }

  const std::string target = resolve(sources, path, name);
  if (target.empty()) return "";
  const auto is_public = [](const std::string& file) {
    return file.find("/include/kiln/") != std::string::npos;
  };
  if (is_public(path) && !is_public(target)) return "a public header includes a private one";
  const std::string used = folder_of(target);
  if (used == folder) return "";
  if (kLevels.at(used) >= kLevels.at(folder)) return folder + "/ may not use " + used + "/";
  if (folder == "core" && (used == "backends" || used == "compiler")) {
    return "core/ reaches " + used + "/ through its interface alone";
  }
  return "";
}

std::string judge_code(const std::string& path, const std::string& line) {
  static const std::regex kNotCode(R"("(\\.|[^"\\])*"|//.*)");
  static const std::regex kSystemCall(
      R"(\b(dlm?open|dlsym|fopen|opendir|mkstemp|memfd_create|pthread_create)\s*\()"
      R"(|(^|[^\w>])::open(at)?\s*\(|\bstd::(j?thread\b(?!::)|async\b|filesystem\b|[io]?fstream\b))");
  if (!is_portable_runtime(folder_of(path))) return "";
  if (!std::regex_search(std::regex_replace(line, kNotCode, ""), kSystemCall)) return "";
  return "only platform/ may open files, load libraries or start threads";
}

}  // namespace

Sources read_sources(const fs::path& root) {
  Sources sources;
  for (const auto& [folder, level] : kLevels) {
    if (!fs::exists(root / folder)) continue;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      const std::string path = entry.path().lexically_relative(root);
      const bool is_source = path.ends_with(".cpp") || path.ends_with(".hpp") ||
                             path.ends_with(".c") || path.ends_with(".h") ||
                             path.starts_with("kernel/std/");
      if (!is_source || !entry.is_regular_file()) continue;
      std::ostringstream text;
      text << std::ifstream(entry.path()).rdbuf();
      sources[path] = text.str();
    }
  }
  return sources;
}

std::vector<std::string> find_violations(const Sources& sources) {
  static const std::regex kInclude(R"(^\s*#\s*include\s*[<"]([^>"]+)[>"])");
  std::vector<std::string> violations;
  for (const auto& [path, text] : sources) {
    std::istringstream lines(text);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      ++number;
      std::smatch include;
      const bool includes =
          line.find('#') != std::string::npos && std::regex_search(line, include, kInclude);
      const std::string reason =
          includes ? judge_include(sources, path, include[1]) : judge_code(path, line);
      if (!reason.empty())
        violations.push_back(path + ":" + std::to_string(number) + ": " + reason);
    }
  }
  return violations;
}

}  // namespace kiln::layering
