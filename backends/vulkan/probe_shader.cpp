#include "backends/vulkan/probe_shader.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <cstddef>
#include <cstring>
#include <spirv/unified1/spirv.hpp11>
#include <string_view>

namespace kiln::vulkan {
namespace {

using spv::Op;
using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr Word kSpirv15 = 0x00010500;
constexpr auto kMemory = spv::StorageClass::PhysicalStorageBuffer;
constexpr auto kAligned = spv::MemoryAccessMask::Aligned;

void append(Words& words, std::string_view text) {
  const std::size_t start = words.size();
  words.resize(start + (text.size() / sizeof(Word)) + 1);
  std::memcpy(&words[start], text.data(), text.size());
}

template <class Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
void append(Words& words, Number number) {
  words.push_back(static_cast<Word>(number));
}

void emit(Words& section, Op op, const auto&... operands) {
  const std::size_t start = section.size();
  append(section, op);
  (append(section, operands), ...);
  section[start] |= static_cast<Word>(section.size() - start) << spv::WordCountShift;
}

class ProbeBuilder {
 public:
  Words build(bool float64) {
    const Word main = next_id();
    emit(head_, Op::OpCapability, spv::Capability::Shader);
    emit(head_, Op::OpCapability, spv::Capability::Int64);
    emit(head_, Op::OpCapability, spv::Capability::PhysicalStorageBufferAddresses);
    if (float64) emit(head_, Op::OpCapability, spv::Capability::Float64);
    emit(head_, Op::OpExtInstImport, library_, "GLSL.std.450");
    emit(head_, Op::OpMemoryModel, spv::AddressingModel::PhysicalStorageBuffer64,
         spv::MemoryModel::GLSL450);
    emit(head_, Op::OpEntryPoint, spv::ExecutionModel::GLCompute, main, kProbeEntryPoint,
         invocation_, parameter_);
    emit(head_, Op::OpExecutionMode, main, spv::ExecutionMode::LocalSize, kProbeBlockThreads, 1, 1);

    const Word nothing = type(Op::OpTypeVoid);
    emit(code_, Op::OpFunction, nothing, main, spv::FunctionControlMask::MaskNone,
         type(Op::OpTypeFunction, nothing));
    emit(code_, Op::OpLabel, entry_block_);
    find_sample();
    compute(sizeof(float), offsetof(ProbeSample, single));
    if (float64) compute(sizeof(double), offsetof(ProbeSample, wide));
    loop();
    emit(code_, Op::OpReturn);
    emit(code_, Op::OpFunctionEnd);

    Words module{spv::MagicNumber, kSpirv15, 0, next_id(), 0};
    for (const Words* section : {&head_, &decorations_, &globals_, &code_}) {
      module.insert(module.end(), section->begin(), section->end());
    }
    return module;
  }

 private:
  Word next_id() { return ++last_id_; }

  Word type(Op op, const auto&... operands) {
    const Word id = next_id();
    emit(globals_, op, id, operands...);
    return id;
  }

  Word constant(Word of, const auto&... words) {
    const Word id = next_id();
    emit(globals_, Op::OpConstant, of, id, words...);
    return id;
  }

  Word value(Op op, Word of, const auto&... operands) {
    const Word id = next_id();
    emit(code_, op, of, id, operands...);
    return id;
  }

  // The first member of a variable.
  Word read_global(Word variable, spv::StorageClass storage, Word whole, Word member) {
    emit(globals_, Op::OpVariable, type(Op::OpTypePointer, storage, whole), variable, storage);
    return value(Op::OpCompositeExtract, member, value(Op::OpLoad, whole, variable), 0);
  }

  Word field(Word pointer_type, std::size_t offset) {
    return value(Op::OpConvertUToPtr, pointer_type,
                 value(Op::OpIAdd, u64_, sample_, constant(u64_, offset, 0)));
  }

  void find_sample() {
    const Word block = type(Op::OpTypeStruct, u64_);
    emit(decorations_, Op::OpDecorate, block, spv::Decoration::Block);
    emit(decorations_, Op::OpMemberDecorate, block, 0, spv::Decoration::Offset, 0);
    emit(decorations_, Op::OpDecorate, invocation_, spv::Decoration::BuiltIn,
         spv::BuiltIn::GlobalInvocationId);
    const Word first = read_global(parameter_, spv::StorageClass::PushConstant, block, u64_);
    const Word index =
        read_global(invocation_, spv::StorageClass::Input, type(Op::OpTypeVector, u32_, 3), u32_);
    const Word offset = value(Op::OpIMul, u32_, index, constant(u32_, sizeof(ProbeSample)));
    sample_ = value(Op::OpIAdd, u64_, first, value(Op::OpUConvert, u64_, offset));
  }

  void compute(std::size_t bytes, std::size_t offset) {
    const Word number = type(Op::OpTypeFloat, bytes * 8);
    const Word pointer = type(Op::OpTypePointer, kMemory, number);
    Words places;
    Words in;
    for (std::size_t operand = 0; operand < 3; ++operand) {
      places.push_back(field(pointer, offset + (operand * bytes)));
      in.push_back(value(Op::OpLoad, number, places.back(), kAligned, bytes));
    }
    const Words out{value(Op::OpExtInst, number, library_, GLSLstd450Fma, in[0], in[1], in[2]),
                    value(Op::OpFDiv, number, in[0], in[1]),
                    value(Op::OpExtInst, number, library_, GLSLstd450Sqrt, in[0])};
    for (std::size_t result = 0; result < out.size(); ++result) {
      emit(decorations_, Op::OpDecorate, out[result], spv::Decoration::NoContraction);
      emit(code_, Op::OpStore, places[result], out[result], kAligned, bytes);
    }
  }

  // It stores at every step, so what the host finds does not depend on how the loop was left.
  void loop() {
    const Word pointer = type(Op::OpTypePointer, kMemory, u32_);
    const Word place = field(pointer, offsetof(ProbeSample, state));
    const Word steps =
        value(Op::OpLoad, u32_, field(pointer, offsetof(ProbeSample, steps)), kAligned, 4);
    const Word seed = value(Op::OpLoad, u32_, place, kAligned, 4);
    const Word one = constant(u32_, 1);
    const Word header = next_id();
    const Word body = next_id();
    const Word end = next_id();
    const Word next_left = next_id();
    const Word next_state = next_id();
    emit(code_, Op::OpBranch, header);

    emit(code_, Op::OpLabel, header);
    const Word left = value(Op::OpPhi, u32_, steps, entry_block_, next_left, body);
    const Word state = value(Op::OpPhi, u32_, seed, entry_block_, next_state, body);
    const Word goes_on = value(Op::OpINotEqual, type(Op::OpTypeBool), left, constant(u32_, 0));
    emit(code_, Op::OpLoopMerge, end, body, spv::LoopControlMask::MaskNone);
    emit(code_, Op::OpBranchConditional, goes_on, body, end);

    emit(code_, Op::OpLabel, body);
    const Word product = value(Op::OpIMul, u32_, state, constant(u32_, kProbeMultiplier));
    emit(code_, Op::OpIAdd, u32_, next_state, product, one);
    emit(code_, Op::OpISub, u32_, next_left, left, one);
    emit(code_, Op::OpStore, place, next_state, kAligned, 4);
    emit(code_, Op::OpBranch, header);
    emit(code_, Op::OpLabel, end);
  }

  Words head_;
  Words decorations_;
  Words globals_;
  Words code_;
  Word last_id_ = 0;
  Word library_ = next_id();
  Word invocation_ = next_id();
  Word parameter_ = next_id();
  Word entry_block_ = next_id();
  Word u32_ = type(Op::OpTypeInt, 32, 0);
  Word u64_ = type(Op::OpTypeInt, 64, 0);
  Word sample_ = 0;
};

}  // namespace

VulkanShader make_probe_shader(bool float64) {
  return {.spirv = ProbeBuilder().build(float64), .pushed = {0, 1}};
}

}  // namespace kiln::vulkan
