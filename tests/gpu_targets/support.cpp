#include "tests/gpu_targets/support.hpp"

#include <cstdlib>

namespace kiln::test {

Image image_of(const std::string& source, const std::string& target, const CompileOptions& options,
               const std::string& name) {
  const std::string text = name.ends_with(".ll") ? source : kPrelude + source;
  const BuiltModule built = build_module(text, {.compile = options, .targets = {target}}, name);
  return inspect_module(built.bytes, name).images.at(0);
}

Image image_of_file(const std::string& path, const std::string& target,
                    const CompileOptions& options) {
  const BuiltModule built =
      build_module_file(KILN_ROOT "/" + path, {.compile = options, .targets = {target}});
  return inspect_module(built.bytes, path).images.at(0);
}

std::string refusal_of(const std::string& source, const std::string& target,
                       const std::string& name) {
  try {
    image_of(source, target, {}, name);
  } catch (const Error& error) {
    EXPECT_NE(error.code(), ErrorCode::internal) << error.what();
    return error.what();
  }
  return "(it compiled)";
}

bool is_nvidia(const Image& image) { return image.target.name.starts_with("sm_"); }

std::string bytes_of(const Image& image) {
  return {reinterpret_cast<const char*>(image.code.data()), image.code.size()};
}

std::string listing_of(const Image& image) {
  if (is_nvidia(image)) return bytes_of(image);
  const Workshop shop;
  shop.write("image", bytes_of(image));
  return shop.run("llvm-readelf -h -S --notes --dyn-syms image && llvm-objdump -d image");
}

std::string listing_of(const Image& image, const Entry& entry) {
  if (is_nvidia(image)) {
    const std::string ptx = bytes_of(image);
    const std::size_t start = ptx.find(".entry " + entry.symbol + "(");
    return ptx.substr(start, ptx.find(".entry ", start + 1) - start);
  }
  const Workshop shop;
  shop.write("image", bytes_of(image));
  return shop.run("llvm-objdump --disassemble-symbols=" + entry.symbol + " image");
}

Setting::Setting(const char* name, const std::string& value) : name_(name) {
  if (const char* old = std::getenv(name)) before_ = old;
  setenv(name, value.c_str(), 1);
}

Setting::~Setting() {
  if (before_) {
    setenv(name_, before_->c_str(), 1);
  } else {
    unsetenv(name_);
  }
}

}  // namespace kiln::test
