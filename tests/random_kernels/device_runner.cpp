#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <kiln/kernel_error.hpp>
#include <stdexcept>

#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/runner.hpp"

namespace kiln::random_kernels {
namespace {

constexpr std::size_t kGuardBytes = std::size_t{1} << 20U;
constexpr std::size_t kMarginBytes = 256;
constexpr std::byte kMarginFill{0xA5};

// Whole pages, with memory that faults on both sides.
Tensor upload_between_guards(const Executor& executor, const Bytes& bytes, DataType type) {
  const std::size_t size = bytes.size() + 2 * kGuardBytes;
  void* mapping = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* data = static_cast<std::byte*>(mapping) + kGuardBytes;
  if (mapping == MAP_FAILED || mprotect(data, bytes.size(), PROT_READ | PROT_WRITE) != 0) {
    throw std::runtime_error("cannot map guard pages");
  }
  std::ranges::copy(bytes, data);
  return executor.wrap(
      {.data = data, .dtype = type, .shape = {bytes.size() / type.size}, .release = [=] {
         munmap(mapping, size);
       }});
}

// A buffer on a device, between margins that no kernel may change.
class PlacedBuffer {
 public:
  PlacedBuffer(const Executor& executor, const Buffer& buffer) : size_(buffer.bytes.size()) {
    const bool guarded = executor.info().id == "cpu";
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t spare = guarded ? (page - size_ % page) % page : 2 * kMarginBytes;
    start_ = !guarded ? kMarginBytes : buffer.guard_first ? 0 : spare;
    Bytes padded(size_ + spare, kMarginFill);
    std::ranges::copy(buffer.bytes, padded.data() + start_);
    const std::size_t each = buffer.type.size;
    whole_ = guarded ? upload_between_guards(executor, padded, buffer.type)
                     : executor.upload_bytes(padded, {padded.size() / each}, buffer.type);

    Shape dense = buffer.shape;
    const int last = dense.rank() - 1;
    if (last >= 0) dense[last] *= std::abs(buffer.step);
    view_ = whole_.slice(0, start_ / each, (start_ + size_) / each).reshape(dense);
    if (buffer.step > 1) view_ = view_.slice(last, 0, dense[last], buffer.step);
    if (buffer.step < 0) view_ = view_.slice(last, dense[last] - 1, -1, buffer.step);
  }

  const Tensor& view() const { return view_; }

  Bytes read() const {
    Bytes padded(whole_.size_bytes());
    whole_.copy_to_bytes(padded);
    Bytes inside(padded.data() + start_, padded.data() + start_ + size_);
    std::fill_n(padded.data() + start_, size_, kMarginFill);
    if (padded != Bytes(padded.size(), kMarginFill)) {
      throw std::runtime_error("the kernel stored outside a tensor");
    }
    return inside;
  }

 private:
  std::size_t size_;
  std::size_t start_ = 0;
  Tensor whole_;
  Tensor view_;
};

class DeviceRunner : public Runner {
 public:
  DeviceRunner(const Executor& executor, std::span<const RandomKernel> kernels, int lanes)
      : executor_(executor),
        module_(executor.compile(
            module_source(kernels),
            {.bounds_checks = has_bounds_checks(kernels.front().seed), .lanes = lanes})) {}

  Outcome run(const RandomKernel& kernel, const Range& range) override {
    std::vector<std::optional<PlacedBuffer>> placed(kernel.buffers.size());
    std::vector<Argument> arguments;
    for (const Parameter& parameter : kernel.parameters) {
      const Buffer& buffer = kernel.buffers[parameter.buffer];
      std::optional<PlacedBuffer>& place = placed[parameter.buffer];
      if (parameter.by_value) {
        arguments.push_back(
            visit(buffer.type, buffer.bytes.data(), [](auto number) { return Argument(number); }));
      } else {
        if (!place) place.emplace(executor_, buffer);
        arguments.emplace_back(place->view());
      }
    }

    Outcome outcome;
    const Kernel compiled = module_.kernel(kernel.name);
    try {
      compiled.launch(range, std::span<const Argument>(arguments));
      executor_.wait();
    } catch (const KernelError& error) {
      outcome.failure = {error.item(), error.reason()};
    }
    outcome.lanes = compiled.entries().back().lanes;
    for (std::size_t index = 0; index < placed.size(); ++index) {
      outcome.buffers.push_back(placed[index] ? placed[index]->read()
                                              : kernel.buffers[index].bytes);
    }
    return outcome;
  }

 private:
  Executor executor_;
  Module module_;
};

}  // namespace

std::unique_ptr<Runner> device_runner(const Executor& executor,
                                      std::span<const RandomKernel> kernels, int lanes) {
  return std::make_unique<DeviceRunner>(executor, kernels, lanes);
}

}  // namespace kiln::random_kernels
