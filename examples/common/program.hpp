// What the examples' programs have in common: timing, progress and the names of frames.
#pragma once

#include <chrono>
#include <string>

namespace examples {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start);

/// Such as "frame_0012.png".
std::string frame_name(int frame, const std::string& extension);

/// A terminal gets one line that is rewritten, and a log gets ten.
void show_progress(int frame, int frames, double steps_per_second);

}  // namespace examples
