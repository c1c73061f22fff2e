// A CPU device with the fixture loaded, and what the tests need to drive it.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <kiln/backend.hpp>
#include <kiln/error.hpp>
#include <thread>

#include "tests/cpu/fixture.hpp"

namespace kiln::cpu {

inline Image fixture_image() {
  Image image{.target = {"x86-64"}};
  for (const char* name : {"cheap", "looping", "cheap_sum", "looping_sum", "mix"}) {
    image.entries.push_back({.kernel = name, .symbol = name});
  }
  image.code.resize(std::filesystem::file_size(FIXTURE));
  std::ifstream(FIXTURE, std::ios::binary)
      .read(reinterpret_cast<char*>(image.code.data()), std::ssize(image.code));
  return image;
}

struct Rig {
  explicit Rig(const ExecutorOptions& options)
      : device(open_device("cpu", options)), image(device->load(fixture_image())) {}

  /// It points into `arguments`.
  LaunchCommand command(FixtureEntry entry, std::int64_t items, FixtureArguments& arguments) const {
    arguments.header.extent[0] = items;
    return {.image = image,
            .entry = static_cast<std::uint32_t>(entry),
            .rank = 1,
            .arguments = std::as_bytes(std::span(&arguments, 1))};
  }

  void launch(FixtureEntry entry, std::int64_t items, FixtureArguments arguments) const {
    device->submit(command(entry, items, arguments));
  }

  void wait() const { device->wait(device->mark(), std::nullopt); }
  bool poll() const { return device->wait(device->mark(), std::chrono::nanoseconds(0)); }

  std::shared_ptr<Device> device;
  ImageId image;
};

/// Waits for a condition, with a guard against hangs.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

/// Holds up a queue that has workers until it is opened.
struct Gate {
  explicit Gate(const Rig& rig) { rig.launch(FixtureEntry::looping, 1, {.body = &body}); }

  std::atomic<bool> open{false};
  Body body = [this](std::int64_t, std::int64_t) {
    EXPECT_TRUE(eventually([this] { return open.load(); }));
    return 0.0F;
  };
};

inline void expect_error(ErrorCode code, std::string_view part, const std::function<void()>& act) {
  try {
    act();
    ADD_FAILURE() << "no error that says " << part;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    EXPECT_NE(std::string_view(error.what()).find(part), std::string_view::npos) << error.what();
  }
}

}  // namespace kiln::cpu
