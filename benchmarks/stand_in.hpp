// The tests' stand-in drivers interpret GPU code on the host, so their times mean nothing.
#pragma once

#include <kiln/device.hpp>
#include <ostream>

#include "benchmarks/options.hpp"
#include "benchmarks/status.hpp"

namespace kiln::bench {

bool is_stand_in(const DeviceInfo& device);

/// Throws a usage Failure.
[[noreturn]] void refuse_to_time(const DeviceInfo& device);

/// Verifies the workloads' check values at the quick sizes. Refuses options that need times.
Status verify_without_timing(const Options& options, const DeviceInfo& device, std::ostream& out,
                             std::ostream& log);

}  // namespace kiln::bench
