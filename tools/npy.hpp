// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <cstddef>
#include <istream>
#include <kiln/data_type.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// Row-major, in this machine's byte order. NumPy's raw type, such as "V36", is a struct.
struct Array {
  DataType dtype;
  Shape shape;
  std::vector<std::byte> bytes;

  friend bool operator==(const Array&, const Array&) = default;
};

/// Throws invalid_file with `name` and the reason. It allocates only for bytes that are there.
Array read_npy(std::istream& stream, std::string_view name);

/// What precedes an array's bytes in its file.
std::string npy_preamble(const DataType& dtype, const Shape& shape);

}  // namespace kiln::cli
