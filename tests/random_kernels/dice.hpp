#pragma once

#include <cstdint>
#include <initializer_list>
#include <kiln/kernel/random.hpp>
#include <vector>

namespace kiln::random_kernels {

/// Choices that, unlike those of <random>'s distributions, are the same with every library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed, 0) {}

  std::uint64_t bits() { return random_.next_uint64(); }
  int below(std::size_t bound) {
    return static_cast<int>(random_.below(static_cast<std::uint32_t>(bound)));
  }
  /// Both ends can come up.
  int between(int least, int most) { return least + below(most - least + 1); }
  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  Random random_;
};

}  // namespace kiln::random_kernels
