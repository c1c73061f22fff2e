// Fuzzes the .npy reader. Any input is refused as an invalid file, or else survives a round trip.
#include "tools/npy.hpp"

#include <cstdint>
#include <cstdlib>
#include <kiln/error.hpp>
#include <optional>
#include <sstream>

#include "tools/values.hpp"

namespace {

// Bytes that cannot be measured beforehand, as those of a pipe.
class Pipe : public std::streambuf {
 public:
  explicit Pipe(std::string& bytes) {
    setg(bytes.data(), bytes.data(), bytes.data() + bytes.size());
  }
};

std::optional<kiln::cli::Array> read(std::streambuf&& buffer) {
  try {
    std::istream stream(&buffer);
    return kiln::cli::read_npy(stream, "input");
  } catch (const kiln::Error& error) {
    if (error.code() != kiln::ErrorCode::invalid_file) throw;
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string input(data, data + size);
  const std::optional<kiln::cli::Array> array = read(std::stringbuf(input));
  if (array != read(Pipe(input))) std::abort();
  if (!array) return 0;
  kiln::cli::format_array(*array);
  std::string written = kiln::cli::npy_preamble(array->dtype, array->shape);
  for (const std::byte byte : array->bytes) written += static_cast<char>(byte);
  if (read(std::stringbuf(written)) != array) std::abort();
  return 0;
}
