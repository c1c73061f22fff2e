#include "remote/client/batch_pipeline.hpp"

#include <algorithm>

#include "image/module_file.hpp"

namespace kiln::remote {
namespace {

// Small enough that the server starts while more is queued, and large enough to hide a send.
constexpr std::size_t kBatchBytes = std::size_t{32} << 10U;
constexpr std::uint64_t kMostUnreadReplies = 64;

}  // namespace

BatchPipeline::BatchPipeline(const Url& url, const ExecutorOptions& options) : channel_(url) {
  try {
    const std::uint64_t open =
        pointer_at(channel_.ask({.opcode = Opcode::get_function, .items = {kOpenDevice}}).items, 0);
    if (open == 0)
      fail(ErrorCode::device_unavailable,
           "the server is not Kiln's; a RemoteSession can call its functions");
    const std::string settings = encode_options(options);
    const Message call{.opcode = Opcode::call,
                       .function = open,
                       .items = {kBatchVersion, std::int64_t{kModuleFormat},
                                 std::string_view(url.device), std::string_view(settings)}};
    request_ = {.opcode = Opcode::call,
                .function = pointer_at(channel_.ask(call).items, 1),
                .items = {Bytes()}};
  } catch (const Error& error) {
    fail(error.code(), "cannot open '{}': {}", channel_.name(), error.what());
  }
}

void BatchPipeline::add(const BatchRecord& record) {
  channel_.check_alive();
  has_new_work_ = true;
  const Bytes last_bytes = encode(record, batch_);
  // Large bytes go from where they lie, but nothing can follow them in the batch.
  if (last_bytes.size() >= kBatchBytes && !building_.needs_wait()) return flush(last_bytes);
  batch_.append(last_bytes);
  if (batch_.bytes.size() >= kBatchBytes) flush();
}

void BatchPipeline::download(const Location& from, std::span<std::byte> to) {
  channel_.check_alive();
  if (building_.download_bytes + to.size() > kMostTransferBytes) flush();
  building_.downloads.push_back(to);
  building_.download_bytes += to.size();
  add(record::Download{from, to.size()});
}

TimestampId BatchPipeline::timestamp() {
  channel_.check_alive();
  building_.timestamps.push_back(TimestampId{++last_timestamp_});
  add(record::Timestamp{});
  return TimestampId{last_timestamp_};
}

void BatchPipeline::flush(Bytes last_bytes) {
  if (batch_.bytes.empty()) return;
  if (building_.needs_wait()) batch_.append(encode(record::Wait{}, batch_));
  send(last_bytes);
}

void BatchPipeline::make_room(std::uint64_t bytes) {
  constexpr std::size_t kMostRecent = 4096;
  while (!recent_sizes_.empty() &&
         (recent_bytes_ + bytes > kMostUnansweredBytes || recent_sizes_.size() == kMostRecent)) {
    take_replies(sent_ - recent_sizes_.size() + 1, Deadline::max());
    recent_bytes_ -= recent_sizes_.front();
    recent_sizes_.pop_front();
  }
  recent_sizes_.push_back(bytes);
  recent_bytes_ += bytes;
}

void BatchPipeline::send(Bytes last_bytes) {
  make_room(batch_.bytes.size() + last_bytes.size());
  {
    const std::scoped_lock lock(mutex_);
    expected_.push_back(std::exchange(building_, {}));
  }
  ++sent_;
  request_.items[0] = Bytes(batch_.bytes);
  channel_.send(request_, last_bytes, [this] { take_replies(sent_, Clock::now()); });
  batch_.bytes.clear();
  if (sent_ % kMostUnreadReplies == 0) take_replies(sent_, Clock::now());
}

std::vector<std::byte> BatchPipeline::query(const BatchRecord& record) {
  channel_.check_alive();
  flush();
  building_.is_query = true;
  send(encode(record, batch_));
  take_replies(sent_, Deadline::max());
  const std::scoped_lock lock(mutex_);
  if (const std::optional<Error> error = std::exchange(query_error_, std::nullopt))
    throw Error(*error);
  return std::move(answer_);
}

MarkId BatchPipeline::mark() {
  channel_.check_alive();
  if (std::exchange(has_new_work_, false)) {
    batch_.append(encode(record::Wait{}, batch_));
    send({});
    marked_ = sent_;
  }
  return MarkId{marked_};
}

bool BatchPipeline::wait(MarkId mark, Deadline deadline) {
  channel_.check_alive();
  return take_replies(static_cast<std::uint64_t>(mark), deadline);
}

// One thread at a time reads, for all.
bool BatchPipeline::take_replies(std::uint64_t count, Deadline deadline) {
  std::unique_lock lock(mutex_);
  while (answered_ < count) {
    if (is_reading_) {
      if (Clock::now() >= deadline) return false;
      reply_taken_.wait_until(lock, std::min(deadline, Clock::now() + std::chrono::hours(1)));
      continue;
    }
    is_reading_ = true;
    lock.unlock();
    const Message* reply = nullptr;
    std::exception_ptr error;
    try {
      reply = channel_.receive(deadline);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    is_reading_ = false;
    reply_taken_.notify_all();
    if (error) std::rethrow_exception(error);
    if (reply == nullptr) return false;
    take(*reply);
  }
  return true;
}

void BatchPipeline::take(const Message& reply) {
  const Expected& expected = expected_.front();
  const auto* bytes = reply.opcode == Opcode::result && reply.items.size() == 2
                          ? std::get_if<Bytes>(&reply.items[1])
                          : nullptr;
  if (reply.opcode == Opcode::exception) {
    const Error error = error_from(item_at<std::string_view>(reply.items, 0));
    if (!expected.is_query || error.code() == ErrorCode::device_lost) channel_.lose(error.what());
    query_error_ = error;
  } else if (bytes == nullptr ||
             (!expected.is_query &&
              bytes->size() !=
                  expected.download_bytes + (expected.timestamps.size() * sizeof(std::int64_t)))) {
    channel_.lose("a reply does not fit its batch");
  } else if (expected.is_query) {
    answer_.assign(bytes->begin(), bytes->end());
  } else {
    platform::ByteReader reader(*bytes);
    for (const std::span<std::byte> to : expected.downloads)
      std::memcpy(to.data(), reader.take(to.size()).data(), to.size());
    for (const TimestampId timestamp : expected.timestamps)
      readings_[timestamp] = reader.take<std::int64_t>();
  }
  expected_.pop_front();
  ++answered_;
}

bool BatchPipeline::is_awaited(Bytes bytes) {
  const auto writes = [&](const Expected& expected) {
    return std::ranges::any_of(expected.downloads, [&](Bytes to) {
      return to.data() < bytes.data() + bytes.size() && bytes.data() < to.data() + to.size();
    });
  };
  const std::scoped_lock lock(mutex_);
  return writes(building_) || std::ranges::any_of(expected_, writes);
}

std::chrono::nanoseconds BatchPipeline::take_timestamp(TimestampId timestamp) {
  const std::scoped_lock lock(mutex_);
  const auto reading = readings_.extract(timestamp);
  if (!reading)
    fail(ErrorCode::invalid_state, "a timestamp was taken before a later mark was reached");
  return std::chrono::nanoseconds(reading.mapped());
}

}  // namespace kiln::remote
