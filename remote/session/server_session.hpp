// Answers one client's frames. It does no I/O but for the session's files.
#pragma once

#include "remote/protocol/frame_reader.hpp"
#include "remote/protocol/items.hpp"
#include "remote/session/services.hpp"
#include "remote/session/table.hpp"

namespace kiln::remote {

class ServerSession {
 public:
  explicit ServerSession(std::string scratch_folder);
  ServerSession(const ServerSession&) = delete;
  ServerSession& operator=(const ServerSession&) = delete;

  /// For the client's bytes, in pieces of any size.
  FrameReader& input() { return input_; }

  /// Answers the next request, if all of it has arrived. The reply lasts until the next call, or
  /// until more input is given. Null if there is nothing to send.
  const Frame* next_reply();

  bool has_begun() const { return has_begun_; }
  /// After the client's last word, or a frame that the session cannot go on from.
  bool has_ended() const { return has_ended_; }
  /// Why it refused such a frame, or empty.
  const std::string& refusal() const { return refusal_; }
  std::uint64_t requests() const { return requests_; }

 private:
  /// Row-major bytes of one device.
  struct Allocation {
    Tensor tensor;
    DeviceId device;
  };

  const Frame* refuse(std::string reason, bool is_older);
  const Frame* begin();
  void answer();
  void call();
  Item system_call();
  void give_result(const Value& result);

  std::uint64_t keep(Value value);
  std::uint64_t allocate(DeviceId device, std::uint64_t bytes);
  Tensor view(const WireTensor& tensor, const DataType& dtype, const Shape& shape,
              std::uint64_t bytes) const;
  Tensor bytes_at(const WireTensor& tensor, std::uint64_t bytes) const;
  Value value_of(const Item& item) const;

  FrameReader input_;
  bool has_begun_ = false;
  bool has_ended_ = false;
  std::string refusal_;
  std::uint64_t requests_ = 0;

  Scratch scratch_;
  Devices devices_;
  std::map<std::string, Function, std::less<>> services_;
  std::uint64_t last_id_ = 0;
  Table<Value> handles_{"handle"};
  Table<Allocation> allocations_{"allocation"};

  // Kept between requests, for their memory.
  Message request_;
  Message reply_;
  std::vector<Value> arguments_;
  Value result_;
  std::vector<std::byte> copied_;
  Frame frame_;
};

}  // namespace kiln::remote
