// All that differs between GPU vendors in the code that Kiln generates.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>

#include "image/argument_layout.hpp"
#include "image/gpu_abi.hpp"
#include "image/gpu_targets.hpp"

namespace kiln::compiler {

/// All vendors number these address spaces alike.
inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kSharedSpace = 3;

/// Within a kernel's parameter.
inline constexpr std::uint64_t kHeaderOffset = offsetof(device_abi::GpuLaunch, header);

/// What a thread can ask about its place along x, y or z.
enum class Place : std::uint8_t {
  thread,         ///< Within its block.
  block,          ///< Within the grid.
  block_threads,  ///< The size of a block.
  grid_threads,   ///< The size of the grid, in threads.
};

/// Where a thread is among its block's waves.
struct WavePlace {
  llvm::Value* leads = nullptr;  ///< An i1 that holds for one thread of each wave.
  llvm::Value* wave = nullptr;
  llvm::Value* waves = nullptr;
};

/// Waves whose size the driver chooses, and that it reduces across by itself.
class NativeWaves {
 public:
  virtual WavePlace wave_place(llvm::IRBuilder<>& builder) const = 0;
  /// Combines one component of a reduction. The whole wave must reach it.
  virtual llvm::Value* reduce(llvm::IRBuilder<>& builder, const Slot& slot,
                              llvm::Value* value) const = 0;

 protected:
  ~NativeWaves() = default;
};

class GpuShim {
 public:
  virtual GpuVendor vendor() const = 0;
  /// With native waves, the fewest that one can have.
  virtual unsigned wave_threads() const = 0;
  virtual const NativeWaves* native_waves() const { return nullptr; }
  /// The most that a block can have, or 0 if only the device knows.
  virtual std::uint64_t max_shared_bytes() const = 0;
  /// The scope of atomics that every thread of the device sees.
  virtual llvm::SyncScope::ID device_scope(llvm::LLVMContext& context) const = 0;

  /// Adds a kernel whose one argument points to its by-value parameter, and points `builder` into
  /// it. Its blocks have at most `threads`.
  virtual llvm::Function* start_kernel(llvm::IRBuilder<>& builder, llvm::Module& module,
                                       const std::string& name, llvm::Type* parameter,
                                       unsigned threads) const = 0;

  /// An i32. `axis` is 0 for x.
  virtual llvm::Value* place(llvm::IRBuilder<>& builder, Place what, unsigned axis) const = 0;
  /// The i32 `word` of lane `lane ^ distance`. The whole wave must reach it.
  virtual llvm::Value* exchange(llvm::IRBuilder<>& builder, llvm::Value* word, llvm::Value* lane,
                                unsigned distance) const = 0;
  /// Waits for the whole block, and orders its use of memory.
  virtual void barrier(llvm::IRBuilder<>& builder) const = 0;
  /// Whether a generic pointer points to one of the thread's locals.
  virtual llvm::Value* is_local(llvm::IRBuilder<>& builder, llvm::Value* pointer) const = 0;

  /// Lets an atomic update of device memory become one instruction.
  virtual void allow_native(llvm::AtomicRMWInst& /*update*/) const {}
  /// Answers what the linked math library asks about the chip and the options.
  virtual void configure_math(llvm::Module& module) const = 0;

 protected:
  ~GpuShim() = default;
};

}  // namespace kiln::compiler
