// The thin <math.h> of kernels. <cmath> already declares its names globally.
#pragma once

#include <cmath>
