#include "remote/protocol/message.hpp"

namespace kiln::remote {
namespace {

using platform::as_text;
using platform::ByteReader;
using platform::ByteWriter;

// In the older dialect.
constexpr std::int32_t kOlderNone = 4;
constexpr std::int32_t kOlderText = 11;
constexpr std::int32_t kOlderBytes = 12;
constexpr std::int32_t kOlderLastTag = 15;

WireTensor read_tensor(ByteReader& reader) {
  WireTensor tensor{reader.take<std::uint64_t>(), reader.take<DeviceId>()};
  const auto rank = reader.take<std::int32_t>();
  tensor.type = reader.take<DLDataType>();
  if (rank < 0 || rank > Shape::kMaxRank)
    fail(ErrorCode::invalid_file, "a tensor has {} axes, and the limit is {}", rank,
         Shape::kMaxRank);
  for (int axis = 0; axis < rank; ++axis) tensor.shape.push_back(reader.take<std::int64_t>());
  tensor.offset = reader.take<std::uint64_t>();
  return tensor;
}

void write_tensor(ByteWriter& writer, const WireTensor& tensor) {
  writer.put(tensor.data, tensor.device, std::int32_t{tensor.shape.rank()}, tensor.type);
  for (const std::int64_t extent : tensor.shape) writer.put(extent);
  writer.put(tensor.offset);
}

ByteReader& after_second(ByteReader& reader, Tag expected) {
  if (const auto tag = reader.take<Tag>(); tag != expected) {
    fail(ErrorCode::invalid_file, "an object has the tag {} where {} is due", static_cast<int>(tag),
         static_cast<int>(expected));
  }
  return reader;
}

Item read_item(ByteReader& reader) {
  switch (const auto tag = reader.take<Tag>()) {
    case Tag::none:
      return {};
    case Tag::integer:
      return reader.take<std::int64_t>();
    case Tag::boolean:
      return reader.take<std::int64_t>() != 0;
    case Tag::floating:
      return reader.take<double>();
    case Tag::pointer:
      return Pointer{reader.take<std::uint64_t>()};
    case Tag::data_type:
      return ByteReader(reader.take(sizeof(std::uint64_t))).take<DLDataType>();
    case Tag::device:
      return reader.take<DeviceId>();
    case Tag::tensor:
      return read_tensor(reader);
    case Tag::text:
      return as_text(reader.take_sized());
    case Tag::bytes:
      return reader.take_sized();
    case Tag::small_text:
    case Tag::text_object:
      return as_text(after_second(reader, Tag::text_object).take_sized());
    case Tag::small_bytes:
    case Tag::bytes_object:
      return after_second(reader, Tag::bytes_object).take_sized();
    case Tag::function:
    case Tag::module:
      return Handle{tag, reader.take<std::uint64_t>()};
    case Tag::object:
      return Handle{tag, after_second(reader, tag).take<std::uint64_t>()};
    default:
      fail(ErrorCode::invalid_file, "an item has the unknown tag {}", static_cast<int>(tag));
  }
}

std::int32_t read_count(ByteReader& reader) {
  const auto count = reader.take<std::int32_t>();
  if (count < 0 || count > kMostItems)
    fail(ErrorCode::invalid_file, "it has {} items, and the limit is {}", count, kMostItems);
  return count;
}

struct ItemWriter {
  void operator()(std::monostate /*none*/) const { out.put(Tag::none); }
  void operator()(std::int64_t number) const { out.put(Tag::integer, number); }
  void operator()(bool value) const { out.put(Tag::boolean, std::int64_t{value}); }
  void operator()(double number) const { out.put(Tag::floating, number); }
  void operator()(Pointer pointer) const { out.put(Tag::pointer, pointer.id); }
  void operator()(DLDataType type) const { out.put(Tag::data_type, type, std::uint32_t{0}); }
  void operator()(DeviceId device) const { out.put(Tag::device, device); }
  void operator()(const WireTensor& tensor) const {
    out.put(Tag::tensor);
    write_tensor(out, tensor);
  }
  void operator()(std::string_view text) const {
    out.put(Tag::text);
    out.put_sized(platform::as_bytes(text));
  }
  void operator()(Bytes bytes) const {
    out.put(Tag::bytes);
    out.put_sized(bytes);
  }
  void operator()(Handle handle) const {
    if (handle.tag == Tag::object) out.put(Tag::object);
    out.put(handle.tag, handle.id);
  }

  ByteWriter& out;
};

void begin_frame(Frame& frame, Opcode opcode) {
  frame.head.bytes.clear();
  frame.tail = {};
  frame.head.put(std::uint64_t{0}, opcode);
}

void end_frame(Frame& frame, std::uint64_t more_bytes) {
  const std::uint64_t size = frame.head.bytes.size() - sizeof size + frame.tail.size() + more_bytes;
  std::memcpy(frame.head.bytes.data(), &size, sizeof size);
}

}  // namespace

void decode(Bytes frame, Message& message) {
  ByteReader reader(frame);
  const Opcode opcode = message.opcode = reader.take<Opcode>();
  message.items.clear();
  message.data = {};
  if (opcode < Opcode::shutdown || opcode > Opcode::current_stream)
    fail(ErrorCode::invalid_file, "its opcode, {}, is unknown", static_cast<int>(opcode));
  if (opcode == Opcode::copy_from || opcode == Opcode::copy_to) {
    message.tensor = read_tensor(reader);
    message.size = reader.take<std::uint64_t>();
    if (opcode == Opcode::copy_to) message.data = reader.take(message.size);
  } else if (opcode == Opcode::copied) {
    message.data = reader.take(reader.rest().size());
  } else if (opcode != Opcode::shutdown) {
    if (opcode == Opcode::init) message.version = as_text(reader.take_sized());
    if (opcode == Opcode::call) message.function = reader.take<std::uint64_t>();
    for (std::int32_t left = read_count(reader); left > 0; --left)
      message.items.push_back(read_item(reader));
  }
  if (!reader.rest().empty())
    fail(ErrorCode::invalid_file, "{} bytes follow its end", reader.rest().size());
}

// There, all tags come before all payloads, and have other numbers.
bool is_of_older_dialect(Bytes frame) {
  try {
    ByteReader reader(frame);
    const auto opcode = reader.take<Opcode>();
    if (opcode == Opcode::init) reader.take_sized();
    if (opcode == Opcode::call) reader.take<std::uint64_t>();
    for (ByteReader tags(reader.take(read_count(reader) * sizeof(std::int32_t)));
         !tags.rest().empty();) {
      const auto tag = tags.take<std::int32_t>();
      if (tag < 0 || tag > kOlderLastTag) return false;
      if (tag == kOlderText || tag == kOlderBytes) {
        reader.take_sized();
      } else if (tag == static_cast<std::int32_t>(Tag::tensor)) {
        read_tensor(reader);
      } else if (tag != kOlderNone) {
        reader.take<std::uint64_t>();
      }
    }
    return reader.rest().empty() && opcode >= Opcode::init && opcode <= Opcode::current_stream;
  } catch (const Error&) {
    return false;
  }
}

void encode(const Message& message, Frame& frame, std::uint64_t more_bytes) {
  const Opcode opcode = message.opcode;
  ByteWriter& out = frame.head;
  begin_frame(frame, opcode);
  if (opcode == Opcode::copy_from || opcode == Opcode::copy_to) {
    write_tensor(out, message.tensor);
    out.put(message.size);
    frame.tail = message.data;
  } else if (opcode == Opcode::copied) {
    frame.tail = message.data;
  } else if (opcode != Opcode::shutdown) {
    if (opcode == Opcode::init) out.put_sized(platform::as_bytes(message.version));
    if (opcode == Opcode::call) out.put(message.function);
    out.put(static_cast<std::int32_t>(message.items.size()));
    for (const Item& item : message.items) {
      const auto* last_bytes = &item == &message.items.back() ? std::get_if<Bytes>(&item) : nullptr;
      if (last_bytes == nullptr) {
        std::visit(ItemWriter{out}, item);
        continue;
      }
      out.put(Tag::bytes, std::uint64_t{last_bytes->size() + more_bytes});
      frame.tail = *last_bytes;
    }
  }
  end_frame(frame, more_bytes);
}

void encode_exception(std::string_view text, Frame& frame, bool for_older_dialect) {
  begin_frame(frame, Opcode::exception);
  frame.head.put(std::int32_t{1},
                 for_older_dialect ? kOlderText : static_cast<std::int32_t>(Tag::text));
  frame.head.put_sized(platform::as_bytes(text));
  end_frame(frame, 0);
}

}  // namespace kiln::remote
