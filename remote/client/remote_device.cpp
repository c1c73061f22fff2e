// The back end "rpc": another machine's device.
#include <kiln/backend.hpp>

#include "image/module_file.hpp"
#include "remote/client/batch_pipeline.hpp"
#include "remote/client/local_slabs.hpp"

namespace kiln::remote {
namespace {

// Staging lies in this process, and a copy that reaches it carries its bytes.
class RemoteDevice final : public Device {
 public:
  RemoteDevice(const Url& url, const ExecutorOptions& options)
      : pipeline_(url, options),
        info_(decode_info(platform::as_text(pipeline_.query(record::Describe{})))) {
    info_.name += fmt::format(" ({} at {})", info_.id, url.address.to_string());
    info_.id = url.text;
  }

  const DeviceInfo& info() const override { return info_; }

  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override {
    const auto id = SlabId{++last_id_};
    limit_met_.clear();
    if (kind == MemoryKind::staging) return staging_.reserve(id, bytes);
    const std::vector<std::byte> answer =
        pipeline_.query(record::Reserve{id, bytes, kind == MemoryKind::lazy});
    platform::ByteReader reader(answer);
    if (const auto address = reader.take<std::uint64_t>(); address != 0) return Slab{id, address};
    limit_met_ = platform::as_text(reader.rest());
    return std::nullopt;
  }
  std::string limit_met() const override { return limit_met_; }
  void release(SlabId slab) noexcept override {
    if (!staging_.release(slab)) drop(record::Release{slab});
  }
  std::uint64_t release_scratch() override {
    return platform::ByteReader(pipeline_.query(record::ReleaseScratch{})).take<std::uint64_t>();
  }

  ImageId load(const Image& image) override {
    const auto id = ImageId{++last_id_};
    const std::vector<std::byte> bytes = encode_image(image);
    pipeline_.query(record::Load{id, bytes});
    return id;
  }
  void unload(ImageId image) noexcept override { drop(record::Unload{image}); }

  void submit(const Command& command) override {
    const auto* copy = std::get_if<CopyCommand>(&command);
    const auto* zero = std::get_if<ZeroCommand>(&command);
    std::byte* to = copy != nullptr   ? staging_.find(copy->to)
                    : zero != nullptr ? staging_.find(zero->to)
                                      : nullptr;
    const std::byte* from = copy != nullptr ? staging_.find(copy->from) : nullptr;
    if (to == nullptr && from == nullptr) return pipeline_.add(record_of(command));
    if (from != nullptr) settle({from, copy->bytes});
    if (zero != nullptr) {
      settle({to, zero->bytes});
      std::memset(to, 0, zero->bytes);
    } else if (to != nullptr && from != nullptr) {
      settle({to, copy->bytes});
      std::memcpy(to, from, copy->bytes);
    } else {
      transfer(*copy, to, from);
    }
  }

  SequenceId record(std::span<const Command> commands) override {
    platform::ByteWriter records;
    for (const Command& command : commands) records.append(encode(record_of(command), records));
    const auto id = SequenceId{++last_id_};
    pipeline_.query(record::Record{id, records.bytes});
    return id;
  }
  void replay(SequenceId sequence) override { pipeline_.add(record::Replay{sequence}); }
  void discard(SequenceId sequence) noexcept override { drop(record::Discard{sequence}); }

  MarkId mark() override { return pipeline_.mark(); }
  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) override {
    return pipeline_.wait(mark, after(limit));
  }

  TimestampId timestamp() override { return pipeline_.timestamp(); }
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp) override {
    return pipeline_.take_timestamp(timestamp);
  }

 private:
  static BatchRecord record_of(const Command& command) {
    return std::visit([](const auto& held) { return BatchRecord(held); }, command);
  }

  void settle(Bytes bytes) {
    if (pipeline_.is_awaited(bytes)) pipeline_.wait(pipeline_.mark(), Deadline::max());
  }

  // One of `to` and `from` is null, for the side that is the device's.
  void transfer(const CopyCommand& copy, std::byte* to, const std::byte* from) {
    for (std::uint64_t done = 0; done < copy.bytes; done += kMostTransferBytes) {
      const std::uint64_t bytes = std::min(kMostTransferBytes, copy.bytes - done);
      if (to != nullptr) {
        pipeline_.download({copy.from.slab, copy.from.offset + done}, {to + done, bytes});
      } else {
        pipeline_.add(record::Upload{{copy.to.slab, copy.to.offset + done}, {from + done, bytes}});
      }
    }
  }

  void drop(const BatchRecord& record) noexcept {
    try {
      pipeline_.add(record);
      pipeline_.flush();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // A lost session holds nothing.
    }
  }

  LocalSlabs staging_;
  BatchPipeline pipeline_;
  DeviceInfo info_;
  std::uint64_t last_id_ = 0;
  std::string limit_met_;
};

class RpcBackend final : public Backend {
 public:
  std::vector<DeviceInfo> devices() override {
    fail(ErrorCode::device_unavailable,
         "its devices are on other machines, and are named as in rpc://HOST:PORT/cuda");
  }
  int preference_bound() override { return 0; }

  std::shared_ptr<Device> open(std::string_view address, const ExecutorOptions& options) override {
    if (options.stream)
      fail(ErrorCode::invalid_argument, "a stream was given, but a remote device has none");
    return std::make_shared<RemoteDevice>(Url::parse("rpc:" + std::string(address)), options);
  }
};

// As the library is loaded, since the layers below cannot name this one.
[[maybe_unused]] const bool kIsRegistered =
    (register_backend("rpc", std::make_shared<RpcBackend>()), true);

}  // namespace
}  // namespace kiln::remote
