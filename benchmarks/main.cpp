#include <iostream>

#include "benchmarks/harness.hpp"

int main(int argc, char** argv) {
  return static_cast<int>(kiln::bench::run({argv + 1, argv + argc}, std::cout, std::cerr));
}
