#include "remote/session/served_device.hpp"

#include <deque>

#include "core/executor/queue.hpp"
#include "image/module_file.hpp"

namespace kiln::remote {
namespace {

constexpr std::uint64_t kMostStagedBytes = 4 * kMostTransferBytes;

}  // namespace

ServedDevice::ServedDevice(std::shared_ptr<Device> device)
    : device_(std::move(device)), staging_(*device_, MemoryKind::staging, {}) {}

ServedDevice::~ServedDevice() {
  detail::attempt("finishing a client's work", [this] { finish(); });
  for (const auto& [id, sequence] : sequences_.all()) device_->discard(sequence);
  for (const auto& [id, image] : images_.all()) device_->unload(image);
  for (const auto& [id, memory] : slabs_.all()) device_->release(memory.slab.id);
}

Bytes ServedDevice::run(Bytes batch) {
  if (staged_bytes_ > kMostStagedBytes) finish();
  answer_.bytes.clear();
  downloads_.clear();
  timestamps_.clear();
  download_bytes_ = 0;
  whole_answer_ = {};
  for (rest_ = platform::ByteReader(batch); !rest_.rest().empty();) {
    const BatchRecord record = decode(rest_, bindings_);
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (std::is_constructible_v<Command, T>) {
            device_->submit(translate(record, bindings_));
          } else {
            apply(held);
          }
        },
        record);
  }
  return whole_answer_.empty() ? answer_.bytes : whole_answer_;
}

// A location with no slab is a null address.
Location ServedDevice::locate(const Location& location, std::uint64_t bytes) const {
  if (location.slab == SlabId{} && bytes == 0) return {};
  const Memory& memory = slabs_.at(location.slab);
  check_within(location.offset, bytes, memory.bytes);
  return {memory.slab.id, location.offset};
}

std::byte* ServedDevice::host_of(const Location& location) const {
  std::byte* base = slabs_.at(location.slab).slab.host;
  return base != nullptr ? base + location.offset : nullptr;
}

Command ServedDevice::translate(const BatchRecord& record, std::vector<Binding>& bindings) const {
  if (const auto* copy = std::get_if<CopyCommand>(&record))
    return CopyCommand{locate(copy->to, copy->bytes), locate(copy->from, copy->bytes), copy->bytes};
  if (const auto* zero = std::get_if<ZeroCommand>(&record))
    return ZeroCommand{locate(zero->to, zero->bytes), zero->bytes};
  if (!std::holds_alternative<LaunchCommand>(record))
    fail(ErrorCode::invalid_argument, "a sequence can hold only commands");
  LaunchCommand launch = std::get<LaunchCommand>(record);
  launch.image = images_.at(launch.image);
  for (Binding& binding : bindings) binding.location = locate(binding.location, 0);
  if (launch.count) launch.count->location = locate(launch.count->location, sizeof(std::uint32_t));
  return launch;
}

// Freed staging keeps its contents until the next batch stages something.
void ServedDevice::finish() {
  device_->wait(device_->mark(), std::nullopt);
  for (const Buffer& buffer : staged_) staging_.free(buffer);
  staged_.clear();
  staged_bytes_ = 0;
}

Buffer ServedDevice::stage(std::uint64_t bytes) {
  staged_bytes_ += bytes + BufferManager::kAlignment;
  return staged_.emplace_back(staging_.allocate(bytes));
}

void ServedDevice::apply(const record::Describe& /*describe*/) {
  answer_.append(platform::as_bytes(encode_info(device_->info())));
}

void ServedDevice::apply(const record::Reserve& reserve) {
  slabs_.check_vacant(reserve.slab);
  const std::optional<Slab> slab =
      device_->reserve(reserve.bytes, reserve.is_lazy != 0 ? MemoryKind::lazy : MemoryKind::device);
  if (slab) slabs_.add(reserve.slab, {*slab, reserve.bytes});
  answer_.put(slab ? slab->address : 0);
  if (!slab) answer_.append(platform::as_bytes(device_->limit_met()));
}

void ServedDevice::apply(const record::Load& load) {
  images_.check_vacant(load.image);
  images_.add(load.image, device_->load(decode_image(load.bytes)));
}

void ServedDevice::apply(const record::Record& record) {
  sequences_.check_vacant(record.sequence);
  std::deque<std::vector<Binding>> bindings;
  std::vector<Command> commands;
  for (platform::ByteReader reader(record.bytes); !reader.rest().empty();) {
    std::vector<Binding>& own = bindings.emplace_back();
    commands.push_back(translate(decode(reader, own), own));
  }
  sequences_.add(record.sequence, device_->record(commands));
}

void ServedDevice::apply(const record::Upload& upload) {
  const Location to = locate(upload.to, upload.bytes.size());
  if (upload.bytes.empty()) return;
  std::byte* host = host_of(upload.to);
  if (host != nullptr && device_->wait(device_->mark(), std::chrono::nanoseconds{0})) {
    std::memcpy(host, upload.bytes.data(), upload.bytes.size());
    return;
  }
  const Buffer staging = stage(upload.bytes.size());
  std::memcpy(staging.host, upload.bytes.data(), upload.bytes.size());
  device_->submit(CopyCommand{to, staging.location, upload.bytes.size()});
}

void ServedDevice::apply(const record::Download& download) {
  const Location from = locate(download.from, download.bytes);
  download_bytes_ += download.bytes;
  if (download_bytes_ > kMostTransferBytes) {
    fail(ErrorCode::invalid_argument, "a batch downloads more than {} bytes, which is the limit",
         kMostTransferBytes);
  }
  // If only the Wait follows, nothing can change the bytes before they are sent.
  if (std::byte* host = host_of(download.from); host != nullptr && rest_.rest().size() == 1) {
    downloads_.emplace_back(host, download.bytes);
    return;
  }
  const Buffer staging = stage(download.bytes);
  device_->submit(CopyCommand{staging.location, from, download.bytes});
  downloads_.emplace_back(staging.host, download.bytes);
}

void ServedDevice::apply(const record::Replay& replay) {
  device_->replay(sequences_.at(replay.sequence));
}

void ServedDevice::apply(const record::Timestamp& /*timestamp*/) {
  timestamps_.push_back(device_->timestamp());
}

void ServedDevice::apply(const record::Release& release) {
  device_->release(slabs_.take(release.slab).slab.id);
}

void ServedDevice::apply(const record::Unload& unload) {
  device_->unload(images_.take(unload.image));
}

void ServedDevice::apply(const record::Discard& discard) {
  device_->discard(sequences_.take(discard.sequence));
}

void ServedDevice::apply(const record::ReleaseScratch& /*release*/) {
  finish();
  staging_.trim();
  answer_.put(device_->release_scratch());
}

void ServedDevice::apply(const record::Wait& /*wait*/) {
  if (!rest_.rest().empty()) fail(ErrorCode::invalid_argument, "a batch goes on after its wait");
  finish();
  if (downloads_.size() == 1 && timestamps_.empty() && answer_.bytes.empty()) {
    whole_answer_ = downloads_.front();
    return;
  }
  for (const Bytes bytes : downloads_) answer_.append(bytes);
  for (const TimestampId timestamp : timestamps_)
    answer_.put(std::int64_t{device_->take_timestamp(timestamp).count()});
}

}  // namespace kiln::remote
