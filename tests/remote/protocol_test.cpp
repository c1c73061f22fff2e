// Frames, with no server.
#include <random>

#include "remote/protocol/frame_reader.hpp"
#include "remote/protocol/handshake.hpp"
#include "tests/remote/server_process.hpp"

namespace kiln::test {
namespace {

using namespace remote;

TEST(Frames, ComeOutWholeHoweverTheStreamIsCut) {
  std::mt19937 random(3);
  platform::ByteWriter stream;
  Texts sent;
  for (int frame = 0; frame < 200; ++frame) {
    std::string text(random() % (1U << (random() % 21)), 'a');
    for (std::size_t i = 0; i < text.size(); i += 97) text[i] = static_cast<char>(random());
    stream.put_sized(bytes_of(text));
    if (!text.empty()) sent.push_back(text);
  }
  FrameReader reader;
  Texts received;
  for (Bytes rest = stream.bytes; !rest.empty();) {
    const std::span<std::byte> room = reader.room();
    const std::size_t bytes =
        std::min({room.size(), rest.size(), 1 + (random() % (std::size_t{1} << (random() % 22)))});
    ASSERT_GT(bytes, 0U);
    std::copy_n(rest.data(), bytes, room.data());
    reader.add(bytes);
    rest = rest.subspan(bytes);
    while (const std::optional<Bytes> frame = reader.next())
      received.emplace_back(platform::as_text(*frame));
  }
  EXPECT_TRUE(received == sent);
  EXPECT_TRUE(reader.is_between_frames());
}

TEST(Frames, AClaimedSizeTakesNoMemory) {
  FrameReader reader;
  std::memcpy(reader.room().data(), &kMostFrameBytes, sizeof kMostFrameBytes);
  reader.add(sizeof kMostFrameBytes);
  EXPECT_FALSE(reader.next());
  EXPECT_LT(reader.room().size(), 1U << 20U);
  EXPECT_ERROR(invalid_file, reader.next(1000), "limit is 1000");
}

TEST(Frames, TheFirstIsTheOneThatTvmSends) {
  Frame frame;
  encode({.opcode = Opcode::init, .version = kProtocolVersion}, frame);
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(platform::as_text(frame.head.bytes),
            "\x15\0\0\0\0\0\0\0\2\0\0\0\5\0\0\0\0\0\0\0"
            "0.8.0\0\0\0\0"sv);
}

TEST(Keys, AreEqualOnlyInWhole) {
  EXPECT_TRUE(is_same_key("secret", "secret"));
  EXPECT_TRUE(is_same_key("", ""));
  for (const std::string& other :
       {std::string("secreT"), std::string("secre"), std::string("secret\0", 7), std::string()})
    EXPECT_FALSE(is_same_key(other, "secret"));
  EXPECT_FALSE(is_same_key(std::string(kMostKeyBytes + 1, 'a'), std::string(kMostKeyBytes, 'a')));
  EXPECT_EQ(Greeting::parse("client:k -timeout=2.5")->time_limit, Seconds(2.5));
  EXPECT_FALSE(Greeting::parse("client:k -timeout=nan")->time_limit);
  EXPECT_FALSE(Greeting::parse("server:k"));
}

}  // namespace
}  // namespace kiln::test
