// A device that keeps its memory on the CPU, and describes itself as any other.
#pragma once

#include <kiln/backend.hpp>
#include <memory>
#include <utility>
#include <vector>

#include "tests/bench/faulty_device.hpp"

namespace kiln::bench {

/// Runs nothing, and keeps the images that it is given.
class ImageCollector : public FaultyDevice {
 public:
  explicit ImageCollector(DeviceInfo info)
      : FaultyDevice(open_device("cpu"), false), info_(std::move(info)) {}

  const std::vector<Image>& images() const { return images_; }

  const DeviceInfo& info() const override { return info_; }
  ImageId load(const Image& image) override {
    images_.push_back(image);
    return static_cast<ImageId>(images_.size());
  }
  void unload(ImageId /*image*/) noexcept override {}
  SequenceId record(std::span<const Command> /*commands*/) override { return {}; }
  void discard(SequenceId /*sequence*/) noexcept override {}

 private:
  DeviceInfo info_;
  std::vector<Image> images_;
};

}  // namespace kiln::bench
