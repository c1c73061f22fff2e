// Between records, as memory holds them, and a vector for each member.
//
// x86 shuffles are cheap within 128 bits and dear across them. So records are cut into words of
// that size, and each word goes straight to the part of the register where its lanes lie.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

namespace kiln::compiler::lanes {

class Transposer {
 public:
  using Vectors = std::vector<llvm::Value*>;

  /// For one record in each lane, of `record_size` numbers.
  Transposer(llvm::IRBuilder<>& builder, int lanes, int number_bytes, int record_size);

  /// How many numbers a word holds, and how many words all the records take.
  int word_size() const { return word_size_; }
  int word_count() const { return lanes_ * record_size_ / word_size_; }

  /// A vector for each place in a record.
  Vectors to_members(const Vectors& words) const;
  Vectors to_words(const Vectors& members) const;

  /// Cuts the numbers of equal vectors into vectors of another size. Both are powers of two.
  Vectors recut(const Vectors& vectors, int size) const;

 private:
  // For a place in a word, the vector and the place in its word that the number comes from.
  using Source = llvm::function_ref<std::pair<int, int>(int)>;

  llvm::Value* pick(const Vectors& from, Source source) const;
  Vectors split(const Vectors& rows) const;
  Vectors join(const Vectors& members) const;

  llvm::IRBuilder<>& builder_;
  int lanes_;
  int word_size_;
  int record_size_;
};

}  // namespace kiln::compiler::lanes
