#include "compiler/cpu/lanes/cost.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <array>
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
      work.emplace_back(step->body,
                        Weight{weight.item * kTrips, weight.pack * kTrips * (splits ? kStraggling : 1),
                               weight.masked || splits});
    }
    for (const Step* child : step->children) {
      const bool partial = plan.shapes.is_partial(*child);
      const double share = child->always ? 1 : (child->rare ? kRare : 0.5);
      work.emplace_back(child, Weight{weight.item * share,
                                      weight.pack * (partial && !child->rare ? 1 : share),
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
      {acos, asin, atan, atan2, cos, cosh, exp, exp10, exp2, frexp, ldexp, llround, log, log10, log2,
       lround, pow, sin, sinh, tan, tanh, memcpy, memmove, memset});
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

class Tally {
 public:
  Tally(const Plan& plan, unsigned lanes) : plan_(plan), lanes_(lanes) {}

  void add(const Step& step, Weight weight) {
    if (step.body != nullptr) return;
    weight_ = weight;
    for (const Instruction& instruction : *step.block) add(instruction);
    if (!plan_.shapes.splits(step)) return;
    const bool ends_pass = llvm::is_contained(step.next, nullptr);
    const bool guards_rare = llvm::any_of(step.children, [](const Step* s) { return s->rare; });
    if (!ends_pass && !guards_rare) item_ += weight.item * kMisprediction;
    charge(masks, 3 * registers(32));
  }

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
    } else if (!has_vector_form(instruction, plan_.shapes)) {
      charge(serial, busy_lanes() * (alone + kLaneLoop + (2 * kMoveOfALane)));
    } else if (is_done_by_lane(instruction, plan_.level)) {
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
    if (group.is_dense()) {
      const auto stride = static_cast<double>(std::abs(group.shape.stride / group.number_bytes));
      const double shuffles = stride > 1 ? stride * count / 2 : 0;
      const bool is_slow = weight_.masked && group.number_bytes < 4 && plan_.level < 4;
      const double masking = is_slow ? 2 * lanes_ : (weight_.masked ? 2 : 0);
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

// The loop in which most time is spent, or null.
const Step* hottest_loop(const Plan& plan) {
  llvm::MapVector<const Step*, double> times;
  visit_steps(plan, false, [&](const Step& step, Weight weight) {
    if (step.body == nullptr) times[step.loop] += weight.pack * static_cast<double>(step.block->size());
  });
  return llvm::max_element(times, llvm::less_second())->first;
}

// For one register's worth of lanes, in one pass of a loop or of the item.
struct Pressure {
  double work = 0;     // Cycles, if nothing waited.
  double chain = 0;    // Cycles along the longest chain of results.
  double carried = 0;  // The same, for chains that the next pass must wait for.
  unsigned kept = 0;   // Vectors that live throughout.
  bool scatters = false;
};

double latency(const Instruction& instruction) {
  if (llvm::isa<llvm::PHINode, llvm::FreezeInst, llvm::BitCastInst>(instruction)) return 0;
  if (divides(instruction)) return 12;
  const bool is_slow = instruction.getType()->isFloatingPointTy() ||
                       instruction.getOpcode() == Instruction::Mul;
  return is_slow && !llvm::isa<llvm::SelectInst>(instruction) ? 4 : 1;
}

Pressure pressure_in(const Plan& plan, const Step* loop) {
  Pressure pressure;
  llvm::DenseMap<const llvm::Value*, double> ready;
  llvm::DenseMap<const llvm::Value*, double> since_phi;
  llvm::DenseSet<const llvm::Value*> kept;
  for (const llvm::BasicBlock* block : plan.flow.blocks()) {
    const Step& step = plan.flow.step_of(block);
    if (step.loop != loop || step.rare) continue;
    for (const Instruction& instruction : *block) {
      if (!is_vector_work(instruction, plan)) continue;
      if (loop != nullptr && block == loop->block && llvm::isa<llvm::PHINode>(instruction)) {
        since_phi[&instruction] = ready[&instruction] = 0;
        kept.insert(&instruction);
        continue;
      }
      const Neighbours* group = plan.groups.of(instruction);
      pressure.scatters |= group != nullptr ? !group->is_dense()
                                            : !llvm::isa<llvm::PHINode>(instruction) &&
                                                  !has_vector_form(instruction, plan.shapes);
      pressure.work += scalar_cost(instruction, plan.level) / kPerCycle;
      double start = 0;
      for (const llvm::Value* operand : instruction.operands()) {
        if (plan.shapes(operand).varying() && !ready.contains(operand)) kept.insert(operand);
        start = std::max(start, ready.lookup(operand));
        if (!since_phi.contains(operand)) continue;
        const double end = since_phi.lookup(operand) + latency(instruction);
        since_phi[&instruction] = std::max(since_phi.lookup(&instruction), end);
        pressure.carried = std::max(pressure.carried, end);
      }
      ready[&instruction] = start + latency(instruction);
      pressure.chain = std::max(pressure.chain, start + latency(instruction));
    }
  }
  pressure.kept = kept.size();
  return pressure;
}

}  // namespace

Estimate estimate(const Plan& plan, unsigned lanes, bool ragged) {
  Tally tally(plan, lanes);
  visit_steps(plan, ragged, [&](const Step& step, Weight weight) { tally.add(step, weight); });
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
  const unsigned base = plan.register_bits() / usual_bits(plan);
  const unsigned registers = plan.level == 4 ? 32 : 16;
  const Pressure pressure = pressure_in(plan, hottest_loop(plan));
  unsigned copies = 1;
  if (!pressure.scatters && pressure.work < kMostWork) {
    if (pressure.work > kLookahead && pressure.chain > 2 * pressure.work) copies = 2;
    while (copies < 4 && pressure.carried > 1.25 * copies * pressure.work) copies *= 2;
    while (copies > 1 && copies * pressure.kept > registers) copies /= 2;
  }
  return std::clamp(base * copies, 4U, kMostLanes);
}

}  // namespace kiln::compiler::lanes
