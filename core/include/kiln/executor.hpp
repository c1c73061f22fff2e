#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <kiln/compile_options.hpp>
#include <kiln/device.hpp>
#include <kiln/export.hpp>
#include <kiln/mark.hpp>
#include <kiln/memory_stats.hpp>
#include <kiln/module.hpp>
#include <kiln/profile.hpp>
#include <kiln/recording.hpp>
#include <kiln/sparse_field.hpp>
#include <kiln/tensor.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {
namespace detail {
struct Access;
class ExecutorState;
}  // namespace detail

/// Device memory that belongs to the caller.
struct ExternalMemory {
  void* data = nullptr;  ///< The first element, as the device sees it.
  DataType dtype;
  Shape shape;
  std::optional<Shape> strides;  ///< In elements. Row-major if absent.
  bool read_only = false;
  /// Called once, on any thread, when no handle and no queued work uses the memory.
  std::function<void()> release;
};

/// One in-order queue on one device, with its memory and code. Several threads may use it at once.
/// Copies of the handle share the queue, which lives as long as anything made from it.
class KILN_API Executor {
 public:
  /// Opens a device by name, such as "cpu" or "cuda:1"; see open_device().
  explicit Executor(std::string_view name = "auto", const ExecutorOptions& options = {});
  /// Takes over a device that nothing else uses.
  explicit Executor(std::shared_ptr<Device> device, const ExecutorOptions& options = {});

  /// Compiles C++ or LLVM IR. `name` is the file that messages name.
  Module compile(std::string_view source, const CompileOptions& options = {},
                 std::string_view name = "source.cpp") const;
  /// The same for a file, whose includes are sought beside it.
  Module compile_file(const std::string& path, const CompileOptions& options = {}) const;
  /// Loads a module file, or on a CPU a shared library that TVM compiled. It needs no compiler.
  Module load(const std::string& path) const;
  Module load(std::span<const std::byte> bytes, std::string_view name) const;
  /// The kernels of every module that kiln_add_module embedded in this process.
  Module system_library() const;

  /// A tensor with unspecified contents. A Vec or Mat adds its axes after `shape`.
  template <Element T>
  Tensor empty(const Shape& shape) const {
    return empty(with_axes_of<T>(shape), detail::kTypeOf<T>.scalar);
  }
  Tensor empty(const Shape& shape, const DataType& dtype) const;

  /// The same, and queues setting its bytes to zero.
  template <Element T>
  Tensor zeros(const Shape& shape) const {
    return zeros(with_axes_of<T>(shape), detail::kTypeOf<T>.scalar);
  }
  Tensor zeros(const Shape& shape, const DataType& dtype) const;

  /// A tensor that holds a copy of `values`, with one axis unless `shape` says otherwise.
  template <HostArray Values>
  Tensor upload(const Values& values, const Shape& shape) const {
    using T = detail::ValueOf<const Values>;
    return upload_bytes(std::as_bytes(std::span(std::data(values), std::size(values))),
                        with_axes_of<T>(shape), detail::kTypeOf<T>.scalar);
  }
  template <HostArray Values>
  Tensor upload(const Values& values) const {
    return upload(values, Shape{std::size(values)});
  }
  template <Element T>
  Tensor upload(const std::vector<T>& values, const Shape& shape) const {
    if constexpr (std::is_same_v<T, bool>) {  // vector<bool> holds bits.
      const std::vector<std::uint8_t> bytes(values.begin(), values.end());
      return upload_bytes(std::as_bytes(std::span(bytes)), shape, detail::kTypeOf<T>.scalar);
    } else {
      return upload(std::span(values), shape);
    }
  }
  template <Element T>
  Tensor upload(const std::vector<T>& values) const {
    return upload(values, Shape{values.size()});
  }
  /// The same from row-major bytes, of which there must be exactly enough.
  Tensor upload_bytes(std::span<const std::byte> bytes, const Shape& shape,
                      const DataType& dtype) const;

  /// A field whose cells are numbers, Vecs, Mats or structs.
  template <Element T>
  SparseField field(const Layout& layout, const FieldOptions& options = {}) const {
    return field(layout, detail::kTypeOf<T>, options);
  }
  SparseField field(const Layout& layout, const ElementType& type,
                    const FieldOptions& options = {}) const;

  /// Uses the caller's row-major memory in place; read-only if T is const. Without `release`, keep
  /// the memory until a wait after its last use. If this throws, `release` is never called.
  template <Element T>
  Tensor wrap(T* data, const Shape& shape, std::function<void()> release = {}) const {
    return wrap({const_cast<std::remove_const_t<T>*>(data), detail::kTypeOf<T>.scalar,
                 with_axes_of<T>(shape), std::nullopt, std::is_const_v<T>, std::move(release)});
  }
  /// The same, with any strides.
  Tensor wrap(ExternalMemory memory) const;

  /// Uses the producer's memory in place, and calls its deleter when no handle and no queued work
  /// uses it. If this throws, the caller still owns `tensor`. On a GPU, later commands follow the
  /// work now in `producer_stream`, where null is the driver's default stream.
  Tensor from_dlpack(DLManagedTensor* tensor, void* producer_stream = nullptr) const;
  Tensor from_dlpack(DLManagedTensorVersioned* tensor, void* producer_stream = nullptr) const;

  /// Lists the commands that `body` gives this executor on the calling thread, and runs none.
  Recording record(const std::function<void()>& body) const;

  /// Blocks until all queued work has ended. Throws a KernelError if a kernel failed and the
  /// calling thread had work at or after it; the executor then works again.
  void wait() const;
  /// The point after all that is queued now.
  Mark mark() const;
  /// Holds back later commands until `mark`, which can be another executor's, is reached. A
  /// failure before the mark is thrown at the calling thread's next wait on this executor too.
  void follow(const Mark& mark) const;

  /// The executor serialises its own calls to the device, and knows nothing of the caller's.
  const std::shared_ptr<Device>& device() const;
  /// What its device is and can do.
  const DeviceInfo& info() const;
  /// As they were given.
  const ExecutorOptions& options() const;
  /// The driver's own queue, such as a CUstream, or null where there is none.
  void* native_stream() const;

  /// Totals, with no wait.
  MemoryStats memory_stats() const;
  /// Each allocation and field. With fields, it lets queued work end first.
  MemoryReport memory_report() const;
  /// Gives back unused slabs and the device's scratch memory, and returns their bytes.
  std::uint64_t trim() const;

  /// Times every later launch, copy and compile. Forgets any earlier profile.
  void start_profiling(const ProfilerOptions& options = {}) const;
  /// Lets queued work end, and returns the profile so far. Failures stay for the next wait.
  Profile profile() const;
  /// Returns profile(), and turns profiling off.
  Profile stop_profiling() const;

  friend bool operator==(const Executor&, const Executor&) = default;

 private:
  friend struct detail::Access;

  Executor(std::in_place_t /*tag*/, std::shared_ptr<detail::ExecutorState> state)
      : state_(std::move(state)) {}

  template <class T>
  static Shape with_axes_of(Shape shape) {
    for (const std::int64_t extent : detail::kTypeOf<T>.shape) shape.push_back(extent);
    return shape;
  }

  std::shared_ptr<detail::ExecutorState> state_;
};

}  // namespace kiln
