#include "checks.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <stdexcept>

namespace molecules {
namespace {

double kinetic_energy(const Snapshot& snapshot) {
  double total = 0;
  for (const Atom& atom : snapshot.atoms) total += squared_norm(atom.velocity) / 2;
  return total;
}

double potential_energy(const Snapshot& snapshot) {
  return std::accumulate(snapshot.energies.begin(), snapshot.energies.end(), 0.0);
}

kiln::Vec<double, 2> momentum(const Snapshot& snapshot) {
  kiln::Vec<double, 2> total{};
  for (const Atom& atom : snapshot.atoms) total += atom.velocity.cast<double>();
  return total;
}

}  // namespace

void check_momentum(const Snapshot& first, const Snapshot& last) {
  constexpr double kMostDrift = 1e-5;
  const double drift =
      norm(momentum(last) - momentum(first)) / static_cast<double>(first.atoms.size());
  if (!(drift <= kMostDrift)) {
    throw std::runtime_error("the mean velocity changed by " + std::to_string(drift));
  }
  std::printf("Momentum: the mean velocity changed by %.1e\n", drift);
}

// The measure is the first kinetic energy, since the zero of the potential one is arbitrary.
void check_energy(const Snapshot& first, const Snapshot& last) {
  constexpr double kMostDrift = 2e-3;
  const double scale = kinetic_energy(first);
  const double turned = (potential_energy(last) - potential_energy(first)) / scale;
  const double drift = (kinetic_energy(last) / scale) - 1 + turned;
  if (!(std::abs(drift) <= kMostDrift)) {
    throw std::runtime_error("the energy changed by " + std::to_string(100 * drift) + "%");
  }
  std::printf(
      "Energy: %.1f%% of the kinetic energy became potential, and the total changed by %.4f%%\n",
      100 * turned, 100 * drift);
}

void check_by_brute_force(const Box& box, const Snapshot& snapshot) {
  constexpr std::size_t kMostChecked = 2000;
  const std::vector<Atom>& atoms = snapshot.atoms;
  const std::size_t stride = std::max<std::size_t>(atoms.size() / kMostChecked, 1);
  for (std::size_t i = 0; i < atoms.size(); i += stride) {
    double energy = 0;
    for (std::size_t j = 0; j < atoms.size(); ++j) {
      const float squared = squared_norm(box.shortest(atoms[i].position - atoms[j].position));
      if (j != i && squared < kCutoff * kCutoff) energy += interact(squared).energy / 2;
    }
    if (!(std::abs(energy - snapshot.energies[i]) <= 1e-4)) {
      throw std::runtime_error("brute force finds another energy for atom " + std::to_string(i));
    }
  }
  std::puts("Brute force agrees");
}

}  // namespace molecules
