// The thin <stddef.h> of kernels.
#pragma once

using size_t = __SIZE_TYPE__;
using ptrdiff_t = __PTRDIFF_TYPE__;

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
