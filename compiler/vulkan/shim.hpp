#pragma once

#include "compiler/gpu/shim.hpp"

namespace kiln::compiler::vulkan {

/// A block is a workgroup, and a wave is a subgroup.
class VulkanShim final : public GpuShim, private NativeWaves {
 public:
  explicit VulkanShim(bool has_subgroups) : has_subgroups_(has_subgroups) {}

  GpuVendor vendor() const override { return GpuVendor::any; }
  unsigned wave_threads() const override { return 1; }
  const NativeWaves* native_waves() const override { return has_subgroups_ ? this : nullptr; }
  std::uint64_t max_shared_bytes() const override { return 0; }
  llvm::SyncScope::ID device_scope(llvm::LLVMContext& /*context*/) const override {
    return llvm::SyncScope::System;
  }

  llvm::Function* start_kernel(llvm::IRBuilder<>& builder, llvm::Module& module,
                               const std::string& name, llvm::Type* parameter,
                               unsigned threads) const override;
  llvm::Value* place(llvm::IRBuilder<>& builder, Place what, unsigned axis) const override;
  llvm::Value* exchange(llvm::IRBuilder<>& /*builder*/, llvm::Value* word, llvm::Value* /*lane*/,
                        unsigned /*distance*/) const override {
    return word;  // A wave of one has no other lane.
  }
  void barrier(llvm::IRBuilder<>& builder) const override;
  llvm::Value* is_local(llvm::IRBuilder<>& builder, llvm::Value* pointer) const override;
  void configure_math(llvm::Module& /*module*/) const override {}

 private:
  WavePlace wave_place(llvm::IRBuilder<>& builder) const override;
  llvm::Value* reduce(llvm::IRBuilder<>& builder, const Slot& slot,
                      llvm::Value* value) const override;

  bool has_subgroups_;
};

}  // namespace kiln::compiler::vulkan
