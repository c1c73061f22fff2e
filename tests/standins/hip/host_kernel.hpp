// One kernel of a code object's IR, compiled for the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tests/standins/hip/code_object.hpp"

namespace standin::hip {

inline constexpr std::size_t kMaxVariableAlignment = 256;

class HostKernel {
 public:
  /// Runs one GPU thread, which calls the functions of hooks.hpp.
  using Entry = void (*)(const std::byte* argument_segment);

  /// `ir` is bitcode or text. What disagrees with `info`, or is not known here, is a violation.
  HostKernel(const std::string& ir, const KernelInfo& info);
  ~HostKernel();

  Entry entry() const { return entry_; }
  std::uint64_t lds_bytes() const { return lds_bytes_; }
  std::uint64_t scratch_bytes() const { return scratch_bytes_; }
  /// The tables that the kernel may read.
  const std::vector<std::span<const std::byte>>& constants() const { return constants_; }

 private:
  struct Code;

  std::unique_ptr<Code> code_;
  Entry entry_ = nullptr;
  std::uint64_t lds_bytes_ = 0;
  std::uint64_t scratch_bytes_ = 0;
  std::vector<std::span<const std::byte>> constants_;
};

}  // namespace standin::hip
