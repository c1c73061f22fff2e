#include <algorithm>
#include <kiln/executor.hpp>

#include "tools/bound_arguments.hpp"
#include "tools/commands.hpp"
#include "tools/files.hpp"
#include "tools/refuse.hpp"
#include "tools/values.hpp"

namespace kiln::cli {
namespace {

// A keyword, so no parameter has this name.
constexpr const char* kReturned = "return";

Module open_module(const Executor& executor, const RunRequest& request) {
  const KernelFile file(request.file);
  if (!file.is_module) return executor.compile(file.text, request.options, request.file);
  check_no_compile_options(request.file, request.options);
  return executor.load(file.bytes(), request.file);
}

Range range_for(const Signature& signature, const std::string& text) {
  if (text.empty()) {
    if (signature.index_rank == 0) return {};
    refuse(ErrorCode::invalid_argument, "{} takes an Index<{}>, so it needs --range",
           signature.name, signature.index_rank);
  }
  try {
    const Range range = parse_range(text);
    if (range.rank() != signature.index_rank) {
      refuse(ErrorCode::invalid_argument, "{} takes {}", signature.name,
             signature.index_rank == 0 ? "no index"
                                       : fmt::format("an Index<{}>", signature.index_rank));
    }
    return range;
  } catch (const Error& error) {
    refuse(error.code(), "--range {}: {}", text, error.what());
  }
}

Array download(const Tensor& tensor) {
  Array array{tensor.dtype(), tensor.shape(), std::vector<std::byte>(tensor.size_bytes())};
  tensor.copy_to_bytes(array.bytes);
  return array;
}

// Returns the kernel's value, if it has one.
Array launch(const Executor& executor, const Kernel& kernel, const Range& range,
             std::span<const Argument> arguments) {
  const std::optional<ElementType>& type = kernel.signature().result;
  if (!type) {
    kernel.launch(range, arguments);
    executor.wait();
    return {};
  }
  Array result{type->scalar, type->shape, std::vector<std::byte>(type->size())};
  kernel.call(arguments, *type, result.bytes.data());
  return result;
}

void append_text(OutputFiles& outputs, const std::string& path, const std::string& text) {
  outputs.append(path, std::as_bytes(std::span(text)));
}

}  // namespace

void run(const RunRequest& request) {
  OutputFiles outputs;
  std::vector<std::pair<std::string, std::string>> saves;
  for (const std::string& word : request.saves) {
    outputs.reserve(saves.emplace_back(split_assignment(word)).second);
    check_is_no_input(saves.back().second, {request.file});
  }
  if (!request.trace.empty()) {
    outputs.reserve(request.trace);
    std::vector<std::string> inputs{request.file};
    for (const std::string& word : request.arguments)
      inputs.push_back(split_assignment(word).second);
    check_is_no_input(request.trace, inputs);
  }

  const Executor executor(request.device);
  if (request.profile || !request.trace.empty()) executor.start_profiling();
  const Kernel kernel = open_module(executor, request).kernel(request.kernel);
  const Signature& signature = kernel.signature();
  const Range range = range_for(signature, request.range);
  const BoundArguments bound(executor, signature, range, request.arguments);

  std::vector<std::string> prints = bound.reductions();
  if (signature.result) prints.emplace_back(kReturned);
  for (const std::string& name : request.prints) {
    if (std::ranges::count(prints, name) == 0) prints.push_back(name);
  }
  // A wrong name is found before the kernel runs.
  const auto is_returned = [&](const std::string& name) {
    return name == kReturned && signature.result;
  };
  const auto check_name = [&](const std::string& name) {
    if (!is_returned(name)) bound.tensor(name);
  };
  for (const std::string& name : prints) check_name(name);
  for (const auto& save : saves) check_name(save.first);

  const Array returned = launch(executor, kernel, range, bound.arguments());
  const auto value_of = [&](const std::string& name) {
    return is_returned(name) ? returned : download(bound.tensor(name));
  };
  for (const auto& [name, path] : saves) {
    const Array array = value_of(name);
    append_text(outputs, path, npy_preamble(array.dtype, array.shape));
    outputs.append(path, array.bytes);
  }
  for (const std::string& name : prints) {
    fmt::print("{} = {}\n", name, format_array(value_of(name)));
  }
  if (request.profile) {
    fmt::print("{}\n{}", executor.profile().to_string(), executor.memory_report().to_string());
  }
  if (!request.trace.empty()) {
    append_text(outputs, request.trace, executor.profile().to_trace_json());
  }
  outputs.commit();
}

}  // namespace kiln::cli
