// The only use of LLVM's pass builder, whose header is slow to compile.
#pragma once

#include <cstdint>
#include <memory>

namespace llvm {
class Function;
class Module;
class TargetLibraryInfoImpl;
class TargetMachine;
}  // namespace llvm

namespace kiln::compiler {

enum class Effort : std::uint8_t {
  debug,       ///< Inlining alone.
  scalar,      ///< Everything but LLVM's vectorisers.
  vectorised,  ///< Everything.
};

/// A function with this attribute is left alone by every pass that can be skipped.
inline constexpr const char* kFinishedAttribute = "kiln-finished";

class Optimizer {
 public:
  /// For portable code: it knows no target and no library function.
  Optimizer();
  Optimizer(llvm::TargetMachine& machine, const llvm::TargetLibraryInfoImpl& library,
            Effort effort);
  ~Optimizer();
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  /// Turns locals into values and folds what is plainly constant. It keeps reports apart, each with
  /// its line.
  void tidy(llvm::Function& function);

  /// Runs LLVM's whole pipeline.
  void optimize(llvm::Module& module);

  /// Runs passes named as `opt -passes` names them.
  void run(llvm::Module& module, const char* pipeline);
  void run(llvm::Function& function, const char* pipeline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws internal if the module is not valid IR, which would otherwise end the process later.
void verify(const llvm::Module& module, const char* stage);

}  // namespace kiln::compiler
