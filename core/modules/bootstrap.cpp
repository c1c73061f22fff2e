// Builds Kiln's own kernels. The `kiln` program cannot, since it needs the library that holds them.
#include <cstdio>
#include <exception>
#include <kiln/module_file.hpp>

#include "platform/files.hpp"

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: kiln-bootstrap SOURCE OUTPUT TARGET...\n", stderr);
    return 2;
  }
  try {
    const kiln::BuildOptions options{.compile = {.bounds_checks = false},
                                     .targets = {argv + 3, argv + argc}};
    kiln::platform::write_file_atomically(argv[2], kiln::build_module_file(argv[1], options).bytes);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-bootstrap: %s\n", error.what());
    return 1;
  }
}
