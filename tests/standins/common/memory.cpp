#include "tests/standins/common/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "tests/standins/common/settings.hpp"
#include "tests/standins/common/status.hpp"

namespace standin {
namespace {

// No host maps addresses this high, and cutting one to 32 bits leaves none that is valid.
constexpr std::uint64_t kDeviceBase = 0x00d0'0000'0000'0000;
constexpr std::uint64_t kDeviceSpan = std::uint64_t{1} << 48;
constexpr std::uint64_t kSpacing = std::uint64_t{1} << 24;
constexpr std::uint64_t kAlignment = 256;
constexpr std::uint64_t kPoisonFileBytes = 1 << 20;

int make_poison_file() {
  const int file = memfd_create("poison", MFD_CLOEXEC);
  const std::vector<unsigned char> poison(kPoisonFileBytes, kPoison);
  if (write(file, poison.data(), poison.size()) != std::ssize(poison)) {
    violate(Status::unknown, "the stand-in cannot make a file in memory");
  }
  return file;
}

/// Private copies of one file, so that gigabytes cost only the pages that are written.
std::byte* map_poisoned(std::uint64_t bytes) {
  static const int kFile = make_poison_file();
  void* range = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) refuse(Status::out_of_memory);
  auto* data = static_cast<std::byte*>(range);
  for (std::uint64_t at = 0; at < bytes; at += kPoisonFileBytes) {
    if (mmap(data + at, std::min(kPoisonFileBytes, bytes - at), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, kFile, 0) == MAP_FAILED) {
      munmap(range, bytes);
      refuse(Status::out_of_memory);
    }
  }
  return data;
}

const Allocation* at_or_below(const std::map<std::uint64_t, Allocation>& all,
                              std::uint64_t address) {
  const auto above = all.upper_bound(address);
  return above == all.begin() ? nullptr : &std::prev(above)->second;
}

}  // namespace

std::uint64_t Memory::allocate(int device, std::uint64_t bytes) {
  if (bytes == 0) violate(Status::invalid_value, "an allocation of 0 bytes");
  if (bytes > settings().memory_bytes - used_bytes(device)) refuse(Status::out_of_memory);
  const std::uint64_t address = kDeviceBase + next_offset_ + kAlignment;
  live_[address] = {address, bytes, map_poisoned(bytes), device};
  next_offset_ += (bytes / kSpacing + 2) * kSpacing;
  return address;
}

void* Memory::allocate_pinned(std::uint64_t bytes, bool mapped) {
  if (bytes == 0) violate(Status::invalid_value, "an allocation of 0 bytes");
  if (bytes > 4 * settings().memory_bytes) refuse(Status::out_of_memory);
  std::byte* data = map_poisoned(bytes);
  const auto address = reinterpret_cast<std::uint64_t>(data);
  live_[address] = {address, bytes, data, 0, true, mapped};
  return data;
}

void Memory::free(std::uint64_t address) { release(address, false); }

void Memory::free_pinned(void* address) { release(reinterpret_cast<std::uint64_t>(address), true); }

void Memory::release(std::uint64_t address, bool pinned) {
  const auto found = live_.find(address);
  if (found == live_.end() || found->second.pinned != pinned) {
    violate(Status::invalid_value, "{:#x} is not the start of live {} memory", address,
            pinned ? "pinned" : "device");
  }
  const Allocation& allocation = found->second;
  if (pinned) {
    // The addresses stay taken, so that the host's later use of them faults.
    if (mmap(allocation.data, allocation.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) == MAP_FAILED)
      refuse(Status::unknown);
  } else {
    munmap(allocation.data, allocation.bytes);
  }
  freed_.insert(live_.extract(found));
}

const Allocation* Memory::find(std::uint64_t address) const {
  const Allocation* allocation = at_or_below(live_, address);
  return allocation != nullptr && allocation->holds(address, 1) ? allocation : nullptr;
}

bool Memory::is_device_address(std::uint64_t address) {
  return address - kDeviceBase < kDeviceSpan;
}

std::byte* Memory::try_translate(int device, std::uint64_t address,
                                 std::uint64_t bytes) const noexcept {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->holds(address, bytes)) return nullptr;
  if (allocation->pinned ? !allocation->mapped : allocation->device != device) return nullptr;
  return allocation->data + (address - allocation->address);
}

std::string Memory::explain(int device, std::uint64_t address, std::uint64_t bytes) const {
  const auto reason = [&]() -> std::string {
    const Allocation* freed = at_or_below(freed_, address);
    if (freed != nullptr && freed->holds(address, 1)) return "is in memory that was freed";
    const Allocation* live = find(address);
    if (live == nullptr) {
      if (is_device_address(address)) return "is outside every allocation";
      return "is not device memory: a host pointer, or a wild one";
    }
    if (!live->holds(address, bytes)) {
      return fmt::format("runs past the end of an allocation of {} bytes", live->bytes);
    }
    if (live->pinned) return "is in pinned memory that is not mapped";
    return fmt::format("is in the memory of device {}, not {}", live->device, device);
  };
  return fmt::format("the access of {} bytes at {:#x} {}", bytes, address, reason());
}

std::byte* Memory::translate(std::uint64_t address, std::uint64_t bytes) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->holds(address, bytes)) {
    violate(Status::illegal_address, "{}", explain(0, address, bytes));
  }
  return allocation->data + (address - allocation->address);
}

std::uint64_t Memory::used_bytes(int device) const {
  std::uint64_t total = 0;
  for (const auto& [address, allocation] : live_) {
    if (!allocation.pinned && allocation.device == device) total += allocation.bytes;
  }
  return total;
}

std::uint64_t Memory::count(bool pinned) const {
  std::uint64_t total = 0;
  for (const auto& [address, allocation] : live_) total += allocation.pinned == pinned ? 1 : 0;
  return total;
}

}  // namespace standin
