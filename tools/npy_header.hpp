#pragma once

#include <kiln/data_type.hpp>
#include <string_view>

namespace kiln::cli {

struct NpyHeader {
  DataType dtype;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

/// Reads the Python dictionary in a .npy file. Throws with the reason alone.
NpyHeader parse_npy_header(std::string_view text);

}  // namespace kiln::cli
