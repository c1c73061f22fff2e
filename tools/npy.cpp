#include "tools/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "tools/npy_header.hpp"
#include "tools/refuse.hpp"

namespace kiln::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 65535;
constexpr bool kBigEndianHost = std::endian::native == std::endian::big;

std::string read_up_to(std::istream& stream, std::size_t count) {
  std::string text(count, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(count));
  text.resize(static_cast<std::size_t>(stream.gcount()));
  return text;
}

std::string read_header_part(std::istream& stream, std::size_t count) {
  std::string text = read_up_to(stream, count);
  if (text.size() < count) refuse(ErrorCode::invalid_file, "it is truncated within its header");
  return text;
}

NpyHeader read_header(std::istream& stream) {
  const std::string magic = read_up_to(stream, kMagic.size());
  if (magic.starts_with("PK")) {
    refuse(ErrorCode::invalid_file, "it is an .npz archive; write each array with numpy.save");
  }
  if (!kMagic.starts_with(magic)) {
    refuse(ErrorCode::invalid_file, "it is not a .npy file, as numpy.save writes");
  }
  const std::string version = read_header_part(stream, 2);
  const unsigned major = static_cast<unsigned char>(version[0]);
  const unsigned minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    refuse(ErrorCode::invalid_file, "it has version {}.{}, and 1.0 to 3.0 are read", major, minor);
  }
  std::size_t length = 0;
  unsigned shift = 0;
  for (const char byte : read_header_part(stream, major == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > kMaxHeaderBytes) {
    refuse(ErrorCode::invalid_file, "its header has {} bytes, and the limit is {}", length,
           kMaxHeaderBytes);
  }
  return parse_npy_header(read_header_part(stream, length));
}

// Nothing for a pipe.
std::optional<std::size_t> bytes_left(std::istream& stream) {
  const std::streampos here = stream.tellg();
  if (here < 0) return std::nullopt;
  const std::streampos end = stream.seekg(0, std::ios::end).tellg();
  stream.seekg(here);
  return static_cast<std::size_t>(end - here);
}

std::vector<std::byte> read_elements(std::istream& stream, const NpyHeader& header) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(header.shape.count(), header.dtype.size, &product)) {
    refuse(ErrorCode::invalid_file, "its shape {} takes over 2^63 bytes", header.shape.to_string());
  }
  const auto size = static_cast<std::size_t>(product);
  const auto truncated = [&](std::size_t found) {
    refuse(ErrorCode::invalid_file, "it is truncated: {}{} takes {} bytes, and it has {}",
           header.dtype.to_string(), header.shape.to_string(), size, found);
  };
  const std::optional<std::size_t> left = bytes_left(stream);
  if (left && *left < size) truncated(*left);

  constexpr std::size_t kFirstBlock = 65536;
  std::vector<std::byte> bytes;
  while (bytes.size() < size) {
    const std::size_t done = bytes.size();
    bytes.resize(left ? size : std::min(size, std::max(2 * done, kFirstBlock)));
    if (!stream.read(reinterpret_cast<char*>(&bytes[done]),
                     static_cast<std::streamsize>(bytes.size() - done))) {
      truncated(done + static_cast<std::size_t>(stream.gcount()));
    }
  }
  if (stream.peek() != std::istream::traits_type::eof()) {
    refuse(ErrorCode::invalid_file, "bytes follow its array; save one array per file");
  }
  return bytes;
}

std::vector<std::byte> to_row_major(const Array& column_major) {
  const Shape& shape = column_major.shape;
  const std::size_t size = column_major.dtype.size;
  Shape strides = shape;
  std::int64_t stride = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  std::vector<std::byte> bytes(column_major.bytes.size());
  std::array<std::int64_t, Shape::kMaxRank> index{};
  std::int64_t source = 0;
  for (std::size_t done = 0; done < bytes.size(); done += size) {
    std::memcpy(&bytes[done], &column_major.bytes[source * size], size);
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      source += strides[axis];
      if (++index[axis] < shape[axis]) break;
      source -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return bytes;
}

char type_code(TypeKind kind) {
  switch (kind) {
    case TypeKind::signed_int:
      return 'i';
    case TypeKind::unsigned_int:
      return 'u';
    case TypeKind::floating:
      return 'f';
    case TypeKind::boolean:
      return 'b';
    case TypeKind::structure:
      break;
  }
  return 'V';
}

}  // namespace

Array read_npy(std::istream& stream, std::string_view name) {
  try {
    const NpyHeader header = read_header(stream);
    Array array{header.dtype, header.shape, read_elements(stream, header)};
    if (header.big_endian != kBigEndianHost && array.dtype.kind != TypeKind::structure) {
      for (auto at = array.bytes.begin(); at != array.bytes.end(); at += array.dtype.size) {
        std::reverse(at, at + array.dtype.size);
      }
    }
    // NumPy takes any nonzero byte as true, and C++ only 1.
    if (array.dtype.kind == TypeKind::boolean) {
      for (std::byte& value : array.bytes) value = static_cast<std::byte>(value != std::byte{0});
    }
    if (header.fortran_order) array.bytes = to_row_major(array);
    return array;
  } catch (const Error& error) {
    refuse(ErrorCode::invalid_file, "cannot read '{}': {}", name, error.what());
  }
}

std::string npy_preamble(const DataType& dtype, const Shape& shape) {
  std::string extents;
  for (const std::int64_t extent : shape) {
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  }
  const bool ordered = dtype.size > 1 && dtype.kind != TypeKind::structure;
  const char order = kBigEndianHost ? '>' : '<';
  std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", ordered ? order : '|',
      type_code(dtype.kind), dtype.size, extents, shape.rank() == 1 ? "," : "");

  // The format asks for the elements to start at a multiple of 64.
  constexpr std::size_t kAlignment = 64;
  const std::size_t before = kMagic.size() + 4;
  header.append(kAlignment - 1 - ((before + header.size()) % kAlignment), ' ');
  header += '\n';
  return std::string(kMagic) + '\x01' + '\x00' + static_cast<char>(header.size() & 0xffU) +
         static_cast<char>(header.size() >> 8U) + header;
}

}  // namespace kiln::cli
