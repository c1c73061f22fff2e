// The devices of one session, by DLPack's numbers.
#pragma once

#include <kiln/executor.hpp>
#include <map>

namespace kiln::remote {

inline constexpr DeviceId kHost{1, 0};

class Devices {
 public:
  /// Opens it at its first use. Throws device_unavailable.
  const Executor& executor(DeviceId device);

  /// Of a tensor that one of these executors holds.
  DeviceId device_of(const Tensor& tensor) const;

  /// The answer to TVM's question number `kind`, or none.
  Value attribute(DeviceId device, std::int64_t kind);

 private:
  std::map<std::pair<int, int>, Executor> executors_;
};

}  // namespace kiln::remote
