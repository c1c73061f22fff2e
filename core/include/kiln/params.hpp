// Named tensors, in the format of TVM's parameter blob.
#pragma once

#include <cstddef>
#include <kiln/executor.hpp>
#include <kiln/export.hpp>
#include <map>
#include <string>
#include <vector>

namespace kiln {

/// Tensors by name.
using Params = std::map<std::string, Tensor>;

/// Lanes become a last axis. Throws invalid_file for a blob that is damaged or past a limit.
KILN_API Params load_params(const Executor& executor, Bytes blob);

/// Waits for the tensors, which cannot hold structs.
KILN_API std::vector<std::byte> save_params(const Params& params);

}  // namespace kiln
