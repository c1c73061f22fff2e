#pragma once

#include <optional>
#include <string>

#include "tests/random_kernels/random_kernel.hpp"
#include "tests/random_kernels/runner.hpp"

namespace kiln::random_kernels {

/// How `actual`, from a launch over the whole range, differs from what `reference` does.
///
/// Without a failure every buffer must have the same bits, but any NaN equals any other. With one,
/// the reported item must fail in the same way when it runs alone, and leave the same in its slots.
std::optional<std::string> find_difference(const RandomKernel& kernel, Runner& reference,
                                           const Outcome& actual);

}  // namespace kiln::random_kernels
