#include <cstdlib>

#include "platform/fail.hpp"
#include "tests/cpu/rig.hpp"

namespace kiln::cpu {
namespace {

// Offers one device while it has a preference, and opens the CPU with three threads for it.
struct GuestBackend final : Backend {
  std::vector<DeviceInfo> devices() override {
    if (!preference) fail(ErrorCode::device_unavailable, "no driver");
    return {{.id = "guest:4", .preference = *preference}};
  }

  std::shared_ptr<Device> open(std::string_view address, const ExecutorOptions&) override {
    devices();
    opened = address;
    return open_device("cpu", {.threads = 3});
  }

  std::optional<int> preference;
  std::string opened;
};

TEST(Registry, AProgramsOwnBackEndIsListedOpenedAndRanked) {
  unsetenv("KILN_DEVICE");
  static const auto guest = std::make_shared<GuestBackend>();
  if (guest.use_count() == 1) register_backend("guest", guest);
  EXPECT_EQ(list_backends().back().reason, "no driver");
  expect_error(ErrorCode::device_unavailable, "no driver", [] { open_device("guest"); });

  guest->preference = 5;
  open_device("auto");
  EXPECT_EQ(guest->opened, "");
  guest->preference = 20;
  open_device("auto");
  EXPECT_EQ(guest->opened, "4");
  open_device("guest://a:1/b");
  EXPECT_EQ(guest->opened, "//a:1/b");
  *guest = {};
}

TEST(Registry, AutoAsksOnlyBackEndsThatCouldWin) {
  struct Slow final : Backend {
    int preference_bound() override { return bound; }
    std::vector<DeviceInfo> devices() override {
      ++asked;
      return {};
    }
    std::shared_ptr<Device> open(std::string_view, const ExecutorOptions&) override { return {}; }

    int bound = 0;
    int asked = 0;
  };
  unsetenv("KILN_DEVICE");
  const auto slow = std::make_shared<Slow>();
  register_backend("slow", slow);
  slow->bound = open_device("cpu")->info().preference - 1;
  open_device("auto");
  EXPECT_EQ(slow->asked, 0);
  slow->bound = 1000;
  open_device("auto");
  EXPECT_EQ(slow->asked, 1);
}

TEST(Registry, RefusesTakenAndUnusableNames) {
  const auto guest = std::make_shared<GuestBackend>();
  expect_error(ErrorCode::invalid_argument, "already", [&] { register_backend("cpu", guest); });
  for (const char* name : {"", "auto", "a:b"}) {
    expect_error(ErrorCode::invalid_argument, "cannot name",
                 [&] { register_backend(name, guest); });
  }
  expect_error(ErrorCode::invalid_argument, "null", [] { register_backend("none", nullptr); });
}

TEST(Registry, ANamedDeviceNeverFallsBack) {
  expect_error(ErrorCode::device_unavailable, "named 'tpu' (back ends: cpu",
               [] { open_device("tpu:1"); });
  expect_error(ErrorCode::device_unavailable, "'cpu:1'", [] { open_device("cpu:1"); });
  setenv("KILN_DEVICE", "tpu", 1);
  expect_error(ErrorCode::device_unavailable, "KILN_DEVICE=tpu", [] { open_device("auto"); });
  EXPECT_EQ(open_device("cpu:0")->info().id, "cpu");
  setenv("KILN_DEVICE", "cpu", 1);
  EXPECT_EQ(open_device("auto")->info().id, "cpu");
  unsetenv("KILN_DEVICE");
}

}  // namespace
}  // namespace kiln::cpu
