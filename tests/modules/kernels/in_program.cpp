#include <kiln/kernel.hpp>
#include <offset.hpp>

KILN_KERNEL int answer(kiln::Const<int> step) { return kOffset + step; }
