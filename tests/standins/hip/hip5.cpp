// What only libamdhip64.so.5 has.
#include "tests/standins/hip/api.hpp"

const int standin::hip::kVersion = 50221153;
