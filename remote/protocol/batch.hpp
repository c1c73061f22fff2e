// The calls of a Device, as bytes. A batch is the argument of one remote call, and its result is
// what its records give back, one after another.
#pragma once

#include <kiln/device.hpp>
#include <kiln/value.hpp>
#include <variant>

#include "platform/bytes.hpp"

namespace kiln::remote {

/// Raise it for any change to a batch, or to what opens a device.
inline constexpr std::int64_t kBatchVersion = 1;

/// (kBatchVersion, kModuleFormat, device, options) gives the function that runs batches.
inline constexpr std::string_view kOpenDevice = "kiln.device.open";

/// The most that one Upload or Download moves, and the most that one batch downloads.
inline constexpr std::uint64_t kMostTransferBytes = std::uint64_t{4} << 20U;

/// A client sends no batch that would put it further ahead of the answers, and a busy server takes
/// in more than that. So the end of a connection never waits behind bytes that nothing reads.
inline constexpr std::uint64_t kMostUnansweredBytes = std::uint64_t{64} << 20U;

namespace record {

// The client numbers the slabs, images, sequences and timestamps.

/// Gives the DeviceInfo, as encode_info() writes it.
struct Describe {};
/// Gives the slab's address, or 0 and then the text of Device::limit_met().
struct Reserve {
  SlabId slab;
  std::uint64_t bytes;
  std::uint64_t is_lazy;
};
struct Load {
  ImageId image;
  Bytes bytes;
};
/// Its bytes are records of commands.
struct Record {
  SequenceId sequence;
  Bytes bytes;
};
struct Upload {
  Location to;
  Bytes bytes;
};
/// Gives the bytes. A Wait must follow.
struct Download {
  Location from;
  std::uint64_t bytes;
};
struct Replay {
  SequenceId sequence;
};
/// Gives nanoseconds, after all the batch's downloads. A Wait must follow.
struct Timestamp {};
struct Release {
  SlabId slab;
};
struct Unload {
  ImageId image;
};
struct Discard {
  SequenceId sequence;
};
/// Gives the bytes of scratch memory that it freed.
struct ReleaseScratch {};
/// Lets all queued work end.
struct Wait {};

}  // namespace record

/// A record's kind is its position here.
using BatchRecord =
    std::variant<LaunchCommand, CopyCommand, ZeroCommand, record::Describe, record::Reserve,
                 record::Load, record::Record, record::Upload, record::Download, record::Replay,
                 record::Timestamp, record::Release, record::Unload, record::Discard,
                 record::ReleaseScratch, record::Wait>;

/// Returns the bytes with which the record ends, if any, for the caller to add or send.
[[nodiscard]] Bytes encode(const BatchRecord& record, platform::ByteWriter& batch);

/// A launch's bindings lie in `bindings`. Throws invalid_file.
BatchRecord decode(platform::ByteReader& batch, std::vector<Binding>& bindings);

std::string encode_info(const DeviceInfo& info);
DeviceInfo decode_info(std::string_view text);
std::string encode_options(const ExecutorOptions& options);
ExecutorOptions decode_options(std::string_view text);

}  // namespace kiln::remote
