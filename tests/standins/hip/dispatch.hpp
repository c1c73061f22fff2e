// Runs a grid, with a few blocks resident at once and their threads interleaved in a seeded order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/standins/common/memory.hpp"
#include "tests/standins/common/order.hpp"
#include "tests/standins/hip/code_object.hpp"
#include "tests/standins/hip/host_kernel.hpp"

namespace standin::hip {

struct Launch {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::vector<std::byte> arguments;
  int device = 0;
};

/// A fault of any thread ends the launch as a violation. One launch runs at a time.
void dispatch(const KernelInfo& info, const HostKernel& kernel, const Launch& launch,
              const Memory& memory, Order order);

}  // namespace standin::hip
