// Sends a device's batches without waiting for their answers, and takes those as they come.
#pragma once

#include <condition_variable>
#include <deque>
#include <unordered_map>

#include "remote/client/channel.hpp"
#include "remote/protocol/batch.hpp"

namespace kiln::remote {

/// Any thread may call wait(), and the caller serialises the rest, as for a Device.
class BatchPipeline {
 public:
  /// Connects, and opens the device.
  BatchPipeline(const Url& url, const ExecutorOptions& options);

  /// A batch goes when it is large, at a mark or at a query. A failure of any of these records
  /// loses the device.
  void add(const BatchRecord& record);
  void download(const Location& from, std::span<std::byte> to);
  TimestampId timestamp();
  void flush(Bytes last_bytes = {});

  /// A round trip for one record, whose error it throws.
  std::vector<std::byte> query(const BatchRecord& record);

  MarkId mark();
  bool wait(MarkId mark, Deadline deadline);

  /// Whether a download that has not arrived will write to some of these bytes.
  bool is_awaited(Bytes bytes);
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp);

 private:
  /// What a batch's answer holds.
  struct Expected {
    std::vector<std::span<std::byte>> downloads;
    std::uint64_t download_bytes = 0;
    std::vector<TimestampId> timestamps;
    bool is_query = false;

    bool needs_wait() const { return !downloads.empty() || !timestamps.empty(); }
  };

  void send(Bytes last_bytes);
  void make_room(std::uint64_t bytes);
  bool take_replies(std::uint64_t count, Deadline deadline);
  void take(const Message& reply);

  Channel channel_;
  Message request_;
  platform::ByteWriter batch_;
  Expected building_;
  std::uint64_t sent_ = 0;
  std::deque<std::uint64_t> recent_sizes_;  // Of the last batches. The rest are answered.
  std::uint64_t recent_bytes_ = 0;
  std::uint64_t marked_ = 0;  // The last batch that ended in a wait.
  bool has_new_work_ = false;
  std::uint64_t last_timestamp_ = 0;

  std::mutex mutex_;  // For the rest.
  std::condition_variable reply_taken_;
  bool is_reading_ = false;
  std::deque<Expected> expected_;
  std::uint64_t answered_ = 0;
  std::unordered_map<TimestampId, std::int64_t> readings_;
  std::vector<std::byte> answer_;
  std::optional<Error> query_error_;
};

}  // namespace kiln::remote
