#include <kiln/kernel.hpp>

KILN_KERNEL int seven() { return 7; }
