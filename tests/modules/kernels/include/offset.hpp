#pragma once

// The build defines it. Any other value fails the tests.
#ifndef OFFSET
#define OFFSET 0
#endif

inline constexpr int kOffset = OFFSET;
