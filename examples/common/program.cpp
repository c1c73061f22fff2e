#include "program.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>

namespace examples {

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string frame_name(int frame, const std::string& extension) {
  std::array<char, 32> stem{};
  std::snprintf(stem.data(), stem.size(), "frame_%04d", frame);
  return stem.data() + extension;
}

void show_progress(int frame, int frames, double steps_per_second) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  if (!terminal && frame != frames && frame % ((frames + 9) / 10) != 0) return;
  const std::string bar(std::size_t{30} * frame / frames, '#');
  std::printf("[%-30s] frame %d of %d, %.0f steps/s%s", bar.c_str(), frame, frames,
              steps_per_second, terminal && frame != frames ? "  \r" : "\n");
  std::fflush(stdout);
}

}  // namespace examples
