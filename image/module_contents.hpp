// A module in memory: what the front end makes, and what a module file stores.
#pragma once

#include <cstddef>
#include <kiln/compile_options.hpp>
#include <kiln/image.hpp>
#include <kiln/signature.hpp>
#include <string>
#include <vector>

#include "image/site.hpp"

namespace kiln {

struct KernelInfo {
  Signature signature;
  std::vector<Site> sites;  ///< The same for every target and variant.

  friend bool operator==(const KernelInfo&, const KernelInfo&) = default;
};

/// A path that the front end tried to read. One that was missing matters too: a header that
/// appears there later would hide the one that was found.
struct Dependency {
  std::string path;    ///< Absolute.
  std::string digest;  ///< platform::digest of its bytes; empty if there was no such file.

  friend bool operator==(const Dependency&, const Dependency&) = default;
};

struct ModuleContents {
  CompileOptions options;
  std::vector<KernelInfo> kernels;
  std::vector<std::byte> portable;  ///< LLVM bitcode for no particular target; may be empty.
  std::vector<Image> images;
  std::vector<Dependency> dependencies;
  std::string warnings;  ///< The front end's, kept so that a cache hit shows them too.

  friend bool operator==(const ModuleContents&, const ModuleContents&) = default;
};

}  // namespace kiln
