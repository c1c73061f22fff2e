#include "scene.hpp"

#include <algorithm>
#include <numbers>

namespace molecules {
namespace {

constexpr float kSpacing = 1.12f;  // Where neighbours neither push nor pull.
constexpr float kRowHeight = kSpacing * std::numbers::sqrt3_v<float> / 2;
constexpr float kSpeed = 1.7f;

}  // namespace

Scene::Scene(int count) {
  const float area = static_cast<float>(count) / 2 * kSpacing * kRowHeight;
  const float radius = std::sqrt(area / std::numbers::pi_v<float>);
  box.cells = std::max(3, static_cast<int>(std::ceil((6 * radius + 2 * kCutoff) / kCellSide)));
  const Vec2 middle(box.side() / 2, box.side() / 2);
  const Vec2 apart = Vec2(0.92f, 0.392f) * (radius + 0.75f);
  const int reach = static_cast<int>(2 * radius / kRowHeight);
  for (int row = -reach; row <= reach; ++row) {
    for (int column = -reach; column <= reach; ++column) {
      const auto up = static_cast<float>(row);
      const Vec2 place(kSpacing * (static_cast<float>(column) + up / 2), kRowHeight * up);
      if (squared_norm(place) > radius * radius) continue;
      atoms.push_back({middle - apart + place, Vec2(kSpeed, 0)});
      atoms.push_back({middle + apart + Vec2(place[1], place[0]), Vec2(-kSpeed, 0)});
    }
  }
}

}  // namespace molecules
