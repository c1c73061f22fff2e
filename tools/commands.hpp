// The subcommands. Each prints to stdout, and throws if it fails.
#pragma once

#include <kiln/compile_options.hpp>
#include <kiln/module_file.hpp>
#include <string>
#include <vector>

namespace kiln::cli {

void devices();

void inspect(const std::string& file, const CompileOptions& options);

struct BuildRequest {
  std::string file;
  std::string output;
  std::string depfile;
  std::string emit = "module";
  BuildOptions options;
};

void build(const BuildRequest& request);

struct RunRequest {
  std::string file;
  std::vector<std::string> arguments;  ///< A kernel's begin with its name.
  std::vector<std::string> libraries;
  std::vector<std::string> params;
  std::uint64_t max_bytes = 0;  ///< Of a graph's storage, unless 0.
  std::string device = "auto";
  std::string range;
  std::vector<std::string> saves;
  std::vector<std::string> prints;
  std::string trace;
  bool profile = false;
  CompileOptions options;
};

void run_kernel(const RunRequest& request);
void run_graph(const RunRequest& request);

}  // namespace kiln::cli
