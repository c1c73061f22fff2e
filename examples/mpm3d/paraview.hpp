#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model.hpp"

namespace mpm3d {

/// Frames for ParaView: a VTK PolyData file for each, and an index that gives their times.
class FrameSeries {
 public:
  static constexpr const char* kIndexName = "ring.pvd";

  explicit FrameSeries(std::filesystem::path folder);

  /// Also rewrites the index, so that a run which ends early can be opened.
  void add(double time, const std::vector<Particle>& particles);

 private:
  std::filesystem::path folder_;
  int frames_ = 0;
  std::string entries_;
};

}  // namespace mpm3d
