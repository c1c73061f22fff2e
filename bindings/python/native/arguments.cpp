#include "bindings/python/native/arguments.hpp"

#include <algorithm>

namespace kiln::python {

Arguments::Arguments(const Signature& signature, const nb::args& positional,
                     const nb::kwargs& named)
    : signature_(signature) {
  try {
    all_ = match(signature.parameters, positional, named);
  } catch (const Error& error) {
    refuse_call(error.what());
  } catch (const nb::python_error& error) {
    const nb::object errors = import_python("kiln._errors");
    if (!error.matches(errors.attr("Error")) || error.matches(errors.attr("KernelError"))) throw;
    refuse_call(nb::str(error.value()).c_str());
  }
}

std::vector<Argument> Arguments::match(const std::vector<Parameter>& parameters,
                                       const nb::tuple& positional, const nb::dict& named) {
  if (positional.size() > parameters.size()) {
    refuse("it takes {} argument{}, but was given {}", parameters.size(),
           parameters.size() == 1 ? "" : "s", positional.size());
  }
  for (const auto [key, value] : named) {
    const std::string name = nb::str(key).c_str();
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end()) refuse("it has no parameter '{}'", name);
    if (std::cmp_less(found - parameters.begin(), positional.size())) {
      refuse("'{}' was given twice", name);
    }
  }

  std::vector<Argument> arguments;
  arguments.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    const nb::handle object = arguments.size() < positional.size()
                                  ? nb::handle(positional[arguments.size()])
                                  : PyDict_GetItemString(named.ptr(), parameter.name.c_str());
    if (!object) refuse("'{}' was not given", parameter.name);
    path_.push_back(&parameter);
    arguments.push_back(convert(parameter, object));
    path_.pop_back();
  }
  return arguments;
}

Argument Arguments::convert(const Parameter& parameter, nb::handle object) {
  if (nb::isinstance<Tensor>(object)) return nb::cast<const Tensor&>(object);
  if (const std::optional<Argument> number = number_of(object)) return *number;
  if (nb::isinstance<SparseField>(object)) return nb::cast<const SparseField&>(object);
  if (parameter.kind == ParameterKind::pack) return convert_pack(parameter, object);

  const ElementType& type = parameter.element;
  const bool has_parts = type.shape.rank() != 0 || type.scalar.kind == TypeKind::structure;
  if (parameter.kind != ParameterKind::value || !has_parts) {
    refuse("expected {}, but was given {}", parameter.type_name(),
           parameter.kind == ParameterKind::view ? describe_for_tensor(object) : describe(object));
  }
  return values_.emplace_front(object, type.scalar).argument();
}

// The copies keep the members alive, should another thread change their container.
Argument Arguments::convert_pack(const Parameter& parameter, nb::handle object) {
  const bool is_sequence = nb::isinstance<nb::tuple>(object) || nb::isinstance<nb::list>(object);
  const nb::tuple positional = is_sequence ? nb::tuple(object) : nb::tuple();
  nb::dict named;
  if (nb::isinstance<nb::dict>(object)) {
    named.update(object);
  } else if (!is_sequence) {
    for (const Parameter& member : parameter.members) {
      const char* name = member.name.c_str();
      if (!nb::hasattr(object, name)) {
        refuse("expected a tuple, a dict or an object with '{}', but was given {}", name,
               describe(object));
      }
      named[name] = object.attr(name);
    }
  }
  kept_.insert(kept_.end(), {positional, named});
  return Argument::from_members(packs_.emplace_front(match(parameter.members, positional, named)));
}

void Arguments::refuse_call(std::string_view reason) const {
  if (path_.empty()) {
    refuse("kernel '{}': {}: {}", signature_.name, reason, signature_.to_string());
  }
  std::string path;
  for (const Parameter* part : path_) {
    path += (path.empty() || part->name.starts_with('[') ? "" : ".") + part->name;
  }
  refuse("kernel '{}', parameter '{}': {}", signature_.name, path, reason);
}

}  // namespace kiln::python
