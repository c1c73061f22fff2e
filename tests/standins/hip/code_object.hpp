// A code object, checked as strictly as its format allows.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tests/standins/hip/chip.hpp"

namespace standin::hip {

struct ArgumentPlace {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// What the metadata says of a kernel.
struct KernelInfo {
  std::string name;
  std::vector<ArgumentPlace> arguments;
  /// Those that the runtime supplies, by their kind, such as "hidden_group_size_x".
  std::map<std::string, ArgumentPlace> hidden_arguments;
  std::uint64_t segment_bytes = 0;
  std::uint64_t max_block_threads = 0;
  unsigned wave_width = 0;

  std::uint64_t argument_bytes() const {
    return arguments.empty() ? 0 : arguments.back().offset + arguments.back().bytes;
  }
};

struct CodeObject {
  std::vector<KernelInfo> kernels;
  std::string ir;  ///< The section .kiln.ir.
};

/// Like the runtime, takes the size from the ELF header. Anything wrong is a violation.
CodeObject read_code_object(const void* image, const Chip& chip, int hip_major);

}  // namespace standin::hip
