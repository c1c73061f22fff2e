// A session with a server of Kiln's or of TVM's. To launch kernels on a remote device, an
// Executor("rpc://host:9090/cuda") is all that is needed.
#pragma once

#include <cstdint>
#include <kiln/export.hpp>
#include <kiln/module.hpp>
#include <kiln/time_evaluator.hpp>
#include <memory>
#include <string_view>
#include <vector>

namespace kiln {
namespace detail {
class SessionState;
}  // namespace detail

/// The numbers are TVM's.
enum class DeviceAttribute : std::uint8_t {
  exists = 0,
  compute_version = 4,
  name = 5,
  compute_units = 7,
  architecture = 10,
  driver_version = 12,
  memory_bytes = 14,
};

/// Each call is a round trip, and calls from several threads take turns. The connection lasts as
/// long as anything that came from it. Once it is lost, each call throws device_lost.
class KILN_API RemoteSession {
 public:
  /// Takes a remote device's URL, and ignores its device. Throws device_unavailable.
  explicit RemoteSession(std::string_view url);

  /// Files in the session's own folder.
  void upload(std::string_view name, Bytes bytes) const;
  std::vector<std::byte> download(std::string_view name) const;
  void remove(std::string_view name) const;

  /// An uploaded module file or library.
  Module load_module(std::string_view name) const;
  /// One of the server's global functions. Throws not_found.
  Function function(std::string_view name) const;

  /// A tensor for this session's functions. Here it can only be sliced, and copied to and from the
  /// host's memory, where it is row-major.
  Tensor empty(const Shape& shape, const DataType& dtype, DeviceId device = {}) const;

  /// Waits for the work that calls have queued on a device.
  void wait(DeviceId device = {}) const;
  /// None if the server does not know it.
  Value attribute(DeviceAttribute attribute, DeviceId device = {}) const;

  /// As a TimeEvaluator on the server, for a function of one of this session's modules.
  std::vector<double> time(const Module& module, std::string_view name, Values arguments,
                           const TimeEvaluatorOptions& options = {}, DeviceId device = {}) const;

 private:
  std::shared_ptr<detail::SessionState> state_;
};

}  // namespace kiln
