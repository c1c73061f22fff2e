#include <filesystem>

#include "tools/commands.hpp"
#include "tools/files.hpp"
#include "tools/refuse.hpp"

namespace kiln::cli {
namespace {

std::string escape_for_make(const std::string& path) {
  std::string text;
  for (const char c : path) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

std::string make_rule(const std::string& output, const std::vector<std::string>& inputs) {
  std::string rule = escape_for_make(output) + ":";
  for (const std::string& input : inputs) rule += " \\\n  " + escape_for_make(input);
  return rule + "\n";
}

}  // namespace

void build(const BuildRequest& request) {
  const bool native = request.emit == "native";
  const std::vector<std::string>& targets = request.options.targets;
  if (native && (targets.size() > 1 || (targets.size() == 1 && targets[0] == "portable"))) {
    refuse(ErrorCode::invalid_argument, "--emit native takes one --target, and not 'portable'");
  }
  OutputFiles outputs;
  outputs.reserve(request.output);
  if (!request.depfile.empty()) outputs.reserve(request.depfile);

  const BuiltModule built = build_module_file(request.file, request.options);
  std::vector<std::string> inputs = built.headers;
  inputs.insert(inputs.begin(), std::filesystem::absolute(request.file).string());
  check_is_no_input(request.output, inputs);
  check_is_no_input(request.depfile, inputs);

  if (native) {
    outputs.append(request.output,
                   native_code(inspect_module(built.bytes, request.file).images.at(0)));
  } else {
    outputs.append(request.output, built.bytes);
  }
  if (!request.depfile.empty()) {
    const std::string rule = make_rule(request.output, inputs);
    outputs.append(request.depfile, std::as_bytes(std::span(rule)));
  }
  outputs.commit();
}

}  // namespace kiln::cli
