// Fuzzes the decoders of RPC, on a stream that arrives in pieces. Any frame is refused as invalid,
// or else survives a round trip.
#include <algorithm>
#include <cstdlib>

#include "image/module_file.hpp"
#include "remote/protocol/batch.hpp"
#include "remote/protocol/frame_reader.hpp"
#include "remote/protocol/handshake.hpp"
#include "remote/protocol/message.hpp"

namespace {

using namespace kiln;
using namespace kiln::remote;

template <class Action>
void allowing_refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_file) throw;
  }
}

std::vector<std::byte> encoded(const Message& message) {
  Frame frame;
  encode(message, frame);
  frame.head.append(frame.tail);
  return std::move(frame.head.bytes);
}

void check_batch(Bytes batch) {
  std::vector<Binding> bindings;
  for (platform::ByteReader reader(batch); !reader.rest().empty();) {
    const std::size_t before = reader.rest().size();
    const BatchRecord record = decode(reader, bindings);
    platform::ByteWriter writer;
    writer.append(encode(record, writer));
    if (writer.bytes.size() != before - reader.rest().size()) std::abort();
    if (const auto* load = std::get_if<record::Load>(&record))
      allowing_refusal([&] { decode_image(load->bytes); });
  }
}

void check_frame(Bytes frame) {
  is_of_older_dialect(frame);
  allowing_refusal([&] { check_batch(frame); });
  Message message;
  decode(frame, message);
  const std::vector<std::byte> once = encoded(message);
  try {
    decode(Bytes(once).subspan(sizeof(std::uint64_t)), message);
  } catch (const Error&) {
    std::abort();
  }
  if (encoded(message) != once) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Bytes rest = std::as_bytes(std::span(data, size));
  Greeting::parse(platform::as_text(rest));
  FrameReader reader;
  allowing_refusal([&] {
    for (std::size_t piece = 1; !rest.empty(); piece *= 3) {
      const std::span<std::byte> room = reader.room();
      const std::size_t bytes = std::min({piece, rest.size(), room.size()});
      std::copy_n(rest.data(), bytes, room.data());
      reader.add(bytes);
      rest = rest.subspan(bytes);
      while (const std::optional<Bytes> frame = reader.next())
        allowing_refusal([&] { check_frame(*frame); });
    }
  });
  return 0;
}
