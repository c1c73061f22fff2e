#include "compiler/cpu/lanes/transpose.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <array>

namespace kiln::compiler::lanes {

using llvm::Value;
using Vectors = Transposer::Vectors;

Transposer::Transposer(llvm::IRBuilder<>& builder, int lanes, int number_bytes, int record_size)
    : builder_(builder),
      lanes_(lanes),
      word_size_(std::min(16 / number_bytes, lanes)),
      record_size_(record_size) {}

// Row r holds the r-th word of each word's worth of lanes.
Vectors Transposer::to_members(const Vectors& words) const {
  Vectors rows;
  for (int row = 0; row < record_size_; ++row) {
    Vectors parts;
    for (int word = row; word < word_count(); word += record_size_) parts.push_back(words[word]);
    rows.push_back(recut(parts, lanes_)[0]);
  }
  return split(rows);
}

Vectors Transposer::to_words(const Vectors& members) const {
  const Vectors by_row = recut(join(members), word_size_);
  Vectors words(word_count());
  for (int word = 0; word < word_count(); ++word) {
    words[word] = by_row[(word % record_size_ * (lanes_ / word_size_)) + (word / record_size_)];
  }
  return words;
}

Vectors Transposer::recut(const Vectors& vectors, int size) const {
  const auto given =
      static_cast<int>(llvm::cast<llvm::FixedVectorType>(vectors[0]->getType())->getNumElements());
  if (given == size) return vectors;
  Vectors cut;
  for (int at = 0; at < given * std::ssize(vectors); at += size) {
    if (given < size) {
      cut.push_back(llvm::concatenateVectors(
          builder_, llvm::ArrayRef(vectors).slice(at / given, size / given)));
    } else {
      cut.push_back(builder_.CreateShuffleVector(vectors[at / given],
                                                 llvm::createSequentialMask(at % given, size, 0)));
    }
  }
  return cut;
}

Value* Transposer::pick(const Vectors& from, Source source) const {
  Value* result = nullptr;
  std::vector<int> picks(lanes_, llvm::PoisonMaskElem);
  for (int vector = 0; vector < std::ssize(from); ++vector) {
    for (int lane = 0; lane < lanes_; ++lane) {
      const auto [wanted, place] = source(lane % word_size_);
      if (wanted != vector) continue;
      picks[lane] = (vector == 0 ? 0 : lanes_) + (lane - (lane % word_size_)) + place;
    }
    if (vector == 0) {
      result = from[0];
      continue;
    }
    result = builder_.CreateShuffleVector(result, from[vector], picks);
    for (int lane = 0; lane < lanes_; ++lane) {
      if (picks[lane] != llvm::PoisonMaskElem) picks[lane] = lane;
    }
  }
  return result;
}

// Parting the even numbers from the odd takes one shuffle a vector, so that is done where it can.
Vectors Transposer::split(const Vectors& rows) const {
  const auto count = static_cast<int>(rows.size());
  const auto place_of = [&](int number) {
    return std::pair(number / word_size_, number % word_size_);
  };
  Vectors members(count);
  if (count % 2 != 0) {
    for (int member = 0; member < count; ++member) {
      members[member] = pick(rows, [&](int place) { return place_of((place * count) + member); });
    }
    return members;
  }
  for (const int odd : {0, 1}) {
    Vectors half;
    for (int row = 0; row < count; row += 2) {
      half.push_back(
          pick({rows[row], rows[row + 1]}, [&](int place) { return place_of((2 * place) + odd); }));
    }
    for (const auto [index, member] : llvm::enumerate(split(half))) {
      members[(2 * index) + odd] = member;
    }
  }
  return members;
}

Vectors Transposer::join(const Vectors& members) const {
  const auto count = static_cast<int>(members.size());
  const auto interleave = [&](const Vectors& from, Vectors& rows) {
    const auto size = static_cast<int>(from.size());
    for (int row = 0; row < size; ++row) {
      rows.push_back(pick(from, [&](int place) {
        const int number = (row * word_size_) + place;
        return std::pair(number % size, number / size);
      }));
    }
  };
  Vectors rows;
  if (count % 2 != 0) {
    interleave(members, rows);
    return rows;
  }
  std::array<Vectors, 2> halves;
  for (int member = 0; member < count; ++member) halves[member % 2].push_back(members[member]);
  const Vectors even = join(halves[0]);
  const Vectors odd = join(halves[1]);
  for (int row = 0; row < count / 2; ++row) interleave({even[row], odd[row]}, rows);
  return rows;
}

}  // namespace kiln::compiler::lanes
