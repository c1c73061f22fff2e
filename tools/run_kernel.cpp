#include <kiln/executor.hpp>

#include "tools/bound_arguments.hpp"
#include "tools/commands.hpp"
#include "tools/files.hpp"
#include "tools/refuse.hpp"
#include "tools/run_report.hpp"
#include "tools/values.hpp"

namespace kiln::cli {
namespace {

// A keyword, so no parameter has this name.
constexpr const char* kReturned = "return";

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

}  // namespace

void run_kernel(const RunRequest& request) {
  RunReport report(request);
  const Executor executor = report.open(request.device);
  const KernelFile file(request.file);
  file.check_has_kernels();
  const Kernel kernel = file.open(executor, request.options).kernel(request.arguments.front());
  const Signature& signature = kernel.signature();
  const Range range = range_for(signature, request.range);
  const BoundArguments bound(executor, signature, range, std::span(request.arguments).subspan(1));

  std::vector<std::string> prints = bound.reductions();
  if (signature.result) prints.emplace_back(kReturned);
  const auto is_returned = [&](const std::string& name) {
    return name == kReturned && signature.result;
  };
  report.expect(prints, [&](const std::string& name) {
    if (!is_returned(name)) bound.tensor(name);
  });
  const Array returned = launch(executor, kernel, range, bound.arguments());
  report.write(executor, [&](const std::string& name) {
    return is_returned(name) ? returned : download(bound.tensor(name));
  });
}

}  // namespace kiln::cli
