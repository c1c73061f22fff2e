// Runs add_one of a library through a RemoteSession, for tvm_test.py.
//
//   test-remote-client URL LIBRARY
#include <fstream>
#include <iostream>
#include <kiln/remote.hpp>
#include <numeric>
#include <sstream>

int main(int /*argc*/, char** argv) try {
  std::ostringstream file;
  file << std::ifstream(argv[2], std::ios::binary).rdbuf();
  const kiln::Bytes bytes = std::as_bytes(std::span(file.view()));
  const kiln::RemoteSession session(argv[1]);
  session.upload("lib.so", bytes);
  const bool is_same = std::ranges::equal(session.download("lib.so"), bytes);
  const kiln::Module library = session.load_module("lib.so");

  std::vector<float> values(1024);
  std::iota(values.begin(), values.end(), 0.0F);
  const kiln::Tensor a = session.empty({1024}, kiln::DataType::parse("float32"));
  const kiln::Tensor b = session.empty(a.shape(), a.dtype());
  a.copy_from(values);
  const std::vector<double> seconds =
      session.time(library, "add_one", std::array<kiln::Value, 2>{a, b}, {.repeat = 2});
  library.function("add_one")(b, a);
  session.wait();
  std::iota(values.begin(), values.end(), 2.0F);
  const bool is_right = a.to_vector<float>() == values && seconds.size() == 2 && seconds[0] > 0 &&
                        session.attribute(kiln::DeviceAttribute::exists).as<bool>();
  std::cout << (is_same && is_right ? "right" : "wrong") << "\n";
  library.function("add_one")(a);
} catch (const kiln::Error& error) {
  std::cout << error.what() << "\n";
}
