#include "tools/run_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/bound_arguments.hpp"
#include "tools/values.hpp"

namespace kiln::cli {
namespace {

void append_text(OutputFiles& files, const std::string& path, const std::string& text) {
  files.append(path, std::as_bytes(std::span(text)));
}

}  // namespace

RunReport::RunReport(const RunRequest& request) : request_(request) {
  std::vector<std::string> inputs{request.file};
  inputs.insert(inputs.end(), request.libraries.begin(), request.libraries.end());
  inputs.insert(inputs.end(), request.params.begin(), request.params.end());
  for (const std::string& word : request.saves) {
    files_.reserve(saves_.emplace_back(split_assignment(word)).second);
    check_is_no_input(saves_.back().second, inputs);
  }
  if (request.trace.empty()) return;
  files_.reserve(request.trace);
  for (const std::string& word : request.arguments) {
    if (word.find('=') != std::string::npos) inputs.push_back(split_assignment(word).second);
  }
  check_is_no_input(request.trace, inputs);
}

Executor RunReport::open(const std::string& device) const {
  Executor executor(device);
  if (request_.profile || !request_.trace.empty()) executor.start_profiling();
  return executor;
}

void RunReport::expect(std::vector<std::string> prints,
                       const std::function<void(const std::string&)>& check) {
  prints_ = std::move(prints);
  for (const std::string& name : request_.prints) {
    if (std::ranges::count(prints_, name) == 0) prints_.push_back(name);
  }
  for (const std::string& name : prints_) check(name);
  for (const auto& save : saves_) check(save.first);
}

void RunReport::write(const Executor& executor,
                      const std::function<Array(const std::string&)>& value_of) {
  for (const auto& [name, path] : saves_) {
    const Array array = value_of(name);
    append_text(files_, path, npy_preamble(array.dtype, array.shape));
    files_.append(path, array.bytes);
  }
  for (const std::string& name : prints_)
    fmt::print("{} = {}\n", name, format_array(value_of(name)));
  if (request_.profile)
    fmt::print("{}\n{}", executor.profile().to_string(), executor.memory_report().to_string());
  if (!request_.trace.empty())
    append_text(files_, request_.trace, executor.profile().to_trace_json());
  files_.commit();
}

Array download(const Tensor& tensor) {
  Array array{tensor.dtype(), tensor.shape(), std::vector<std::byte>(tensor.size_bytes())};
  tensor.copy_to_bytes(array.bytes);
  return array;
}

}  // namespace kiln::cli
