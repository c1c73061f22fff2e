#include "strobe.hpp"

#include <algorithm>
#include <span>

namespace mpm3d {
namespace {

using examples::Picture;
using Colour = Picture::Colour;

constexpr int kWidth = 960;
constexpr int kHeight = 420;
constexpr float kPixelsPerMetre = 300;
constexpr int kSlices = 50;

/// A parallel projection, from a little above and to the right.
Picture::Point project(Vec3 position) {
  static const Vec3 kAway = normalized(Vec3(-0.2f, 1, -0.3f));
  static const Vec3 kRight = normalized(cross(kAway, Vec3::unit(2)));
  static const Vec3 kDown = cross(kAway, kRight);
  const Vec3 from_centre = (position - Vec3(0.2f, 0, 0.42f)) * kPixelsPerMetre;
  return {kWidth / 2.0f + dot(from_centre, kRight), kHeight / 2.0f + dot(from_centre, kDown),
          dot(from_centre, kAway)};
}

/// The floor hides nothing, so it is drawn far behind.
Picture::Point on_floor(float x, float y) { return project({x, y, 0}) + Vec3(0, 0, 1e4f); }

}  // namespace

Strobe::Strobe() : picture_(kWidth, kHeight, {14, 19, 34}) {
  const Colour colour(40, 50, 76);
  for (int i = -8; i <= 10; ++i)
    picture_.line(on_floor(0.2f * i, -0.6f), on_floor(0.2f * i, 0.6f), colour);
  for (int i = -3; i <= 3; ++i)
    picture_.line(on_floor(-1.6f, 0.2f * i), on_floor(2, 0.2f * i), colour);
}

void Strobe::add_particles(const std::vector<Particle>& particles, float cell) {
  const float radius = 0.45f * cell * kPixelsPerMetre;
  const Colour relaxed(44, 150, 232);
  const Colour strained(255, 150, 60);
  const Vec3 light = normalized(Vec3(-0.4f, -0.7f, 0.6f));
  const std::size_t slice_size = particles.size() / kSlices;
  for (std::size_t first = 0; first < particles.size(); first += slice_size) {
    // The surface faces away from the middle of the tube.
    const auto slice =
        std::span(particles).subspan(first, std::min(slice_size, particles.size() - first));
    Vec3 middle = Vec3::zero();
    for (const Particle& p : slice) middle += p.position / slice.size();

    for (const Particle& p : slice) {
      const float strain = norm(transpose(p.deformation) * p.deformation - Mat3::identity());
      const Colour colour = relaxed + (strained - relaxed) * std::min(2 * strain, 1.0f);
      const float brightness = 0.7f + 0.45f * dot(p.position - middle, light) / kTubeRadius;
      picture_.disc(project(p.position), radius, brightness * colour);
      picture_.disc(on_floor(p.position[0], p.position[1]), radius, {4, 6, 12});
    }
  }
}

void Strobe::add_blocks(const std::vector<Vec3>& corners, float edge) {
  for (const Vec3& corner : corners) {
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 u = edge * Vec3::unit((axis + 1) % 3);
      const Vec3 v = edge * Vec3::unit((axis + 2) % 3);
      for (const Vec3& from : {corner, corner + u, corner + v, corner + u + v}) {
        picture_.line(project(from), project(from + edge * Vec3::unit(axis)), {120, 136, 160});
      }
    }
  }
}

}  // namespace mpm3d
