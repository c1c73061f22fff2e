#include "compiler/passes/optimizer.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>

#include "compiler/frontend/frontend.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

llvm::PipelineTuningOptions tuning(Effort effort) {
  llvm::PipelineTuningOptions options;
  options.LoopVectorization = options.LoopInterleaving = options.SLPVectorization =
      effort == Effort::vectorised;
  options.CallGraphProfile = false;
  return options;
}

llvm::TargetLibraryInfoImpl no_library() {
  llvm::TargetLibraryInfoImpl library{llvm::Triple(kPortableTriple)};
  library.disableAllFunctions();
  return library;
}

bool is_finished(const llvm::Any& unit) {
  const auto* const* function = llvm::any_cast<const llvm::Function*>(&unit);
  if (function != nullptr) return (*function)->hasFnAttribute(kFinishedAttribute);
  const auto* const* loop = llvm::any_cast<const llvm::Loop*>(&unit);
  return loop != nullptr && (*loop)->getHeader()->getParent()->hasFnAttribute(kFinishedAttribute);
}

}  // namespace

struct Optimizer::State {
  State(llvm::TargetMachine* machine, const llvm::TargetLibraryInfoImpl& library, Effort chosen)
      : effort(chosen), builder(machine, tuning(chosen), std::nullopt, &callbacks) {
    callbacks.registerShouldRunOptionalPassCallback(
        [](llvm::StringRef /*pass*/, const llvm::Any& unit) { return !is_finished(unit); });
    functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graph);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graph, modules);
    llvm::cantFail(builder.parsePassPipeline(tidy, "sroa,early-cse,simplifycfg"));
  }

  // Results are dropped after each run, since our own passes change the IR behind their back.
  void run(llvm::ModulePassManager& passes, llvm::Module& module) {
    passes.run(module, modules);
    loops.clear();
    functions.clear();
    call_graph.clear();
    modules.clear();
  }

  Effort effort;
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::FunctionPassManager tidy;
};

Optimizer::Optimizer() : state_(std::make_unique<State>(nullptr, no_library(), Effort::scalar)) {}

Optimizer::Optimizer(llvm::TargetMachine& machine, const llvm::TargetLibraryInfoImpl& library,
                     Effort effort)
    : state_(std::make_unique<State>(&machine, library, effort)) {}

Optimizer::~Optimizer() = default;

void Optimizer::tidy(llvm::Function& function) {
  state_->tidy.run(function, state_->functions);
  state_->functions.clear();
}

void Optimizer::optimize(llvm::Module& module) {
  llvm::ModulePassManager passes =
      state_->effort == Effort::debug
          ? state_->builder.buildO0DefaultPipeline(llvm::OptimizationLevel::O0)
          : state_->builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3);
  state_->run(passes, module);
}

void Optimizer::run(llvm::Module& module, const char* pipeline) {
  llvm::ModulePassManager passes;
  if (llvm::Error error = state_->builder.parsePassPipeline(passes, pipeline)) {
    fail(ErrorCode::internal, "{}", llvm::toString(std::move(error)));
  }
  state_->run(passes, module);
}

void Optimizer::run(llvm::Function& function, const char* pipeline) {
  llvm::FunctionPassManager passes;
  if (llvm::Error error = state_->builder.parsePassPipeline(passes, pipeline)) {
    fail(ErrorCode::internal, "{}", llvm::toString(std::move(error)));
  }
  passes.run(function, state_->functions);
  state_->loops.clear();
  state_->functions.clear();
}

void verify(const llvm::Module& module, const char* stage) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    fail(ErrorCode::internal, "the IR is not valid after {}: {}", stage, problems);
  }
}

}  // namespace kiln::compiler
