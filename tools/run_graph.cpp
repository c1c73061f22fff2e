#include <algorithm>
#include <charconv>
#include <kiln/graph.hpp>
#include <set>

#include "tools/bound_arguments.hpp"
#include "tools/refuse.hpp"
#include "tools/run_report.hpp"
#include "tools/values.hpp"

namespace kiln::cli {
namespace {

template <class Action>
auto about(std::string_view subject, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    refuse(error.code(), "'{}': {}", subject, error.what());
  }
}

// A number is a position, unless a port has it as its name.
PortKey key_of(const std::string& word, const std::vector<GraphPort>& ports) {
  std::int64_t position = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), position);
  const bool is_number = error == std::errc{} && end == word.data() + word.size();
  if (is_number && std::ranges::count(ports, word, &GraphPort::name) == 0) return position;
  return word;
}

Array array_for(const GraphPort& port, const std::string& text) {
  if (port.shape.rank() == 0 && !text.ends_with(".npy")) return parse_value(text, {port.dtype});
  std::ifstream stream = open_input(text);
  return read_npy(stream, text);
}

void set_inputs(const Executor& executor, const Graph& graph,
                const std::vector<std::string>& words) {
  std::set<std::size_t> given;
  for (const std::string& word : words) {
    const auto [name, text] = split_assignment(word);
    const std::size_t position = graph.input_index(key_of(name, graph.inputs()));
    if (!given.insert(position).second)
      refuse(ErrorCode::invalid_argument, "'{}' is given twice", name);
    about(word, [&] {
      if (text == "zeros") return graph.get_input(position).fill(0);
      const Array array = array_for(graph.inputs()[position], text);
      graph.set_input(position, executor.upload_bytes(array.bytes, array.shape, array.dtype));
    });
  }
}

// TVM's libraries run on the CPU, whatever device holds the graph.
Module open_libraries(const std::vector<KernelFile>& files, const Executor& executor,
                      const CompileOptions& options) {
  const Executor host =
      executor.info().id == "cpu" || std::ranges::none_of(files, &KernelFile::is_library)
          ? executor
          : Executor("cpu");
  const bool has_source = std::ranges::any_of(
      files, [](const KernelFile& file) { return !file.is_module && !file.is_library; });
  Module all = Module::from_functions("no --library", {});
  for (const KernelFile& file : files) {
    const bool is_source = !file.is_module && !file.is_library;
    Module module = file.open(file.is_library ? host : executor,
                              is_source || !has_source ? options : CompileOptions{});
    if (&file == files.data()) {
      all = std::move(module);
    } else {
      all.import(module);
    }
  }
  return all;
}

}  // namespace

void run_graph(const RunRequest& request) {
  if (!request.range.empty())
    refuse(ErrorCode::invalid_argument,
           "a graph takes no --range; give a node a \"range\" attribute");
  RunReport report(request);
  const std::string json = read_input(request.file);
  const std::vector<KernelFile> files(request.libraries.begin(), request.libraries.end());
  const bool only_host = request.device == "auto" && !files.empty() &&
                         std::ranges::all_of(files, &KernelFile::is_library);
  const Executor executor = report.open(only_host ? "cpu" : request.device);
  const Module operators = open_libraries(files, executor, request.options);
  const Graph graph = about(request.file, [&] {
    try {
      return Graph(executor, json, operators,
                   request.max_bytes != 0 ? GraphOptions{request.max_bytes} : GraphOptions{});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found || !files.empty()) throw;
      refuse(error.code(), "it has operators, so it needs a --library");
    }
  });

  // With nothing asked for, all outputs are printed.
  std::vector<std::string> prints;
  for (std::size_t position = 0; position < graph.outputs().size(); ++position) {
    if (request.saves.empty() && request.prints.empty()) prints.push_back(std::to_string(position));
  }
  const auto output = [&](const std::string& word) { return graph.get_output(key_of(word, {})); };
  report.expect(prints, output);

  for (const std::string& path : request.params) {
    const std::string blob = read_input(path);
    about(path, [&] { graph.load_params(std::as_bytes(std::span(blob))); });
  }
  set_inputs(executor, graph, request.arguments);
  graph.run();
  executor.wait();
  report.write(executor, [&](const std::string& word) { return download(output(word)); });
}

}  // namespace kiln::cli
