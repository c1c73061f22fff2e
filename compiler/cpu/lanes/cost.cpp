#include "compiler/cpu/lanes/cost.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <array>
#include <cmath>
#include <numeric>

#include "compiler/cpu/lanes/checks.hpp"
#include "compiler/cpu/lanes/instructions.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;

// Costs are in simple instructions, of which a core does about this many in a cycle.
constexpr double kPerCycle = 3;
constexpr double kCall = 50;
constexpr double kDivision = 12;
constexpr double kMisprediction = 6;  // On average, for a branch that differs from item to item.
constexpr double kMoveOfALane = 1;    // Into or out of a vector.
constexpr double kLaneLoop = 4;       // For each lane, to find the next active one.

constexpr double kTrips = 16;
constexpr double kRare = 0.001;
// A pack stays in a loop until its last lane leaves.
constexpr double kStraggling = 1.5;

struct Weight {
  double item = 1;  // How often an item takes a step.
  double pack = 1;
  bool masked = false;
};

using Visit = llvm::function_ref<void(const Step&, Weight)>;

void visit_steps(const Plan& plan, bool ragged, Visit visit) {
  std::vector<std::pair<const Step*, Weight>> work{{&plan.flow.entry(), {.masked = ragged}}};
  while (!work.empty()) {
    const auto [step, weight] = work.back();
    work.pop_back();
    visit(*step, weight);
    if (step->body != nullptr) {
      const bool splits = plan.shapes.splits(*step);
      work.emplace_back(step->body, Weight{weight.item * kTrips,
                                           weight.pack * kTrips * (splits ? kStraggling : 1),
                                           weight.masked || splits});
    }
    for (const Step* child : step->children) {
      const bool partial = plan.shapes.is_partial(*child);
      const double share = child->always ? 1 : (child->rare ? kRare : 0.5);
      work.emplace_back(
          child, Weight{weight.item * share, weight.pack * (partial && !child->rare ? 1 : share),
                        weight.masked || partial});
    }
  }
}

unsigned widest_bits(const Instruction& instruction) {
  unsigned bits = instruction.getType()->getScalarSizeInBits();
  for (const llvm::Value* operand : instruction.operands()) {
    bits = std::max(bits, operand->getType()->getScalarSizeInBits());
  }
  return llvm::isa<llvm::GetElementPtrInst>(instruction) ? 64 : bits;
}

llvm::Intrinsic::ID intrinsic_of(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
}

bool calls_library(const Instruction& instruction, int level) {
  using enum llvm::Intrinsic::IndependentIntrinsics;
  static constexpr auto kAlways = std::to_array<llvm::Intrinsic::ID>(
      {acos, asin,  atan, atan2,  cos, cosh, exp,  exp10, exp2, frexp,  ldexp,   llround,
       log,  log10, log2, lround, pow, sin,  sinh, tan,   tanh, memcpy, memmove, memset});
  static constexpr auto kRoundings =
      std::to_array<llvm::Intrinsic::ID>({ceil, floor, nearbyint, rint, round, roundeven, trunc});
  const llvm::Intrinsic::ID intrinsic = intrinsic_of(instruction);
  if (intrinsic == llvm::Intrinsic::not_intrinsic) {
    return instruction.getOpcode() == Instruction::FRem ||
           (llvm::isa<llvm::CallInst>(instruction) && !is_check(instruction));
  }
  return llvm::is_contained(kAlways, intrinsic) || (level < 3 && intrinsic == fma) ||
         (level < 2 && llvm::is_contained(kRoundings, intrinsic));
}

bool divides(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::FDiv ||
         intrinsic_of(instruction) == llvm::Intrinsic::sqrt ||
         (instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1)));
}

double scalar_cost(const Instruction& instruction, int level) {
  if (calls_library(instruction, level)) return kCall;
  if (divides(instruction)) return kDivision;
  if (instruction.isIntDivRem()) return 4;
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    return update->getSyncScopeID() == llvm::SyncScope::SingleThread ? 3 : kCall;
  }
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
    return branch->isConditional() ? 0.5 : 0;
  }
  if (is_check(instruction)) return 0.5;
  if (llvm::isa<llvm::AtomicCmpXchgInst>(instruction)) return kCall;
  const bool is_free =
      llvm::isa<llvm::PHINode, llvm::GetElementPtrInst, llvm::AllocaInst, llvm::FreezeInst,
                llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst, llvm::BitCastInst,
                llvm::ExtractValueInst, llvm::ReturnInst>(instruction);
  return is_free ? 0 : 1;
}

// Those that x86 has no vector instruction for, so that LLVM takes them apart.
bool is_done_by_lane(const Instruction& instruction, int level) {
  const bool converts = llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(instruction)
                            ? instruction.getOperand(0)->getType()->isIntegerTy(64)
                            : llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction) &&
                                  instruction.getType()->isIntegerTy(64);
  return calls_library(instruction, level) || (converts && level < 4) ||
         (instruction.isIntDivRem() && instruction.getType()->isIntegerTy(64));
}

// Whether LLVM can do a loop's passes side by side, as far as this value goes.
bool allows_reordering(const llvm::PHINode& carried) {
  const auto* next =
      llvm::dyn_cast<Instruction>(carried.getIncomingValueForBlock(carried.getParent()));
  if (next == nullptr || !llvm::is_contained(next->operands(), &carried)) return false;
  return !carried.getType()->isFloatingPointTy() || llvm::isa<llvm::IntrinsicInst>(next) ||
         (llvm::isa<llvm::FPMathOperator>(next) && next->hasAllowReassoc());
}

// Without lanes, LLVM may vectorise an item's own loop. That is the better choice where each item
// walks a row of its own, which lanes would have to gather. Returns what it would gain.
double gain_of_own_loop(const Step& step, const Plan& plan) {
  if (step.loop == nullptr || step.loop->body != &step || !step.children.empty() ||
      !llvm::all_of(step.block->phis(), allows_reordering)) {
    return 1;
  }
  llvm::DenseSet<const llvm::Value*> from_memory;
  const auto is_from_memory = [&](const llvm::Value* value) { return from_memory.contains(value); };
  bool walks = false;
  bool checks = false;
  bool writes = false;
  for (const Instruction& instruction : *step.block) {
    if (const Neighbours* group = plan.groups.of(instruction)) {
      if (is_from_memory(group->address) || instruction.isAtomic()) return 1;
      walks = walks || !group->is_dense();
      writes = writes || group->stores();
    }
    checks = checks || is_check(instruction);
    if (instruction.mayReadFromMemory() || llvm::any_of(instruction.operands(), is_from_memory)) {
      from_memory.insert(&instruction);
    }
  }
  return walks && !(checks && writes) ? plan.register_bits() / 48.0 : 1;
}

class Tally {
 public:
  Tally(const Plan& plan, unsigned lanes) : plan_(plan), lanes_(lanes) {}

  void add(const Step& step, Weight weight) {
    if (step.body != nullptr) return;
    weight_ = weight;
    const double item_before = item_;
    for (const Instruction& instruction : *step.block) add(instruction);
    item_ = item_before + ((item_ - item_before) / gain_of_own_loop(step, plan_));
    if (!plan_.shapes.splits(step)) return;
    const bool ends_pass = llvm::is_contained(step.next, nullptr);
    const bool guards_rare = llvm::any_of(step.children, [](const Step* s) { return s->rare; });
    if (!ends_pass && !guards_rare) item_ += weight.item * kMisprediction;
    charge(masks, 3 * registers(32));
  }

  void add_first_mask() { pack_[masks] += 4 + registers(32); }

  Estimate result() const {
    static constexpr std::array kWords{"arithmetic", "scattered loads and stores",
                                       "operations that have no vector form",
                                       "branches and loops that differ between items"};
    return {item_ * lanes_ / std::max(std::reduce(pack_.begin(), pack_.end()), 1.0),
            kWords[std::ranges::max_element(pack_) - pack_.begin()]};
  }

 private:
  enum Burden : std::uint8_t { arithmetic, scattered, serial, masks };

  void charge(Burden burden, double cost) { pack_[burden] += weight_.pack * cost; }

  double registers(std::int64_t bits) const {
    return std::max(1.0, lanes_ * static_cast<double>(bits) / plan_.register_bits());
  }

  // A loop over lanes visits only the active ones.
  double busy_lanes() const { return lanes_ * weight_.item / weight_.pack; }

  void add(const Instruction& instruction) {
    const double alone = scalar_cost(instruction, plan_.level);
    item_ += weight_.item * alone;
    const Shape shape = plan_.shapes(&instruction);
    if (const Neighbours* group = plan_.groups.of(instruction)) {
      if (group->members[0] == &instruction) add(*group, alone);
    } else if (llvm::isa<llvm::PHINode>(instruction)) {
      if (plan_.shapes.is_join(instruction.getParent())) {
        charge(masks, registers(widest_bits(instruction)));
      }
    } else if (!shape.varying() || instruction.isTerminator() || is_check(instruction)) {
      charge(arithmetic, shape.when == Shape::always ? alone : alone + 2);
    } else if (library_form(instruction, static_cast<unsigned>(lanes_)) != nullptr) {
      charge(arithmetic, alone * registers(widest_bits(instruction)));
    } else if (!has_vector_form(instruction, plan_.shapes)) {
      charge(serial, busy_lanes() * (alone + kLaneLoop + (2 * kMoveOfALane)));
    } else if (is_done_by_lane(instruction, plan_.level) &&
               !converts_index(instruction, plan_.shapes)) {
      charge(serial, lanes_ * (alone + (3 * kMoveOfALane)));
    } else if (is_address_arithmetic(instruction, plan_.shapes) && leads_to_address(instruction)) {
      charge(scattered, lanes_ * alone);
    } else {
      charge(arithmetic, vector_cost(instruction, alone));
    }
  }

  static bool leads_to_address(const Instruction& instruction) {
    return llvm::isa<llvm::GetElementPtrInst>(instruction) ||
           llvm::any_of(instruction.users(), llvm::IsaPred<llvm::GetElementPtrInst>);
  }

  double vector_cost(const Instruction& instruction, double alone) const {
    const unsigned bits = widest_bits(instruction);
    if (instruction.isIntDivRem()) return 2 * alone * registers(divides(instruction) ? 64 : bits);
    const bool is_long_product = instruction.getOpcode() == Instruction::Mul && bits == 64;
    return (is_long_product ? 4 : std::max(alone, 0.25)) * registers(bits);
  }

  void add(const Neighbours& group, double alone) {
    const auto count = static_cast<double>(group.members.size());
    const double vectors = registers(8 * group.number_bytes);
    const double stride =
        std::abs(static_cast<double>(group.shape.stride)) / static_cast<double>(group.number_bytes);
    if (group.shape.uniform() && !group.stores()) {
      charge(arithmetic, count * (alone + (2 * std::log2(lanes_))));
    } else if (group.is_dense() && (stride <= 1 || !weight_.masked || group.loads())) {
      const double shuffles = stride > 1 ? stride + (2 * count) : 0;
      const bool is_slow = weight_.masked && group.stores() && plan_.level < 4;
      const double masking = is_slow ? lanes_ / 2 : (weight_.masked ? 2 : 0);
      charge(arithmetic, (vectors * (std::max(stride, 1.0) + shuffles)) + masking);
    } else if (weight_.masked && !group.loads()) {
      charge(scattered, busy_lanes() * (kLaneLoop + kMoveOfALane + (count * (alone + 1))));
    } else {
      const double address = (group.shape.varying() ? kMoveOfALane : 0) + (weight_.masked ? 2 : 0);
      const double shuffles = count > 1 ? count * vectors : 0;
      charge(scattered, (lanes_ * (alone + kMoveOfALane + address)) + shuffles);
    }
  }

  const Plan& plan_;
  double lanes_;
  Weight weight_;
  double item_ = 0;
  std::array<double, 4> pack_{};
};

bool is_vector_work(const Instruction& instruction, const Plan& plan) {
  return plan.shapes(&instruction).varying() && !instruction.isTerminator() &&
         !is_check(instruction) && !llvm::isa<llvm::GetElementPtrInst>(instruction);
}

// One pass of the loop in which most time is spent, or of the item.
struct HotPass {
  const llvm::BasicBlock* header = nullptr;  // Null for the item.
  std::vector<const Instruction*> vector_work;

  bool carries(const Instruction& value) const {
    return value.getParent() == header && llvm::isa<llvm::PHINode>(value);
  }
};

HotPass find_hot_pass(const Plan& plan) {
  llvm::MapVector<const Step*, double> times;
  visit_steps(plan, false, [&](const Step& step, Weight weight) {
    if (step.body != nullptr) return;
    times[step.loop] += weight.pack * static_cast<double>(step.block->size());
  });
  const Step* loop = llvm::max_element(times, llvm::less_second())->first;
  HotPass pass{.header = loop != nullptr ? loop->block : nullptr};
  for (const llvm::BasicBlock* block : plan.flow.blocks()) {
    const Step& step = plan.flow.step_of(block);
    if (step.loop != loop || step.rare) continue;
    for (const Instruction& instruction : *block) {
      if (is_vector_work(instruction, plan)) pass.vector_work.push_back(&instruction);
    }
  }
  return pass;
}

bool goes_lane_by_lane(const Instruction& instruction, const Plan& plan) {
  if (const Neighbours* group = plan.groups.of(instruction)) return !group->is_dense();
  return !llvm::isa<llvm::PHINode>(instruction) && !has_vector_form(instruction, plan.shapes);
}

double latency(const Instruction& instruction) {
  if (llvm::isa<llvm::PHINode, llvm::FreezeInst, llvm::BitCastInst>(instruction)) return 0;
  if (divides(instruction)) return 12;
  const bool is_slow =
      instruction.getType()->isFloatingPointTy() || instruction.getOpcode() == Instruction::Mul;
  return is_slow && !llvm::isa<llvm::SelectInst>(instruction) ? 4 : 1;
}

// In cycles. With `carried`, only chains count that start with a result of the pass before.
double longest_chain(const HotPass& pass, bool carried) {
  llvm::DenseMap<const llvm::Value*, double> ready;
  double longest = 0;
  for (const Instruction* instruction : pass.vector_work) {
    bool counts = !carried || pass.carries(*instruction);
    double start = 0;
    for (const llvm::Value* operand : instruction->operands()) {
      counts = counts || ready.contains(operand);
      start = std::max(start, ready.lookup(operand));
    }
    if (counts) longest = std::max(longest, ready[instruction] = start + latency(*instruction));
  }
  return longest;
}

unsigned most_live_vectors(const HotPass& pass, const Shapes& shapes) {
  const llvm::DenseSet<const llvm::Value*> made(llvm::from_range, pass.vector_work);
  llvm::DenseSet<const llvm::Value*> live;
  for (const Instruction* instruction : pass.vector_work) {
    for (const llvm::Value* operand : instruction->operands()) {
      const bool lasts = pass.carries(*instruction) == made.contains(operand);
      if (pass.header != nullptr && lasts && shapes(operand).varying()) live.insert(operand);
    }
  }
  unsigned most = live.size();
  for (const Instruction* instruction : llvm::reverse(pass.vector_work)) {
    if (pass.carries(*instruction)) break;
    live.erase(instruction);
    for (const llvm::Value* operand : instruction->operands()) {
      if (made.contains(operand)) live.insert(operand);
    }
    most = std::max(most, live.size());
  }
  return most;
}

}  // namespace

Estimate estimate(const Plan& plan, unsigned lanes, bool ragged) {
  Tally tally(plan, lanes);
  visit_steps(plan, ragged, [&](const Step& step, Weight weight) { tally.add(step, weight); });
  if (ragged) tally.add_first_mask();
  return tally.result();
}

unsigned usual_bits(const Plan& plan) {
  double lead_of_doubles = 0;
  visit_steps(plan, false, [&](const Step& step, Weight weight) {
    for (const Instruction& instruction : *step.block) {
      if (step.body != nullptr || !is_vector_work(instruction, plan)) continue;
      if (instruction.getType()->isDoubleTy()) lead_of_doubles += weight.pack;
      if (instruction.getType()->getScalarSizeInBits() == 32) lead_of_doubles -= weight.pack;
    }
  });
  return lead_of_doubles > 0 ? 64 : 32;
}

unsigned best_width(const Plan& plan) {
  constexpr unsigned kMostLanes = 32;
  // A core looks this many cycles of work ahead, and so overlaps short passes by itself.
  constexpr double kLookahead = 12;
  constexpr double kMostWork = 100;
  const HotPass pass = find_hot_pass(plan);
  double work = 0;
  bool is_serial = false;
  for (const Instruction* instruction : pass.vector_work) {
    work += scalar_cost(*instruction, plan.level) / kPerCycle;
    is_serial = is_serial || goes_lane_by_lane(*instruction, plan);
  }
  const double waiting = std::max(work > kLookahead ? longest_chain(pass, false) : 0,
                                  longest_chain(pass, true) / 1.25);
  // Some spills cost less than the waiting, but in a loop they lengthen the chain. A loop also
  // keeps a mask and a result.
  const bool loops = pass.header != nullptr;
  const unsigned registers = (plan.level == 4 ? 2 : 1) * (loops ? 20 : 48);
  const unsigned live = most_live_vectors(pass, plan.shapes) + (loops ? 2 : 0);
  unsigned copies = 1;
  while (!is_serial && work < kMostWork && copies < 4 && waiting > copies * work &&
         2 * copies * live <= registers) {
    copies *= 2;
  }
  const unsigned base = plan.register_bits() / usual_bits(plan);
  return std::clamp(base * copies, 4U, kMostLanes);
}

}  // namespace kiln::compiler::lanes
