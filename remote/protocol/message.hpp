// The frames of TVM's RPC protocol, as it has been since TVM 0.21. docs/rpc-protocol.md has more.
#pragma once

#include <kiln/value.hpp>
#include <string_view>
#include <variant>
#include <vector>

#include "core/tensor/dlpack.hpp"
#include "platform/bytes.hpp"

namespace kiln::remote {

inline constexpr std::string_view kProtocolVersion = "0.8.0";
inline constexpr std::int32_t kMostItems = 4096;

enum class Opcode : std::int32_t {
  shutdown = 1,
  init = 2,
  call = 3,
  result = 4,
  exception = 5,
  copy_from = 6,
  copy_to = 7,
  copied = 8,
  // Each of the rest has only items, and gets a result of one.
  get_function = 9,
  free_handle = 10,
  set_device = 11,
  get_attribute = 12,
  allocate = 13,
  free_data = 14,
  synchronize = 15,
  copy_among = 16,
  allocate_tensor = 17,
  create_stream = 18,
  free_stream = 19,
  set_stream = 20,
  current_stream = 21,
};

/// What precedes an item. In a call's result, the first item is one of these too.
enum class Tag : std::int32_t {
  none = 0,
  integer = 1,
  boolean = 2,
  floating = 3,
  pointer = 4,
  data_type = 5,
  device = 6,
  tensor = 7,
  text = 8,
  bytes = 9,
  small_text = 11,
  small_bytes = 12,
  text_object = 65,
  bytes_object = 66,
  function = 68,
  owned_tensor = 70,
  module = 73,
  object = 115,
};

/// TVM's server gives out addresses, and Kiln's numbers in a table. Either way, 0 is none.
struct Pointer {
  std::uint64_t id = 0;
};

struct Handle {
  Tag tag = Tag::object;
  std::uint64_t id = 0;
};

/// Row-major elements, `offset` bytes into the allocation `data`.
struct WireTensor {
  std::uint64_t data = 0;
  DeviceId device;
  DLDataType type{};
  Shape shape;
  std::uint64_t offset = 0;
};

/// Texts and bytes point into a frame, or to what is being sent.
using Item = std::variant<std::monostate, std::int64_t, bool, double, Pointer, DLDataType, DeviceId,
                          WireTensor, std::string_view, Bytes, Handle>;

/// Each opcode has only some of these.
struct Message {
  Opcode opcode = Opcode::shutdown;
  std::string_view version;    ///< Of init.
  std::uint64_t function = 0;  ///< Of call.
  WireTensor tensor;           ///< Of copy_from and copy_to, as is the size.
  std::uint64_t size = 0;
  Bytes data;  ///< Of copy_to and copied.
  std::vector<Item> items;
};

/// Reuses the message's memory. Throws invalid_file unless it takes the frame exactly.
void decode(Bytes frame, Message& message);

/// Whether a frame that decode() refused is right for TVM 0.8 to 0.20, which give the same version.
bool is_of_older_dialect(Bytes frame);

/// A frame in two parts, so that large bytes at its end are not copied.
struct Frame {
  platform::ByteWriter head;
  Bytes tail;
};

/// Reuses the frame's memory. `more_bytes` are added to the message's last bytes, and are the
/// caller's to send after the frame.
void encode(const Message& message, Frame& frame, std::uint64_t more_bytes = 0);
void encode_exception(std::string_view text, Frame& frame, bool for_older_dialect = false);

}  // namespace kiln::remote
