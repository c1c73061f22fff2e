// How an item's addresses move with its index. The answers only steer speed, so they may be
// guesses.
#pragma once

#include <cstdint>
#include <kiln/image.hpp>
#include <kiln/signature.hpp>
#include <string>
#include <vector>

namespace llvm {
class Function;
class IRBuilderBase;
class StoreInst;
class Value;
}  // namespace llvm

namespace kiln::compiler {

/// A view that items never read, and of which a row of items fills stretches without gaps.
struct Output {
  std::string path;
  std::uint32_t step_bytes = 0;  ///< From one item to the next.
  std::uint32_t item_bytes = 0;  ///< In all stretches together.
  std::vector<llvm::StoreInst*> stores;
  /// The item's lowest address in each: arithmetic on its parameters alone, which cannot trap.
  std::vector<llvm::Value*> stretches;
};

struct AccessPattern {
  std::vector<Output> outputs;
  /// As in device_abi::CpuEntry.
  std::uint32_t stencil_axis = 0;
  std::uint32_t stencil_bytes = 0;
  /// For each view of a stencil, the made-up address of the load that meets its data first.
  std::vector<std::int64_t> leading_loads;
};

AccessPattern find_access_pattern(llvm::Function& item, const Signature& signature,
                                  const Variant& variant);

/// Asks for the cache line that lies `bytes` after `address`, which need not exist.
void prefetch(llvm::IRBuilderBase& builder, llvm::Value* address, std::uint64_t bytes);

/// Fetches a stencil's new data early, which processors do poorly among its other loads. `packs`
/// has a row's parameters, and runs its items as vectors.
void prefetch_leading_loads(llvm::Function& packs, const Signature& signature,
                            const AccessPattern& pattern);

}  // namespace kiln::compiler
