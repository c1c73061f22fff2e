// A PTX module after decoding. Each kernel is one list of instructions, with its callees inlined.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace standin::ptx {

using Dimensions = std::array<std::uint32_t, 3>;

enum class Space : std::uint8_t { generic, global, param, local, shared, constant };

// Each space has addresses of its own, so that an address used in the wrong one is caught.
inline constexpr std::uint64_t kSpaceBytes = 1 << 24;
/// Added to an address in any space but the global one, it gives the generic address.
inline constexpr std::uint64_t kGenericWindow = 0x00e0'0000'0000'0000;
/// The global address of a module's own variables.
inline constexpr std::uint64_t kModuleGlobals = 0x00f0'0000'0000'0000;

constexpr std::uint64_t base_of(Space space) {
  return space == Space::global ? kModuleGlobals : static_cast<std::uint64_t>(space) * kSpaceBytes;
}

struct Type {
  char kind = 0;  ///< 'b', 'u', 's', 'f', or 'p' for a predicate.
  std::uint8_t bits = 0;

  bool operator==(const Type&) const = default;
  unsigned bytes() const { return bits / 8; }
};

/// A place in a thread's register file, which also holds the constants and the special registers.
using Slot = std::uint32_t;
enum FixedSlot : Slot {
  always_true,
  discarded,
  tid,
  ntid = tid + 3,
  ctaid = ntid + 3,
  nctaid = ctaid + 3,
  laneid = nctaid + 3,
  fixed_slot_count,
};

enum class Rounding : std::uint8_t { nearest, zero, down, up };

/// What an instruction's modifiers leave to run time.
struct Mode {
  Type type;
  Type from;  ///< Of a conversion.
  Space space = Space::generic;
  Rounding rounding = Rounding::nearest;
  bool flush = false;
  bool saturate = false;
  bool negated = false;     ///< The predicate that it reads.
  std::uint8_t choice = 0;  ///< Each instruction has its own use for it.
};

struct Thread;
struct Instruction;
/// Runs an instruction and gives the next, or null if the thread stops here for now.
using Handler = const Instruction* (*)(Thread&, const Instruction&);

struct Instruction {
  Handler run = nullptr;
  Slot guard = always_true;
  bool guard_value = true;
  std::uint8_t operand_count = 0;
  Mode mode;
  std::array<Slot, 9> operands{};  ///< In the order of the text, with vectors spread out.
  int line = 0;
  std::int64_t offset = 0;  ///< Of an address, or of a branch's target from the branch.
};

struct Parameter {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct Kernel {
  std::string name;
  std::vector<Instruction> code;
  std::vector<std::uint64_t> registers;  ///< As each thread starts: constants, and poison.
  std::vector<Parameter> parameters;
  std::uint64_t parameter_bytes = 0;
  std::uint64_t local_bytes = 0;
  std::uint64_t shared_bytes = 0;
  std::uint64_t max_threads = 1024;
  Dimensions required_block{};  ///< Zeros if any shape will do.
};

struct Module {
  int version = 0;     ///< 78 for PTX 7.8.
  std::string target;  ///< "sm_90a"
  int capability = 0;  ///< 90
  std::vector<std::byte> globals;
  std::vector<std::byte> constants;
  std::map<std::string, Kernel, std::less<>> kernels;
};

/// A violation, with invalid_image, if the text holds anything that the interpreter does not know.
Module parse(std::string_view text);

}  // namespace standin::ptx
