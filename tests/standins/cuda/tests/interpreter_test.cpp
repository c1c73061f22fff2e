// The interpreter against values worked out from the PTX manual, and faults that it must catch.
#include <algorithm>
#include <utility>

#include "tests/standins/cuda/tests/support.hpp"

namespace standin::test {
namespace {

class Interpreter : public WithContext {
 protected:
  /// What each thread leaves in %a.
  Words run32(const std::string& body, unsigned threads = 1) {
    return run(body + "cvt.u64.u32 %d, %a;", threads);
  }
};

using Case = std::pair<const char*, std::uint64_t>;

TEST_F(Interpreter, InstructionsOf32Bits) {
  for (const auto& [body, expected] : std::initializer_list<Case>{
           {"mul.hi.s32 %a, -2, 3;", 0xffff'ffff},
           {"mul.hi.u32 %a, -2, 3;", 2},
           {"div.s32 %a, -7, 2;", 0xffff'fffd},
           {"rem.s32 %a, -7, 2;", 0xffff'ffff},
           {"add.cc.u32 %b, -1, 1; addc.u32 %a, 5, 0;", 6},
           {"sub.cc.u32 %b, 0, 1; subc.u32 %a, 5, 0;", 4},
           {"shl.b32 %a, 1, 32;", 0},
           {"shr.s32 %a, -8, 40;", 0xffff'ffff},
           {"shf.l.wrap.b32 %a, 0x80000000, 1, 33;", 3},
           {"bfe.s32 %a, 0xf0, 4, 4;", 0xffff'ffff},
           {"bfi.b32 %a, 0xab, 0xffff, 4, 4;", 0xffbf},
           {"prmt.b32 %a, 0x33221100, 0x77665584, 0xc431;", 0xff84'3311},
           {"mov.b16 %h, 0x80; cvt.s32.s8 %a, %h;", 0xffff'ff80},
           {"cvt.rzi.s32.f32 %a, 0f7F800000;", 0x7fff'ffff},
           {"cvt.rni.s32.f32 %a, 0f40200000;", 2},
           {"cvt.rz.f32.s32 %a, 0x7fffffff;", 0x4eff'ffff},
           {"add.rp.f32 %a, 0f3F800000, 0f00000001;", 0x3f80'0001},
           {"add.ftz.f32 %a, 0f00000001, 0f00000001;", 0},
           {"mul.f32 %a, 0f00000000, 0f7F800000;", 0x7fff'ffff},
           {"min.f32 %a, 0f00000000, 0f80000000;", 0x8000'0000},
           {"max.f32 %a, 0f7FC00000, 0f3F800000;", 0x3f80'0000},
           {"copysign.f32 %a, 0fBF800000, 0f40000000;", 0xc000'0000},
           {"setp.ltu.f32 %p, 0f7FC00000, 0f00000000; selp.b32 %a, 1, 2, %p;", 1},
           {"setp.ne.f32 %p, 0f7FC00000, 0f00000000; selp.b32 %a, 1, 2, %p;", 2},
           {"setp.lt.u32 %p, -1, 0; mov.b32 %a, 1; @!%p mov.b32 %a, 2;", 2},
       }) {
    EXPECT_EQ(run32(body), Words{expected}) << body;
  }
}

TEST_F(Interpreter, InstructionsOf64Bits) {
  for (const auto& [body, expected] : std::initializer_list<Case>{
           {"mul.wide.s32 %d, -2, 3;", ~std::uint64_t{5}},
           {"mul.hi.u64 %d, -1, 16;", 15},
           {"mov.b32 %a, -1; mov.b32 %b, 2; mov.b64 %d, {%a, %b};", 0x2'ffff'ffff},
           {"rcp.approx.ftz.f64 %d, 0d4008000000000000;", 0x3fd5'5555'0000'0000},
           {"st.b8 [%out], 0x80; ld.s8 %d, [%out];", ~std::uint64_t{0x7f}},
       }) {
    EXPECT_EQ(run(body), Words{expected}) << body;
  }
}

TEST_F(Interpreter, RegistersAndOnChipMemoryStartPoisoned) {
  for (const char* body :
       {"", ".shared .b32 s; ld.shared.b32 %a, [s];", ".local .b32 s; ld.local.b32 %a, [s];"}) {
    EXPECT_EQ(run32(body), Words{0x7b7b'7b7b}) << body;
  }
}

TEST_F(Interpreter, ShufflesAndVotesStayWithinAWarp) {
  const Words down = run32("shfl.sync.down.b32 %a, %t, 3, 31, -1;", 64);
  const Words up = run32("shfl.sync.up.b32 %a, %t, 3, 0, -1;", 64);
  const Words across = run32("shfl.sync.bfly.b32 %a, %t, 5, 31, -1;", 64);
  const Words eighths = run32("shfl.sync.idx.b32 %a, %t, 2, 0x181f, -1;", 64);
  const Words ballot = run32("setp.lt.u32 %p, %t, 35; vote.sync.ballot.b32 %a, %p, -1;", 64);
  for (unsigned t = 0; t < 64; ++t) {
    EXPECT_EQ(down[t], t % 32 < 29 ? t + 3 : t);
    EXPECT_EQ(up[t], t % 32 >= 3 ? t - 3 : t);
    EXPECT_EQ(across[t], t ^ 5);
    EXPECT_EQ(eighths[t], t / 8 * 8 + 2);
    EXPECT_EQ(ballot[t], t < 32 ? 0xffff'ffff : 7);
  }
}

TEST_F(Interpreter, AMissingBarrierOrAtomicGivesWrongResults) {
  const std::string clear = ".shared .b32 s; st.shared.b32 [s], 0;";
  const std::string add = "atom.shared.add.u32 %a, [s], 1;";
  const std::string race = "ld.shared.b32 %a, [s]; add.u32 %a, %a, 1; st.shared.b32 [s], %a;";
  const std::string barrier = "bar.sync 0;";
  const std::string fetch = "ld.shared.b32 %a, [s];";
  const Words right(128, 128);
  EXPECT_EQ(run32(clear + barrier + add + barrier + fetch, 128), right);
  EXPECT_NE(run32(clear + barrier + add + fetch, 128), right);
  EXPECT_NE(run32(clear + barrier + race + barrier + fetch, 128), right);
}

TEST_F(Interpreter, ThreadsRunInAnotherOrderAtEachLaunch) {
  const std::string ticket =
      ".shared .b32 s; st.shared.b32 [s], 0; bar.sync 0; atom.shared.add.u32 %a, [s], 1;";
  const Words first = run32(ticket, 64);
  EXPECT_FALSE(std::ranges::is_sorted(first));
  EXPECT_NE(run32(ticket, 64), first);
}

TEST_F(Interpreter, AMeetingThatSomeThreadsMissIsAFault) {
  const std::string some = "setp.ne.u32 %p, %t, 7; @%p ";
  EXPECT_THAT(fault_of(some + "bar.sync 0;", 64), HasSubstr("never reach"));
  EXPECT_THAT(fault_of(some + "shfl.sync.bfly.b32 %a, %t, 1, 31, -1;", 64),
              HasSubstr("never reach"));
  EXPECT_THAT(fault_of(some + "bar.sync 0; @!%p bar.sync 0;", 64), HasSubstr("another barrier"));
}

TEST_F(Interpreter, BadAddressesAreFaults) {
  for (const auto& [body, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"ld.global.b32 %a, [%out+1024];", "outside every allocation"},
           {"ld.global.v2.b32 {%a, %b}, [%out+4];", "misaligned"},
           {"ld.shared.b32 %a, [%out];", "outside that space"},
           {".shared .b32 s; ld.shared.b32 %a, [s+4];", "outside that space"},
           {".shared .b32 s; mov.b64 %e, s; ld.b32 %a, [%e];", "not device memory"},
           {".local .b32 s; cvta.local.u64 %e, s; ld.global.b32 %a, [%e];", "not device memory"},
           {".local .b32 s; cvta.local.u64 %e, s; atom.add.u32 %a, [%e], 1;", "on local memory"},
           {"st.param.b32 [out], 0;", "read-only"},
           {"trap;", "a trap"},
       }) {
    EXPECT_THAT(fault_of(body), HasSubstr(expected)) << body;
  }
}

TEST_F(Interpreter, WhatItDoesNotKnowIsRefusedAtLoad) {
  for (const auto& [body, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"ret; sad.u32 %a, %a, %b, %c;", "sad.u32: unknown instruction"},
           {"add.sat.s32 %a, %a, %b;", "unknown modifier .sat"},
           {"add.f16 %h, %h, %h;", "unknown type"},
           {"add.s32 %a, %a, %b, %c;", "too many operands"},
           {"add.s32 %a, %a, %d;", "%d has 64 bits"},
           {"mov.b32 %a, %clock;", "unknown operand"},
           {"add.f32x2 %d, %d, %d;", "needs sm_100"},
           {"bra nowhere;", "no label"},
           {"call missing;", "not defined"},
           {".tex .u64 t;", "unknown directive"},
       }) {
    EXPECT_EQ(load(ptx_with(body)), CUDA_ERROR_INVALID_PTX) << body;
    EXPECT_THAT(control.take_violations(), HasSubstr(expected)) << body;
  }
}

}  // namespace
}  // namespace standin::test
