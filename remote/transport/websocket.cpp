#include <poll.h>

#include <boost/beast/websocket/stream.hpp>

#include "platform/fail.hpp"
#include "remote/transport/sockets.hpp"

namespace kiln::remote {
namespace {

namespace websocket = boost::beast::websocket;

// TVM's proxy drops a connection at a message of 10 MiB.
constexpr std::size_t kMostMessageBytes = std::size_t{1} << 20U;
constexpr std::size_t kReadBytes = std::size_t{64} << 10U;

// Messages are only pieces of one stream. An operation that meets its deadline stays under way, so
// each has a buffer of its own.
class WebSocketStream final : public Stream {
 public:
  WebSocketStream(const Address& address, const std::string& path, Deadline deadline)
      : socket_(connect(io_, address, deadline)),
        descriptor_(socket_.next_layer().native_handle()) {
    socket_.binary(true);
    socket_.auto_fragment(false);
    socket_.read_message_max(0);
    socket_.async_handshake(address.to_string(), path,
                            [this](const SystemError& error) { writing_ = {error}; });
    writing_.is_done = false;
    if (!finish(writing_, deadline)) fail(ErrorCode::device_lost, "it did not answer in time");
  }

  std::size_t read_some(std::span<std::byte> room, Deadline deadline) override {
    while (taken_ == reading_.bytes) {
      if (reading_.is_done) {
        if (reading_.error) throw_lost(reading_.error);
        reading_ = {.is_done = false};
        taken_ = 0;
        socket_.async_read_some(
            asio::buffer(input_),
            [this](const SystemError& error, std::size_t bytes) { reading_ = {error, bytes}; });
      }
      if (!finish(reading_, deadline)) return 0;
    }
    const std::size_t bytes = std::min(room.size(), reading_.bytes - taken_);
    std::copy_n(&input_[taken_], bytes, room.data());
    taken_ += bytes;
    return bytes;
  }

  std::size_t write_some(std::span<const Bytes> parts, Deadline deadline) override {
    if (writing_.is_done) {
      output_.clear();
      for (const Bytes part : parts)
        output_.insert(output_.end(), part.data(),
                       part.data() + std::min(part.size(), kMostMessageBytes - output_.size()));
      writing_.is_done = false;
      socket_.async_write(
          asio::buffer(output_),
          [this](const SystemError& error, std::size_t bytes) { writing_ = {error, bytes}; });
    }
    return finish(writing_, deadline) ? writing_.bytes : 0;
  }

  bool await_close(Deadline deadline) override {
    return await_events(descriptor_, POLLRDHUP, deadline);
  }

 private:
  struct Operation {
    SystemError error;
    std::size_t bytes = 0;
    bool is_done = true;
  };

  bool finish(const Operation& operation, Deadline deadline) {
    if (!run_until(io_, operation.is_done, deadline)) return false;
    if (operation.error)
      throw_lost(operation.error == websocket::error::closed ? SystemError(asio::error::eof)
                                                             : operation.error);
    return true;
  }

  asio::io_context io_{1};
  websocket::stream<Tcp::socket, /*deflateSupported=*/false> socket_;
  int descriptor_;
  Operation reading_;
  Operation writing_;
  std::vector<std::byte> input_ = std::vector<std::byte>(kReadBytes);
  std::size_t taken_ = 0;
  std::vector<std::byte> output_;
};

}  // namespace

std::unique_ptr<Stream> dial_websocket(const Address& address, const std::string& path,
                                       Deadline deadline) {
  return std::make_unique<WebSocketStream>(address, path, deadline);
}

}  // namespace kiln::remote
