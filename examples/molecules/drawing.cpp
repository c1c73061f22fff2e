#include "drawing.hpp"

#include <algorithm>

namespace molecules {

using examples::Picture;

Picture draw(const Box& box, const std::vector<Snapshot>& snapshots) {
  constexpr int kSide = 400;
  constexpr float kCrystalEnergy = -2.9f;
  const Picture::Colour bound(44, 150, 232);
  const Picture::Colour loose(255, 120, 60);
  const float scale = kSide / box.side();
  Picture picture(kSide * static_cast<int>(snapshots.size()), kSide, {14, 19, 34});
  float left = 0;
  for (const Snapshot& snapshot : snapshots) {
    if (left != 0) picture.line({left, 0, 0}, {left, kSide, 0}, {70, 80, 105});
    for (std::size_t i = 0; i < snapshot.atoms.size(); ++i) {
      const Vec2 at = snapshot.atoms[i].position * scale;
      const float freedom = std::clamp(2 * (1 - snapshot.energies[i] / kCrystalEnergy), 0.0f, 1.0f);
      picture.disc({left + at[0], kSide - at[1], 1}, std::max(0.5f * scale, 0.7f),
                   bound + (loose - bound) * freedom);
    }
    left += kSide;
  }
  return picture;
}

}  // namespace molecules
