#pragma once

#include <gmock/gmock.h>

#include <kiln/module_file.hpp>
#include <optional>
#include <string>

#include "tests/compiler/support.hpp"

namespace kiln::test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// C++ gets kPrelude; a `name` that ends in ".ll" is LLVM IR.
Image image_of(const std::string& source, const std::string& target,
               const CompileOptions& options = {}, const std::string& name = "sim.cpp");
/// `path` starts at the project's root.
Image image_of_file(const std::string& path, const std::string& target,
                    const CompileOptions& options = {});

/// The message of the Error that image_of() must throw.
std::string refusal_of(const std::string& source, const std::string& target,
                       const std::string& name = "sim.cpp");

bool is_nvidia(const Image& image);
std::string bytes_of(const Image& image);

/// The PTX, or a code object's metadata, symbols and instructions.
std::string listing_of(const Image& image);
/// The instructions of one kernel.
std::string listing_of(const Image& image, const Entry& entry);

/// Sets an environment variable while it lives.
class Setting {
 public:
  Setting(const char* name, const std::string& value);
  ~Setting();
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace kiln::test
