#pragma once

inline constexpr int kOffset = OFFSET;
