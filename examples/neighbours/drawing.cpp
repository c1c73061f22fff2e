#include "drawing.hpp"

#include <algorithm>

namespace neighbours {
namespace {

using examples::Picture;
using Colour = Picture::Colour;

constexpr int kWidth = 960;
constexpr int kHeight = 480;
constexpr int kJoinedParticles = 9;

}  // namespace

Picture draw(const Scene& scene, const Search& search, const NeighbourLists& lists) {
  const float scale = kHeight / (2 * scene.gas.radius + 3);
  const auto project = [&](Vec2 position, float depth) {
    return Picture::Point(kWidth / 2.0f + scale * position[0], kHeight / 2.0f - scale * position[1],
                          depth);
  };
  Picture picture(kWidth, kHeight, {14, 19, 34});

  // A list's later entries are drawn in front, so its last one decides the colour.
  for (const auto& entry : search.entries()) {
    const Vec2 top_left(entry[0], entry[1] + 1);
    const float depth = 1000.0f - entry[2];
    picture.rectangle(project(top_left, depth) + Picture::Point(1, 1, 0),
                      project(top_left + Vec2(1, -1), depth),
                      Colour(22, 30, 52) + entry[2] * Colour(3, 4, 6));
  }

  const Colour lonely(44, 150, 232);
  const Colour crowded(255, 150, 60);
  const Colour white(255, 255, 255);
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const float crowding = std::clamp((static_cast<float>(lists[i].size()) - 14) / 12, 0.0f, 1.0f);
    picture.disc(project(scene.positions[i], 1), 0.09f * scale,
                 lonely + (crowded - lonely) * crowding);
  }
  for (int k = 1; k <= kJoinedParticles; ++k) {
    const std::size_t i = lists.size() * k / (kJoinedParticles + 1) - k;
    for (const int j : lists[i]) {
      picture.line(project(scene.positions[i], 0), project(scene.positions[j], 2), white);
    }
  }
  return picture;
}

}  // namespace neighbours
