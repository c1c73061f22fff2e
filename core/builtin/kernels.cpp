// Kiln's own kernels. Those for tensors move words, and so serve every type.
#include <cstdint>
#include <kiln/kernel.hpp>

#include "algorithms_grouped.hpp"
#include "algorithms_serial.hpp"
#include "field_copies.hpp"

using kiln::Index;
using kiln::View;

template <class Word>
KILN_KERNEL void fill(Index<1> i, View<Word> to, Word value) {
  to[i] = value;
}

template <class Word>
KILN_KERNEL void fill_strided(Index<4> i, View<Word, 4> to, Word value) {
  to[i] = value;
}

template <class Word>
KILN_KERNEL void copy(Index<1> i, View<Word> to, View<const Word> from) {
  to[i] = from[i];
}

template <class Word>
KILN_KERNEL void copy_strided(Index<4> i, View<Word, 4> to, View<const Word, 4> from) {
  to[i] = from[i];
}

#define KILN_FOR_WORD(Word)                                   \
  template void fill(Index<1>, View<Word>, Word);             \
  template void fill_strided(Index<4>, View<Word, 4>, Word);  \
  template void copy(Index<1>, View<Word>, View<const Word>); \
  template void copy_strided(Index<4>, View<Word, 4>, View<const Word, 4>)

KILN_FOR_WORD(std::uint8_t);
KILN_FOR_WORD(std::uint16_t);
KILN_FOR_WORD(std::uint32_t);
KILN_FOR_WORD(std::uint64_t);
