// The files in npy/ were written by NumPy; npy/generate.py says how.
#include "tests/cli/command.hpp"
#include "tools/values.hpp"

namespace kiln::test {
namespace {

using Npy = Command;

std::string fixture(const std::string& name) {
  return read_text(KILN_TESTS "/cli/npy/" + name + ".npy");
}

cli::Array parse(const std::string& bytes) {
  std::istringstream stream(bytes);
  return cli::read_npy(stream, "x.npy");
}

std::string refusal(const std::string& bytes) {
  return error_of(ErrorCode::invalid_file, [&] { parse(bytes); });
}

std::string with_header(const std::string& header) {
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header;
}

TEST_F(Npy, EveryVersionOrderAndByteOrderGivesTheSameArray) {
  for (const std::string name : {"v1", "v2", "v3", "big_endian", "fortran"}) {
    EXPECT_EQ(contents_of("grid_" + name + ".npy"), "float32 [[0, 1, 2], [3, 4, 5]]") << name;
  }
  EXPECT_EQ(contents_of("cube_fortran_big_endian.npy"),
            "int16 [[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]], "
            "[[12, 13, 14, 15], [16, 17, 18, 19], [20, 21, 22, 23]]]");
}

TEST_F(Npy, ReadsEveryTypeAndShape) {
  for (const std::string type : {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32",
                                 "uint64", "float16", "float32", "float64"}) {
    EXPECT_EQ(contents_of(type + ".npy"), type + " [1, 2, 100]");
  }
  EXPECT_EQ(contents_of("bool.npy"), "bool [true, false, true]");
  EXPECT_EQ(contents_of("rank0.npy"), "float32 2.5");
  EXPECT_EQ(contents_of("raw.npy"), "struct of 8 bytes [0000c03f07000000, 0000204008000000]");
  EXPECT_EQ(parse(fixture("empty_grid")).shape, (Shape{2, 0}));
}

TEST_F(Npy, WritesWhatNumPyWrites) {
  for (const char* name : {"grid_v1", "rank0", "empty", "empty_grid", "bool", "uint8", "raw"}) {
    const cli::Array array = parse(fixture(name));
    std::string written = cli::npy_preamble(array.dtype, array.shape);
    for (const std::byte byte : array.bytes) written += static_cast<char>(byte);
    EXPECT_EQ(written, fixture(name)) << name;
  }
}

TEST_F(Npy, ReadsHeadersOfOtherWriters) {
  const std::string header = R"({"shape":(2L,),"fortran_order":False,"descr":"|b1"})";
  EXPECT_THAT(parse(with_header(header) + "\xff" + '\0').bytes,
              ElementsAre(std::byte{1}, std::byte{0}));
}

TEST_F(Npy, EveryTruncationIsCalledOne) {
  const std::string whole = fixture("grid_v2");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THAT(refusal(whole.substr(0, size)), HasSubstr("'x.npy': it is truncated")) << size;
  }
}

TEST_F(Npy, SaysWhyAFileIsRefused) {
  const std::string start = "{'descr': '<f8', 'fortran_order': True, 'shape': ";
  for (const auto& [bytes, reason] : std::vector<std::pair<std::string, std::string>>{
           {fixture("structured"), "structured array"},
           {fixture("complex"), "'<c16' holds complex numbers"},
           {fixture("strings"), "strings"},
           {fixture("dates"), "dates"},
           {fixture("objects"), "Python objects"},
           {fixture("rank9"), "at most 8 axes"},
           {fixture("bool") + fixture("bool"), "one array per file"},
           {"PK\x03\x04", ".npz archive"},
           {"1,2,3\n4,5,6\n", "not a .npy file"},
           {fixture("bool").replace(6, 1, "\x04"), "version 4.0"},
           {fixture("grid_v2").replace(8, 4, "\xff\xff\xff\xff"), "the limit is 65535"},
           {with_header(start + "(-1,)}"), "an extent from 0"},
           {with_header(start + "(1000000000000,)}"), "takes 8000000000000 bytes, and it has 0"},
           {with_header(start + "(4294967296, 4294967296)}"), "2^63"},
           {with_header(start + "(4611686018427387904,)}"), "2^63"},
           {with_header(start + "(), 'shape': ()}"), "repeats 'shape'"},
           {with_header("{'descr': '<f8'}"), "is not just"}}) {
    EXPECT_THAT(refusal(bytes), HasSubstr(reason));
  }
}

}  // namespace
}  // namespace kiln::test
