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
  std::string kernel;
  std::vector<std::string> arguments;
  std::string device = "auto";
  std::string range;
  std::vector<std::string> saves;
  std::vector<std::string> prints;
  std::string trace;
  bool profile = false;
  CompileOptions options;
};

void run(const RunRequest& request);

}  // namespace kiln::cli
