// A vendor's driver, reduced to the calls that CUDA and HIP have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/device.hpp>
#include <span>
#include <string>

#include "backends/gpu/geometry.hpp"

namespace kiln::gpu {

/// One of the driver's objects, or an address in memory that it gave out.
using Handle = void*;

/// What a driver's function returned. 0 is success.
struct Status {
  int code = 0;
  const char* call = "";

  bool ok() const { return code == 0; }
};

enum class Failure : std::uint8_t { not_ready, out_of_memory, bad_image, lost, other };

/// One GPU, as its driver describes it.
struct Chip {
  DeviceInfo info;  ///< Its id, ordinal and preference are the back end's to fill in.
  Limits limits;
  bool reaches_host_memory = false;  ///< Kernels can use what malloc gave out.
};

/// What a driver may lack.
struct Abilities {
  bool timing = false;
  bool occupancy = false;
  bool pointer_queries = false;
  bool graphs = false;
};

/// A device that the driver keeps ready.
struct Session {
  int device = 0;
  Handle context = nullptr;
};

/// What enter() changed on the calling thread.
struct Visit {
  bool switched = false;
  int previous_device = 0;
};

/// Any thread may call it. From allocate_device() on, calls act on the session that it has entered.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual Abilities abilities() const = 0;
  /// The name of a failure's code, or null.
  virtual const char* error_name(int code) const = 0;
  /// Says what a failure means, and clears it where another library might take it for its own.
  virtual Failure acknowledge(int code) const = 0;

  virtual int device_count() const = 0;
  /// Throws device_unavailable if Kiln cannot use the device.
  virtual Chip describe(int ordinal) const = 0;

  virtual Status open(int ordinal, Session& session) const = 0;
  virtual Status close(const Session& session) const = 0;
  virtual Status enter(const Session& session, Visit& visit) const = 0;
  virtual Status leave(const Visit& visit) const = 0;

  virtual Status allocate_device(Handle& memory, std::size_t bytes) const = 0;
  virtual Status free_device(Handle memory) const = 0;
  virtual Status allocate_pinned(Handle& memory, std::size_t bytes) const = 0;
  virtual Status free_pinned(Handle memory) const = 0;
  /// Whether the driver knows `address` as memory that a device can reach.
  virtual Status knows_address(const void* address, bool& known) const = 0;
  virtual Status copy(Handle to, const void* from, std::size_t bytes, Handle stream) const = 0;
  virtual Status zero(Handle to, std::size_t bytes, Handle stream) const = 0;

  /// `log` receives what the driver has to say about code that it refuses.
  virtual Status load_module(Handle& module, std::span<const std::byte> code,
                             std::string& log) const = 0;
  virtual Status unload_module(Handle module) const = 0;
  virtual Status find_function(Handle& function, Handle module, const char* name) const = 0;
  virtual Status best_occupancy(Handle function, int& blocks, int& block_threads) const = 0;
  virtual Status launch(Handle function, const Dim3& grid, const Dim3& block,
                        std::span<std::byte> parameter, Handle stream) const = 0;

  /// The stream is not ordered with the default one.
  virtual Status create_stream(Handle& stream) const = 0;
  virtual Status destroy_stream(Handle stream) const = 0;
  virtual Status wait_for_stream(Handle stream) const = 0;
  virtual Status follow_event(Handle stream, Handle event) const = 0;

  virtual Status create_event(Handle& event, bool timed) const = 0;
  virtual Status destroy_event(Handle event) const = 0;
  virtual Status record_event(Handle event, Handle stream) const = 0;
  virtual Status poll_event(Handle event) const = 0;
  virtual Status wait_for_event(Handle event) const = 0;
  virtual Status time_between(Handle start, Handle end, float& milliseconds) const = 0;

  /// The capture restricts no other call, on this thread or any other.
  virtual Status begin_capture(Handle stream) const = 0;
  virtual Status end_capture(Handle stream, Handle& graph) const = 0;
  virtual Status destroy_graph(Handle graph) const = 0;
  virtual Status instantiate(Handle& executable, Handle graph) const = 0;
  virtual Status launch_executable(Handle executable, Handle stream) const = 0;
  virtual Status destroy_executable(Handle executable) const = 0;
};

/// "cuInit failed with CUDA_ERROR_NO_DEVICE (100)".
std::string describe_failure(const Driver& driver, const Status& status);

/// Throws device_unavailable for a failure.
void check_available(const Driver& driver, const Status& status);

}  // namespace kiln::gpu
