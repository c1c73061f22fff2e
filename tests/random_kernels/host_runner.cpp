#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "benchmarks/process.hpp"
#include "tests/random_kernels/runner.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

// kBinding declares the same.
struct Bound {
  void* data;
  std::int64_t extents[2];
  std::int64_t byte_strides[2];
};

constexpr const char* kBinding = R"(
struct Bound { void* data; int64_t extents[2]; int64_t byte_strides[2]; };
template <class T> T make(const Bound& b, T*) { return *static_cast<T*>(b.data); }
template <class T> Sum<T> make(const Bound& b, Sum<T>*) { return Sum<T>(static_cast<T*>(b.data)); }
template <class T> Min<T> make(const Bound& b, Min<T>*) { return Min<T>(static_cast<T*>(b.data)); }
template <class T> Max<T> make(const Bound& b, Max<T>*) { return Max<T>(static_cast<T*>(b.data)); }
template <class T> View<T, 1> make(const Bound& b, View<T, 1>*) {
  return {static_cast<T*>(b.data), Index<1>(b.extents[0]), Index<1>(b.byte_strides[0])};
}
template <class T> View<T, 2> make(const Bound& b, View<T, 2>*) {
  return {static_cast<T*>(b.data), {b.extents[0], b.extents[1]},
          {b.byte_strides[0], b.byte_strides[1]}};
}
)";

using Item = void (*)(const Bound* arguments, std::int64_t row, std::int64_t column);

std::string item_function(const RandomKernel& kernel) {
  std::string text =
      fill("extern \"C\" void run_$0(const Bound* b, int64_t row, int64_t column) { $0($1",
           {kernel.name, kernel.range.rank() == 1 ? "Index<1>(column)" : "Index<2>(row, column)"});
  for (const Parameter& parameter : kernel.parameters) {
    text += fill(", make(b[$0], static_cast<$1*>(nullptr))", {parameter.buffer, parameter.type});
  }
  return text + "); }\n";
}

Bound bound(const Buffer& buffer, Bytes& bytes) {
  Bound result{bytes.data() + buffer.offset(0, 0) * buffer.type.size, {}, {}};
  for (int axis = 0; axis < buffer.shape.rank(); ++axis) {
    result.extents[axis] = buffer.shape[axis];
    result.byte_strides[axis] = buffer.strides()[axis] * buffer.type.size;
  }
  return result;
}

class HostRunner : public Runner {
 public:
  explicit HostRunner(std::span<const RandomKernel> kernels) {
    const bench::TemporaryFolder folder;
    const std::string source = folder.path() + "/kernels.cpp";
    const std::string library = folder.path() + "/kernels.so";
    std::string text = module_source(kernels) + kBinding;
    for (const RandomKernel& kernel : kernels) text += item_function(kernel);
    std::ofstream(source) << text;
    bench::run_to_success({KILN_HOST_COMPILER, "-std=c++20", "-O0", "-w", "-ffp-contract=off",
                           "-shared", "-fPIC", "-fsanitize=signed-integer-overflow,shift,bounds",
                           "-fsanitize=integer-divide-by-zero,float-cast-overflow",
                           "-fsanitize-undefined-trap-on-error", "-I", KILN_KERNEL_HEADERS, source,
                           "-o", library});
    library_ = dlopen(library.c_str(), RTLD_NOW);
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }
  HostRunner(const HostRunner&) = delete;
  HostRunner& operator=(const HostRunner&) = delete;
  ~HostRunner() override { dlclose(library_); }

  Outcome run(const RandomKernel& kernel, const Range& range) override {
    const auto item = reinterpret_cast<Item>(dlsym(library_, ("run_" + kernel.name).c_str()));
    Outcome outcome;
    std::vector<Bound> arguments;
    outcome.buffers.reserve(kernel.buffers.size());
    arguments.reserve(kernel.buffers.size());
    for (const Buffer& buffer : kernel.buffers) {
      arguments.push_back(bound(buffer, outcome.buffers.emplace_back(buffer.bytes)));
    }
    const int last = range.rank() - 1;
    const std::int64_t top = last == 0 ? 0 : range.begin()[0];
    const std::int64_t bottom = last == 0 ? 1 : range.end()[0];
    for (std::int64_t row = top; row < bottom; ++row) {
      for (std::int64_t column = range.begin()[last]; column < range.end()[last]; ++column) {
        try {
          item(arguments.data(), row, column);
        } catch (const std::runtime_error& error) {
          outcome.failure = {last == 0 ? Shape{column} : Shape{row, column}, error.what()};
          return outcome;
        }
      }
    }
    return outcome;
  }

 private:
  void* library_ = nullptr;
};

}  // namespace

std::unique_ptr<Runner> host_runner(std::span<const RandomKernel> kernels) {
  return std::make_unique<HostRunner>(kernels);
}

}  // namespace kiln::random_kernels
