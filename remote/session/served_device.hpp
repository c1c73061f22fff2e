// The server's side of a remote Device.
#pragma once

#include <memory>

#include "memory/buffer_manager.hpp"
#include "remote/protocol/batch.hpp"
#include "remote/session/table.hpp"

namespace kiln::remote {

class ServedDevice {
 public:
  explicit ServedDevice(std::shared_ptr<Device> device);
  ~ServedDevice();
  ServedDevice(const ServedDevice&) = delete;
  ServedDevice& operator=(const ServedDevice&) = delete;

  /// What the records give. It lasts until the next batch.
  Bytes run(Bytes batch);

 private:
  struct Memory {
    Slab slab;
    std::uint64_t bytes;
  };

  Location locate(const Location& location, std::uint64_t bytes) const;
  std::byte* host_of(const Location& location) const;
  Command translate(const BatchRecord& record, std::vector<Binding>& bindings) const;
  void finish();
  Buffer stage(std::uint64_t bytes);

  void apply(const record::Describe& describe);
  void apply(const record::Reserve& reserve);
  void apply(const record::Load& load);
  void apply(const record::Record& record);
  void apply(const record::Upload& upload);
  void apply(const record::Download& download);
  void apply(const record::Replay& replay);
  void apply(const record::Timestamp& timestamp);
  void apply(const record::Release& release);
  void apply(const record::Unload& unload);
  void apply(const record::Discard& discard);
  void apply(const record::ReleaseScratch& release);
  void apply(const record::Wait& wait);

  std::shared_ptr<Device> device_;
  BufferManager staging_;
  Table<Memory, SlabId> slabs_{"slab"};
  Table<ImageId, ImageId> images_{"image"};
  Table<SequenceId, SequenceId> sequences_{"sequence"};

  std::vector<Buffer> staged_;  // Since the device was last known to be idle.
  std::uint64_t staged_bytes_ = 0;
  std::vector<Binding> bindings_;

  // Of the batch that is running.
  platform::ByteReader rest_{{}};
  std::vector<Bytes> downloads_;
  std::uint64_t download_bytes_ = 0;
  std::vector<TimestampId> timestamps_;
  platform::ByteWriter answer_;
  Bytes whole_answer_;  // In place of answer_, where one download is all.
};

}  // namespace kiln::remote
