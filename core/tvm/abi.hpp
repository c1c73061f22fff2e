// How a library that TVM compiled is called, and calls back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor/dlpack.hpp"

namespace kiln::tvm {

enum class Abi : std::uint8_t {
  legacy,   ///< TVM 0.5 to 0.20.
  current,  ///< From TVM 0.22 on.
};

/// Generated code assumes this of each tensor, and does not check it.
constexpr std::size_t alignment_of(Abi abi) { return abi == Abi::legacy ? 128 : 64; }

/// The current numbers. marshal.hpp translates the legacy ones.
enum class Tag : std::int32_t {
  none = 0,
  integer = 1,
  boolean = 2,
  floating = 3,
  handle = 4,
  data_type = 5,
  device = 6,
  tensor = 7,
  string = 8,
  bytes = 9,
  small_string = 11,
  small_bytes = 12,
  string_object = 65,
  bytes_object = 66,
  tensor_object = 70,
};
inline constexpr std::int32_t kFirstObjectTag = 64;
inline constexpr int kLegacyNone = 4;

/// A value. In the legacy ABI, tags and words lie in two arrays.
struct Any {
  Tag tag = Tag::none;
  std::uint32_t small_size = 0;  ///< Of a string or bytes that lie in `word` itself.
  std::uint64_t word = 0;
};

struct ByteArray {
  const char* data;
  std::size_t size;
};

/// What precedes an object's contents.
struct ObjectHeader {
  std::uint64_t counts;  ///< Strong references in the low half, and weak ones in the high.
  std::int32_t tag;
  std::uint32_t padding;
  void (*deleter)(void* self, int flags);
};

// All of these return 0, or else have raised an error.
using CurrentEntry = int (*)(void* self, const Any* arguments, std::int32_t count, Any* result);
/// TVM 0.5 and 0.6 take only the first three, and never look at the rest.
using LegacyEntry = int (*)(std::uint64_t* words, int* tags, int count, std::uint64_t* result,
                            int* result_tag, void* resource);

struct ParallelEnvironment {
  void* group;
  std::int32_t count;
};
using ParallelTask = int (*)(int number, ParallelEnvironment* environment, void* data);

}  // namespace kiln::tvm
