// Atomics that become plain arithmetic wherever a thread has the memory to itself.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <kiln/image.hpp>
#include <kiln/signature.hpp>
#include <string>
#include <vector>

#include "image/cpu_abi.hpp"

namespace llvm {
class Function;
}

namespace kiln::compiler {

struct ScatterPlan {
  /// The views that threads can have private copies of, in the order of their bits in a mode.
  std::vector<device_abi::AccumulatedView> views;
  std::uint32_t accumulations = 0;  ///< How many of the item's atomics update them.
  bool has_atomics = false;
  std::vector<std::string> notes;

  device_abi::CpuMode all_views() const { return (device_abi::CpuMode{1} << views.size()) - 1; }
};

/// Makes each atomic update branch on the item's last parameter, a device_abi::CpuMode, to a twin
/// whose scope is a single thread. `pieces` has the item, or the pieces that it was cut into.
ScatterPlan plan_scatter(llvm::ArrayRef<llvm::Function*> pieces, const Signature& signature,
                         const Variant& variant);

/// Turns the twins into plain loads and stores. Lanes may collide, so this must follow vectorising.
void lower_single_thread_atomics(llvm::Function& function);

}  // namespace kiln::compiler
