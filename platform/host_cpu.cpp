#include "platform/host_cpu.hpp"

#include <array>

#include "platform/hash.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kiln::platform {
namespace {

#ifdef __x86_64__

struct Registers {
  unsigned a = 0, b = 0, c = 0, d = 0;
};

Registers cpuid(unsigned leaf, unsigned subleaf = 0) {
  Registers r;
  __get_cpuid_count(leaf, subleaf, &r.a, &r.b, &r.c, &r.d);
  return r;
}

// The register files that the operating system saves, without which their instructions fault.
unsigned saved_registers(const Registers& basic) {
  if ((basic.c & bit_OSXSAVE) == 0) return 0;
  unsigned low = 0;
  unsigned high = 0;
  __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

std::string brand() {
  const std::array parts{cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004), Registers{}};
  std::string name(reinterpret_cast<const char*>(parts.data()));
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name.empty() ? "x86-64 processor" : name;
}

// Intel and AMD describe caches alike, from the first level up, but each in a leaf of its own.
void read_caches(HostCpu& cpu) {
  constexpr unsigned kMostCaches = 8;
  const auto field = [](unsigned bits, unsigned first, unsigned count) {
    return (bits >> first) & ((1U << count) - 1);
  };
  const unsigned leaf = field(cpuid(4).a, 0, 5) != 0 ? 4 : 0x8000001d;
  for (unsigned number = 0; number < kMostCaches; ++number) {
    const Registers cache = cpuid(leaf, number);
    if (field(cache.a, 0, 5) == 0) break;
    const unsigned level = field(cache.a, 5, 3);
    if (level < 2) continue;
    const std::uint64_t ways = field(cache.b, 22, 10) + 1;
    const std::uint64_t partitions = field(cache.b, 12, 10) + 1;
    const std::uint64_t line_bytes = field(cache.b, 0, 12) + 1;
    cpu.last_cache_bytes = ways * partitions * line_bytes * (std::uint64_t{cache.c} + 1);
    cpu.last_cache_threads = static_cast<int>(field(cache.a, 14, 12)) + 1;
    if (level == 2) cpu.core_cache_bytes = cpu.last_cache_bytes;
  }
}

HostCpu detect() {
  const Registers basic = cpuid(1);
  const Registers more = cpuid(7);
  const Registers extended = cpuid(0x80000001);
  const unsigned saved = saved_registers(basic);
  const auto all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };

  const bool v2 =
      all(basic.c, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) &&
      all(extended.c, bit_LAHF_LM);
  const bool v3 = v2 && all(basic.c, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) &&
                  all(more.b, bit_AVX2 | bit_BMI | bit_BMI2) && all(extended.c, bit_LZCNT) &&
                  all(saved, 0x6);
  const bool v4 =
      v3 && all(saved, 0xe6) &&
      all(more.b, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL);

  // basic.b is left out: it holds the number of the core that happens to run this.
  const std::array identity{cpuid(0).b, basic.a,       basic.c,    basic.d,    more.b, more.c,
                            more.d,     cpuid(7, 1).a, extended.c, extended.d, saved};
  HostCpu cpu{brand(), 1 + int{v2} + int{v3} + int{v4},
              digest(std::as_bytes(std::span(identity))).substr(0, 16)};
  read_caches(cpu);
  return cpu;
}

#elif defined(__wasm32__)

HostCpu detect() { return {"WebAssembly", 0, ""}; }

#else

HostCpu detect() { return {"unknown processor", 0, ""}; }

#endif

}  // namespace

std::vector<std::string> HostCpu::targets() const {
#ifdef __wasm32__
  return {std::string(kWasmTarget)};
#else
  std::vector<std::string> names;
  for (int each = level; each > 0; --each) {
    names.push_back(each > 1 ? "x86-64-v" + std::to_string(each) : "x86-64");
  }
  return names;
#endif
}

const HostCpu& host_cpu() {
  static const HostCpu cpu = detect();
  return cpu;
}

}  // namespace kiln::platform
