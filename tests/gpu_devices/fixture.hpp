// Runs the shipped back ends on the stand-in that KILN_TEST_STANDIN names, with two devices.
#pragma once

#include <array>

#include "tests/gpu_devices/support.hpp"
#include "tests/standins/common/control.hpp"

namespace kiln::gpu_test {

struct Table {
  std::array<int, 1000> values;
};
/// look_up adds `value` + i to element i.
Table table_from(int value);

/// "cuda", "hip5" or "hip6".
std::string standin_name();
bool is_cuda();
/// Of two spellings, the one for this stand-in.
const char* pick(const char* cuda, const char* hip);
std::string device_name(int ordinal = 0);
const standin::Control& control();

/// Another library in the process, which uses the driver directly. Its device is current while it
/// lives, and it gives back all that it made.
class OtherLibrary {
 public:
  explicit OtherLibrary(int ordinal = 0);
  ~OtherLibrary();
  OtherLibrary(const OtherLibrary&) = delete;
  OtherLibrary& operator=(const OtherLibrary&) = delete;

  bool is_current() const;
  /// It is not ordered with the default stream.
  void* create_stream();
  int* allocate(int count);
  /// These two only queue their work.
  void set_bytes(void* data, int byte, int count, void* stream) const;
  void copy(void* to, const void* from, int count, void* stream) const;
  Ints read(const void* data, int count, void* stream) const;

 private:
  int ordinal_;
  void* context_ = nullptr;
  std::vector<void*> streams_;
  std::vector<void*> memory_;
};

/// What set_bytes() with 1 makes of an int.
inline constexpr int kOnes = 0x01010101;

/// Fails a test that leaves a resource or a violation behind.
class Gpu : public testing::Test {
 protected:
  void TearDown() override;
};

Module kernels_on(const Executor& executor);

using Calls = std::map<std::string, int>;
/// The driver's calls during `action`, less those that only choose the device or clear an error.
Calls calls_during(const std::function<void()>& action);
const char* launch_call();

}  // namespace kiln::gpu_test
