// What a kernel calls once it is retargeted to the host. Each acts for the GPU thread now running,
// and does not return if that thread is at fault.
#pragma once

#include <cstdint>

namespace standin::hip {

/// The address spaces of amdgcn.
enum class Space : std::uint32_t { flat = 0, global = 1, lds = 3, constant = 4, scratch = 5 };

enum class Access : std::uint32_t {
  read,
  write,
  atomic_read,
  atomic_write,
  coarse_atomic_write,  ///< Promised not to reach host memory, where the hardware would drop it.
};

/// What a thread can ask about itself. Axes follow one another.
enum class Query : std::uint32_t {
  thread_x,
  thread_y,
  thread_z,
  block_x,
  block_y,
  block_z,
  lane,
  arguments,
  dispatch_packet,
  lds,
  scratch,
};

namespace hooks {

std::uint64_t query(Query what);

/// Whether a flat address lies in LDS, or in scratch memory.
bool is_in(Space space, std::uint64_t address);

/// Where the bytes at a kernel's address really are. Other threads may run first.
void* translate(std::uint64_t address, std::uint64_t bytes, std::uint32_t alignment, Space space,
                Access access);

/// These wait until the whole wave, or for a barrier the whole block, has come to the same `site`.
std::uint64_t read_lane(std::uint32_t site, std::uint64_t value, std::uint32_t lane);
std::uint64_t ballot(std::uint32_t site, std::uint64_t vote);
void barrier(std::uint32_t site);

void trap();
void unreachable();

}  // namespace hooks
}  // namespace standin::hip
