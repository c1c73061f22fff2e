// A user's program. Run as: outside source FILE | module FILE | embedded
#include <iostream>
#include <kiln/kernel.hpp>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

namespace {

kiln::Module open_module(kiln::Executor& exec, const std::vector<std::string>& words) {
  if (words.at(0) == "source") return exec.compile_file(words.at(1));
  if (words.at(0) == "module") return exec.load(words.at(1));
  return exec.system_library();
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr int kCount = 100000;
  kiln::Executor exec("cpu");
  const kiln::Module module = open_module(exec, {argv + 1, argv + argc});
  const kiln::Tensor x = exec.upload(std::vector<float>(kCount, 3.0F));
  kiln::Tensor y = exec.empty<float>({kCount});
  y.fill(1.0F);
  module.kernel("axpy").launch({kCount}, y, x, 2.0F);

  kiln::sort(y);  // Kiln's own kernels need no compiler either.

  const bool right = y.to_vector<float>() == std::vector<float>(kCount, 7.0F);
  std::cout << argv[1] << (right ? ": right\n" : ": wrong\n");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
