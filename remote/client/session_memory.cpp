#include "remote/client/session_memory.hpp"

#include "core/launch/conversion.hpp"
#include "core/tensor/storage.hpp"

namespace kiln::remote {
namespace {

constexpr std::uint64_t kPieceBytes = std::uint64_t{16} << 20U;
constexpr DLDataType kByte{kDLUInt, 8, 1};

}  // namespace

void SharedChannel::free(const Message& request) noexcept {
  try {
    ask(request);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost session holds nothing.
  }
}

SessionMemory::SessionMemory(std::shared_ptr<SharedChannel> channel)
    : channel_(std::move(channel)),
      info_{.id = "a RemoteSession, which only copies row-major tensors"} {}

void SessionMemory::refuse() {
  fail(ErrorCode::unsupported,
       "the tensors of a RemoteSession can only be passed to its functions, and copied to and from "
       "the host");
}

// Each gets addresses of its own, which are multiples of a slab's alignment and name its slab. The
// numbers of local slabs are odd.
Tensor SessionMemory::adopt(const Executor& executor, const WireTensor& tensor,
                            const Message& free) {
  const std::shared_ptr<void> owner(
      nullptr, [channel = channel_, free](void* /*none*/) { channel->free(free); });
  const Elements elements(tensor);
  std::unique_lock lock(mutex_);
  const std::uint64_t address = last_address_ + kSlabAlignment;
  last_address_ = address + (elements.bytes / kSlabAlignment * kSlabAlignment);
  remote_[SlabId{address}] = tensor;
  lock.unlock();
  auto storage = std::make_shared<detail::Storage>(*detail::Access::state(executor), elements.dtype,
                                                   elements.shape, elements.bytes,
                                                   reinterpret_cast<void*>(address));
  storage->set_release([owner] {});
  return detail::Access::view(std::move(storage), 0, elements.dtype, elements.shape,
                              detail::row_major_strides(elements.shape));
}

WireTensor SessionMemory::describe(const Tensor& tensor) const {
  if (detail::executor_of(tensor).queue().device().get() != this) {
    fail(ErrorCode::invalid_argument,
         "{} is not this session's; make one with empty(), and copy to it",
         detail::describe(tensor));
  }
  const WireTensor place = bytes_at(detail::location_of(tensor), tensor.size_bytes());
  return wire_tensor(tensor, place.data, place.device, place.offset);
}

WireTensor SessionMemory::bytes_at(const Location& location, std::uint64_t bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto found = remote_.find(location.slab);
  if (found == remote_.end()) refuse();
  return {found->second.data,
          found->second.device,
          kByte,
          {bytes},
          found->second.offset + location.offset};
}

std::optional<Slab> SessionMemory::reserve(std::uint64_t bytes, MemoryKind /*kind*/) {
  return local_.reserve(SlabId{(2 * ++last_local_) + 1}, bytes);
}

Slab SessionMemory::borrow(void* address, std::uint64_t /*bytes*/) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return {SlabId{number}, number};
}

void SessionMemory::release(SlabId slab) noexcept {
  const std::scoped_lock lock(mutex_);
  if (!local_.release(slab)) remote_.erase(slab);
}

void SessionMemory::submit(const Command& command) {
  if (const auto* zero = std::get_if<ZeroCommand>(&command);
      zero != nullptr && local_.find(zero->to) != nullptr) {
    std::memset(local_.find(zero->to), 0, zero->bytes);
    return;
  }
  const auto* copy = std::get_if<CopyCommand>(&command);
  std::byte* to = copy != nullptr ? local_.find(copy->to) : nullptr;
  const std::byte* from = copy != nullptr ? local_.find(copy->from) : nullptr;
  if (to == nullptr && from == nullptr) refuse();
  for (std::uint64_t done = 0; done < copy->bytes; done += kPieceBytes) {
    const std::uint64_t size = std::min(kPieceBytes, copy->bytes - done);
    if (to != nullptr && from != nullptr) {
      std::memcpy(to + done, from + done, size);
    } else if (from != nullptr) {
      channel_->ask({.opcode = Opcode::copy_to,
                     .tensor = bytes_at({copy->to.slab, copy->to.offset + done}, size),
                     .size = size,
                     .data = {from + done, size}});
    } else {
      channel_->ask({.opcode = Opcode::copy_from,
                     .tensor = bytes_at({copy->from.slab, copy->from.offset + done}, size),
                     .size = size},
                    [&](const Message& reply) {
                      std::memcpy(to + done, platform::ByteReader(reply.data).take(size).data(),
                                  size);
                    });
    }
  }
}

}  // namespace kiln::remote
