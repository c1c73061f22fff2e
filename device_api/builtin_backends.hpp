#pragma once

#include <kiln/backend.hpp>
#include <memory>
#include <string>
#include <vector>

namespace kiln {

struct NamedBackend {
  std::string name;
  std::shared_ptr<Backend> backend;
};

/// What the registry starts with. backends/ defines it, so that this layer knows none of them.
std::vector<NamedBackend> builtin_backends();

}  // namespace kiln
