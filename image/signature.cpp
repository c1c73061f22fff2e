#include <fmt/format.h>

#include <kiln/signature.hpp>

namespace kiln {
namespace {

void append_parameters(std::string& text, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", parameter.type_name(), parameter.name);
  }
}

}  // namespace

std::string Parameter::type_name() const {
  switch (kind) {
    case ParameterKind::value:
      return element.to_string();
    case ParameterKind::constant:
      return fmt::format("Const<{}>", element.to_string());
    case ParameterKind::view:
    case ParameterKind::field:
      return fmt::format("{}<{}{}{}>", kind == ParameterKind::view ? "View" : "Field",
                         writable ? "" : "const ", element.to_string(),
                         rank == 1 ? "" : fmt::format(", {}", rank));
    case ParameterKind::sum:
      return fmt::format("Sum<{}>", element.to_string());
    case ParameterKind::min:
      return fmt::format("Min<{}>", element.to_string());
    case ParameterKind::max:
      return fmt::format("Max<{}>", element.to_string());
    case ParameterKind::pack:
      break;
  }
  std::string list;
  append_parameters(list, members);
  return fmt::format("{{{}}}", list);
}

std::string Signature::to_string() const {
  std::string list = index_rank == 0 ? "" : fmt::format("Index<{}>", index_rank);
  if (has_group()) list = fmt::format("Group<{}>", fmt::join(group, ", "));
  append_parameters(list, parameters);
  return fmt::format("{}({}){}", name, list, result ? " -> " + result->to_string() : "");
}

}  // namespace kiln
