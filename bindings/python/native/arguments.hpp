#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <vector>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {

/// A call's arguments in the order of a kernel's parameters. It holds all that they refer to, so
/// the launch needs no GIL. The launch checks their types.
class Arguments {
 public:
  Arguments(const Signature& signature, const nb::args& positional, const nb::kwargs& named);

  std::span<const Argument> all() const { return all_; }

 private:
  std::vector<Argument> match(const std::vector<Parameter>& parameters, const nb::tuple& positional,
                              const nb::dict& named);
  Argument convert(const Parameter& parameter, nb::handle object);
  Argument convert_pack(const Parameter& parameter, nb::handle object);
  [[noreturn]] void refuse_call(std::string_view reason) const;

  const Signature& signature_;
  std::vector<const Parameter*> path_;  // To the parameter that is being converted.
  std::vector<nb::object> kept_;
  std::forward_list<HostValues> values_;
  std::forward_list<std::vector<Argument>> packs_;
  std::vector<Argument> all_;
};

}  // namespace kiln::python
