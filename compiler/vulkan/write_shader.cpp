// Writes a kernel's control flow. Phis and flags are variables, which drivers turn back into
// values.
#include "compiler/vulkan/write_shader.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include "compiler/vulkan/instructions.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/structure.hpp"

namespace kiln::compiler::vulkan {
namespace {

using Block = const llvm::BasicBlock*;
using Steps = std::vector<Step>;
using Kind = Step::Kind;

// Which blocks can see each other's values: those that run later in the same list of steps, or
// within it.
class Scopes {
 public:
  explicit Scopes(const Steps& steps) { number(steps); }

  bool sees(Block user, Block source) const {
    const Span inner = spans_.lookup(user);
    const Span outer = spans_.lookup(source);
    return outer.first <= inner.first && inner.first < outer.end;
  }

 private:
  struct Span {
    unsigned first = 0;
    unsigned end = 0;
  };

  void number(const Steps& steps) {
    for (const Step& step : steps) {
      if (step.kind == Kind::run) spans_[step.block].first = count_++;
      number(step.body);
      number(step.otherwise);
    }
    for (const Step& step : steps) {
      if (step.kind == Kind::run) spans_[step.block].end = count_;
    }
  }

  llvm::DenseMap<Block, Span> spans_;
  unsigned count_ = 0;
};

class FlowWriter {
 public:
  explicit FlowWriter(ShaderState& shader)
      : shader_(shader), module_(shader.module), values_(shader.values) {}

  void keep_hidden_values(const llvm::Function& kernel, const Scopes& scopes) {
    for (const llvm::BasicBlock& block : kernel) {
      for (const llvm::Instruction& value : block) {
        for (const llvm::Use& use : value.uses()) {
          const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
          const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
          if (!scopes.sees(phi != nullptr ? phi->getIncomingBlock(use) : user->getParent(),
                           &block)) {
            values_.keep_in_variable(value);
          }
        }
      }
    }
  }

  void write(const Steps& steps) {
    for (const Step& step : steps) write(step);
  }

 private:
  using Variables = llvm::DenseMap<const llvm::Value*, Id>;

  Id variable(Variables& variables, const llvm::Value* owner, Id type) {
    Id& id = variables[owner];
    if (id == 0) id = module_.variable(spv::StorageClassFunction, type);
    return id;
  }
  Id slot(const llvm::PHINode& phi) { return variable(slots_, &phi, values_.type(phi.getType())); }
  Id flag(Block block) { return variable(flags_, block, module_.boolean()); }
  Id again(Block header) { return variable(repeats_, header, module_.boolean()); }
  void set(Id variable, bool value) {
    module_.perform(spv::OpStore, {variable, module_.truth(value)});
  }
  Id is_set(Id variable) { return module_.compute(spv::OpLoad, module_.boolean(), {variable}); }

  void label(Id id) { module_.perform(spv::OpLabel, {id}); }
  void jump(Id to) { module_.perform(spv::OpBranch, {to}); }

  void write(const Step& step) {
    switch (step.kind) {
      case Kind::run:
        for (const llvm::Instruction& instruction : llvm::drop_end(*step.block)) {
          if (const Id result = write(instruction)) values_.define(instruction, result);
        }
        return;
      case Kind::choose:
        return write_if(values_.get(step.block->getTerminator()->getOperand(0)), step);
      case Kind::leave:
        for (const llvm::PHINode& phi : step.target->phis()) {
          const llvm::Value* incoming = phi.getIncomingValueForBlock(step.block);
          if (!llvm::isa<llvm::UndefValue>(incoming))
            module_.perform(spv::OpStore, {slot(phi), values_.get(incoming)});
        }
        return;
      case Kind::raise:
      case Kind::lower:
        return set(flag(step.block), step.kind == Kind::raise);
      case Kind::guard:
        return write_if(is_set(flag(step.block)), step);
      case Kind::repeat:
        return set(again(step.block), true);
      case Kind::loop:
        return write_loop(step);
    }
  }

  Id write(const llvm::Instruction& instruction) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      return module_.compute(spv::OpLoad, values_.type(phi->getType()), {slot(*phi)});
    }
    if (llvm::isa<llvm::CallInst>(instruction)) return write_operation(shader_, instruction);
    if (instruction.mayReadOrWriteMemory()) return write_access(shader_, instruction);
    return write_arithmetic(shader_, instruction);
  }

  void write_if(Id condition, const Step& step) {
    if (step.body.empty() && step.otherwise.empty()) return;
    const Id after = module_.fresh();
    const Id yes = step.body.empty() ? after : module_.fresh();
    const Id no = step.otherwise.empty() ? after : module_.fresh();
    module_.perform(spv::OpSelectionMerge, {after, spv::SelectionControlMaskNone});
    module_.perform(spv::OpBranchConditional, {condition, yes, no});
    for (const auto& [start, arm] : {std::pair(yes, &step.body), std::pair(no, &step.otherwise)}) {
      if (start == after) continue;
      label(start);
      write(*arm);
      jump(after);
    }
    label(after);
  }

  // The only exit is at the top. From one at the bottom, Debian 12's lavapipe hands lanes that left
  // early the values of later turns.
  void write_loop(const Step& step) {
    const Id top = module_.fresh();
    const Id body = module_.fresh();
    const Id bottom = module_.fresh();
    const Id after = module_.fresh();
    set(again(step.block), true);
    jump(top);
    label(top);
    const Id goes_on = is_set(again(step.block));
    module_.perform(spv::OpLoopMerge, {after, bottom, spv::LoopControlMaskNone});
    module_.perform(spv::OpBranchConditional, {goes_on, body, after});
    label(body);
    set(again(step.block), false);
    write(step.body);
    jump(bottom);
    label(bottom);
    jump(top);
    label(after);
  }

  ShaderState& shader_;
  SpirvModule& module_;
  Values& values_;
  Variables slots_;
  Variables flags_;
  Variables repeats_;
};

}  // namespace

Words write_shader(llvm::Function& kernel, const std::vector<WordArray>& arrays,
                   std::uint32_t pushed_words, Features& features, SpirvIds& ids) {
  SpirvModule module(ids);
  ShaderState shader{module, features, Values(module, features, kernel.getDataLayout())};
  shader.has_fences = !find_all<llvm::FenceInst>(kernel).empty();
  if (pushed_words != 0) shader.push_constants = module.push_constants(pushed_words);
  for (const WordArray& array : arrays) {
    const spv::StorageClass storage =
        array.shared ? spv::StorageClassWorkgroup : spv::StorageClassFunction;
    const Id type =
        module.type(spv::OpTypeArray, {module.integer(array.word_bits), module.word(array.words)});
    shader.arrays.push_back({module.variable(storage, type), storage, array.word_bits});
  }
  const Steps steps = structure(kernel);
  FlowWriter writer(shader);
  writer.keep_hidden_values(kernel, Scopes(steps));
  writer.write(steps);
  return module.finish(kernel.getName());
}

}  // namespace kiln::compiler::vulkan
