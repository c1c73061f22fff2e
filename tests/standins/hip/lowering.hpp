// The steps that turn amdgcn IR into IR that the host can run, while it has its own data layout.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstdint>
#include <string>

#include "tests/standins/common/status.hpp"
#include "tests/standins/hip/code_object.hpp"
#include "tests/standins/hip/hooks.hpp"

namespace standin::hip {

struct VariableSizes {
  std::uint64_t lds_bytes = 0;
  std::uint64_t scratch_bytes = 0;
};

/// Sends every load, store, atomic and copy through hooks::translate().
void lower_accesses(llvm::Function& function);

/// Places LDS variables and allocas in the memory that the dispatcher gives a block and a thread.
VariableSizes lower_variables(llvm::Module& module);

/// Replaces each amdgcn intrinsic, and refuses any call that the host could not make faithfully.
void lower_calls(llvm::Module& module, const KernelInfo& info);

[[noreturn]] inline void refuse_ir(const llvm::Value& value, const char* problem) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  violate(Status::not_supported, "the stand-in cannot run {}: {}", problem,
          llvm::StringRef(text).trim().str());
}

/// Calls a function of this library by its address. The arguments must have its types.
template <class Function>
llvm::Value* call_host(llvm::IRBuilder<>& builder, llvm::Type* result, Function* function,
                       llvm::ArrayRef<llvm::Value*> arguments = {}) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Value* address = builder.getInt64(reinterpret_cast<std::uint64_t>(function));
  return builder.CreateCall(llvm::FunctionType::get(result, types, /*isVarArg=*/false),
                            builder.CreateIntToPtr(address, builder.getPtrTy()), arguments);
}

template <class Enum>
llvm::Value* enumerator(llvm::IRBuilder<>& builder, Enum value) {
  return builder.getInt32(static_cast<std::uint32_t>(value));
}

/// The answer of hooks::query(), as an integer or a pointer.
inline llvm::Value* ask(llvm::IRBuilder<>& builder, Query what, llvm::Type* type) {
  return call_host(builder, type, hooks::query, {enumerator(builder, what)});
}

}  // namespace standin::hip
