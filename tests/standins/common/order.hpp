// The seeded order in which blocks and threads run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace standin {

class Order {
 public:
  explicit Order(std::uint64_t seed) : state_(seed) {}

  /// The next of a SplitMix64 sequence.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t below(std::uint64_t limit) { return next() % limit; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

  /// Calls `visit` once with each number below `count`, in a scattered order, using no memory.
  template <class Visit>
  void scatter(std::uint64_t count, Visit&& visit) {
    if (count == 0) return;
    std::uint64_t step = below(count) + 1;
    while (std::gcd(step, count) != 1) ++step;
    std::uint64_t at = below(count);
    for (std::uint64_t done = 0; done < count; ++done, at = (at + step) % count) visit(at);
  }

 private:
  std::uint64_t state_;
};

}  // namespace standin
