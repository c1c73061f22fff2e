// The executor of amdgcn IR, on small kernels that each do one thing right or wrong.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "tests/standins/common/status.hpp"
#include "tests/standins/hip/dispatch.hpp"
#include "tests/standins/hip/float_instructions.hpp"

namespace standin::hip {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr std::uint32_t kThreads = 128;

class HipExecutor : public testing::Test {
 protected:
  /// Runs one block. `body` sees its thread's number in %i, the address of that element of the
  /// result in %mine, and the first element's in %out.
  std::vector<int> run(const std::string& body) {
    const std::string ir = R"(
      target triple = "amdgcn-amd-amdhsa"
      target datalayout = "e-p3:32:32-p5:32:32-i64:64-A5-G1"
      @tile = addrspace(3) global [128 x i32] poison
      @table = addrspace(4) constant [2 x i32] [i32 7, i32 9]
      declare void @elsewhere()
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %local = alloca i32, addrspace(5)
        %i = call i32 @llvm.amdgcn.workitem.id.x()
        %mine = getelementptr i32, ptr addrspace(1) %out, i32 %i
      )" + body + "\nret void }";
    std::vector<int> result(kThreads);
    const std::uint64_t bytes = kThreads * sizeof(int);
    const std::uint64_t buffer = memory.allocate(0, bytes);
    std::memset(memory.translate(buffer, bytes), 0, bytes);
    const std::uint64_t address = other_address != 0 ? other_address : buffer;
    Launch launch{{1, 1, 1}, {kThreads, 1, 1}, std::vector<std::byte>(sizeof address)};
    std::memcpy(launch.arguments.data(), &address, sizeof address);
    dispatch(info, HostKernel(ir, info), launch, memory, Order(seed));
    std::memcpy(result.data(), memory.translate(buffer, bytes), bytes);
    return result;
  }

  /// The %value of each thread.
  std::vector<int> values(const std::string& body) {
    return run(body + "\nstore i32 %value, ptr addrspace(1) %mine");
  }

  std::string violation_of(const std::string& body) {
    try {
      run(body);
    } catch (const Failure& failure) {
      return failure.violation;
    }
    return "none";
  }

  Memory memory;
  KernelInfo info{.name = "k", .arguments = {{0, 8}}, .segment_bytes = 8, .wave_width = 64};
  std::uint64_t seed = 1;
  std::uint64_t other_address = 0;
};

TEST_F(HipExecutor, WavesHaveTheChipsWidth) {
  for (const int width : {32, 64}) {
    info.wave_width = width;
    const std::vector<int> neighbours = values(R"(
      %next = add i32 %i, 1
      %address = shl i32 %next, 2
      %value = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %i))");
    const std::vector<int> lanes = values(R"(
      %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
      %value = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low))");
    const std::vector<int> firsts = values("%value = call i32 @llvm.amdgcn.readfirstlane(i32 %i)");
    for (int i = 0; i < std::ssize(lanes); ++i) {
      EXPECT_EQ(lanes[i], i % width);
      EXPECT_EQ(firsts[i], i / width * width);
      EXPECT_EQ(neighbours[i], firsts[i] + (i + 1) % width);
    }
    EXPECT_THAT(values(R"(
      %odd = trunc i32 %i to i1
      %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
      %count = call i64 @llvm.ctpop.i64(i64 %votes)
      %value = trunc i64 %count to i32)"),
                Each(width / 2));
  }
}

TEST_F(HipExecutor, AMissingBarrierLeavesPoisonInLds) {
  const auto mirror = [&](const std::string& between) {
    return values(R"(
      %to = getelementptr i32, ptr addrspace(3) @tile, i32 %i
      store i32 %i, ptr addrspace(3) %to
      )" + between +
                  R"(
      %j = sub i32 127, %i
      %from = getelementptr i32, ptr addrspace(3) @tile, i32 %j
      %value = load i32, ptr addrspace(3) %from)");
  };
  std::vector<int> reversed(kThreads);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  EXPECT_EQ(mirror("call void @llvm.amdgcn.s.barrier()"), reversed);
  EXPECT_THAT(mirror(""), testing::Contains(0x01010101 * kPoison));
}

TEST_F(HipExecutor, AnOperationThatSomeThreadsMissIsAnError) {
  const auto split = [&](const std::string& first_ten, const std::string& others) {
    return violation_of("%few = icmp ult i32 %i, 10\nbr i1 %few, label %a, label %b\na:\n" +
                        first_ten + "\nret void\nb:\n" + others);
  };
  const std::string barrier = "call void @llvm.amdgcn.s.barrier()";
  EXPECT_THAT(split(barrier, ""), HasSubstr("only 10 of 128 threads reach a barrier"));
  EXPECT_THAT(split(barrier, barrier), HasSubstr("a different barrier"));
  EXPECT_THAT(split("call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 %i)", ""),
              HasSubstr("only 10 of 64 lanes reach a wave operation"));
}

TEST_F(HipExecutor, TheSeedFixesTheOrderOfThreads) {
  const std::string tickets = "%value = atomicrmw add ptr addrspace(3) @tile, i32 1 monotonic";
  const std::vector<int> first = values(tickets);
  EXPECT_FALSE(std::ranges::is_sorted(first));
  EXPECT_EQ(values(tickets), first);
  seed = 2;
  const std::vector<int> second = values(tickets);
  EXPECT_NE(second, first);
  EXPECT_THAT(second, testing::UnorderedElementsAreArray(first));
}

TEST_F(HipExecutor, AnUpdateThatIsNotAtomicLosesCounts) {
  EXPECT_EQ(run("atomicrmw add ptr addrspace(1) %out, i32 1 monotonic")[0], kThreads);
  EXPECT_LT(run(R"(
    %old = load i32, ptr addrspace(1) %out
    %new = add i32 %old, 1
    store i32 %new, ptr addrspace(1) %out)")[0],
            kThreads);
}

TEST_F(HipExecutor, AFlatPointerReachesEverySpace) {
  for (const std::string pointer :
       {"addrspace(1) %mine", "addrspace(3) @tile", "addrspace(5) %local"}) {
    const std::string flat = "%flat = addrspacecast ptr " + pointer + " to ptr\n";
    EXPECT_THAT(values(flat + "store i32 5, ptr %flat\n%value = load i32, ptr " + pointer),
                Each(5));
    EXPECT_THAT(values(flat + "%is = call i1 @llvm.amdgcn.is.private(ptr %flat)\n"
                              "%value = zext i1 %is to i32"),
                Each(pointer.ends_with("local") ? 1 : 0));
  }
  EXPECT_THAT(values("%flat = addrspacecast ptr addrspace(4) @table to ptr\n"
                     "%value = load i32, ptr %flat"),
              Each(7));
}

TEST_F(HipExecutor, AnAccessMustStayInItsAddressSpace) {
  const auto store = [&](const std::string& pointer, const std::string& space) {
    return violation_of("%flat = addrspacecast ptr " + pointer + " to ptr\n" +
                        "%cast = addrspacecast ptr %flat to ptr " + space + "\n" +
                        "store i32 1, ptr " + space + " %cast");
  };
  EXPECT_THAT(store("addrspace(5) %local", "addrspace(1)"), HasSubstr("a global write fails"));
  EXPECT_THAT(store("addrspace(3) @tile", "addrspace(1)"), HasSubstr("a global write fails"));
  EXPECT_THAT(store("addrspace(1) %out", "addrspace(3)"), HasSubstr("outside the block's LDS"));
  EXPECT_THAT(store("addrspace(1) %out", "addrspace(5)"),
              HasSubstr("outside the thread's scratch"));
  EXPECT_THAT(store("addrspace(4) @table", "addrspace(1)"), HasSubstr("writes to constant memory"));
}

TEST_F(HipExecutor, AnAccessMustStayInItsAllocationAndBeAligned) {
  EXPECT_THAT(violation_of("load i64, ptr addrspace(1) %mine, align 4"),
              HasSubstr("thread (127, 0, 0) of block (0, 0, 0): a global read fails"));
  EXPECT_THAT(violation_of("call void @llvm.memset(ptr addrspace(1) %out, i8 0, i64 513, i1 0)"),
              HasSubstr("a global write fails"));
  EXPECT_THAT(violation_of("load i32, ptr addrspace(1) %mine, align 8"),
              HasSubstr("alignment of 8"));
  EXPECT_THAT(violation_of("%at = getelementptr i32, ptr addrspace(4) @table, i32 %i\n"
                           "load i32, ptr addrspace(4) %at"),
              HasSubstr("a global read fails"));
}

TEST_F(HipExecutor, ANativeFloatAtomicMustNotReachHostMemory) {
  const std::string add = "atomicrmw fadd ptr addrspace(1) %out, float 1.0 monotonic";
  const std::string native = add + ", !amdgpu.no.fine.grained.memory !{}";
  EXPECT_EQ(violation_of(native), "none");
  other_address = reinterpret_cast<std::uint64_t>(memory.allocate_pinned(4, true));
  EXPECT_EQ(violation_of(add), "none");
  EXPECT_THAT(violation_of(native), HasSubstr("reaches host memory"));
}

TEST_F(HipExecutor, WhatItDoesNotKnowIsRefused) {
  EXPECT_THAT(violation_of("call i32 @llvm.amdgcn.ds.swizzle(i32 %i, i32 0)"),
              HasSubstr("an unknown intrinsic"));
  EXPECT_THAT(violation_of("call float @llvm.sin.f32(float 1.0)"), HasSubstr("llvm.sin"));
  EXPECT_THAT(violation_of("call void @elsewhere()"), HasSubstr("an undefined function"));
  EXPECT_THAT(violation_of(R"(call void asm "s_nop 0", ""())"), HasSubstr("inline assembly"));
  EXPECT_THAT(violation_of("alloca i32, i32 %i, addrspace(5)"), HasSubstr("a dynamic alloca"));
  EXPECT_THAT(violation_of("alloca i32"), HasSubstr("the IR is invalid as given"));
}

TEST_F(HipExecutor, ATrapIsAFault) {
  EXPECT_THAT(violation_of("call void @llvm.trap()"), HasSubstr("it traps"));
  EXPECT_THAT(violation_of("unreachable\nafter:"), HasSubstr("unreachable code"));
}

TEST_F(HipExecutor, TheMetadataMustPlaceArgumentsAsTheKernelDoes) {
  info.arguments = {{0, 4}};
  EXPECT_THAT(violation_of(""), HasSubstr("has 8 bytes at 0, and 4 at 0 in the metadata"));
  info.arguments = {{8, 8}};
  EXPECT_THAT(violation_of(""), HasSubstr("has 8 bytes at 0, and 8 at 8 in the metadata"));
}

TEST(HipFloatInstructions, TrigPreopGivesPiecesOfTwoOverPi) {
  const long double two_pieces =
      static_cast<long double>(isa::trig_preop(1, 0)) + isa::trig_preop(1, 1);
  EXPECT_LT(std::abs(two_pieces - 2 * std::numbers::inv_pi_v<long double>), 0x1p-63L);
  // For a large angle, it skips the bits that would only add whole turns.
  EXPECT_EQ(isa::trig_preop(0x1p107, 0), isa::trig_preop(1, 1));
}

}  // namespace
}  // namespace standin::hip
