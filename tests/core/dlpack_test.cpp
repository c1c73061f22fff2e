#include "core/tensor/dlpack.hpp"

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Dlpack);

// Another library's 2 x 3 array, within twelve integers.
template <class Managed>
struct Producer {
  Producer() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape, nullptr, 0};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<Producer*>(self->manager_ctx)->deleted; };
    if constexpr (requires { managed.version; }) managed.version = {1, 3};
  }

  Ints values = count_up(12);
  std::int64_t shape[2] = {2, 3};
  int deleted = 0;
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): set above.
  DLTensor& tensor = managed.dl_tensor;
};

TEST_P(Dlpack, AnImportHonoursStridesAndOffset) {
  Producer<DLManagedTensor> producer;
  EXPECT_EQ(exec.from_dlpack(&producer.managed).to_vector<int>(), count_up(6));
  EXPECT_EQ(producer.deleted, 1);

  std::int64_t strides[] = {-6, 2};
  producer.tensor.strides = strides;
  producer.tensor.byte_offset = 7 * sizeof(int);
  const Tensor view = exec.from_dlpack(&producer.managed);
  EXPECT_EQ(view.to_vector<int>(), (Ints{7, 9, 11, 1, 3, 5}));
  view.select(1, 0).fill(-1);
  exec.wait();
  EXPECT_EQ(producer.values[1], -1);
  EXPECT_EQ(producer.deleted, 1);
}

TEST_P(Dlpack, AnImportHonoursLanesBoolsFlagsAndEmptiness) {
  Producer<DLManagedTensorVersioned> producer;
  std::int64_t strides[] = {1, 2};
  producer.tensor.strides = strides;
  producer.tensor.dtype.lanes = 2;
  producer.managed.flags = 1;
  const Tensor pairs = exec.from_dlpack(&producer.managed);
  EXPECT_EQ(pairs.shape(), (Shape{2, 3, 2}));
  EXPECT_EQ(pairs.select(0, 1).to_vector<int>(), (Ints{2, 3, 6, 7, 10, 11}));
  EXPECT_ERROR(invalid_argument, pairs.fill(0), "read-only");

  producer.tensor.dtype = {6, 8, 1};
  producer.tensor.data = nullptr;
  producer.shape[0] = 0;
  EXPECT_EQ(exec.from_dlpack(&producer.managed).dtype().to_string(), "bool");
  EXPECT_EQ(producer.deleted, 1);
  producer.managed.deleter = nullptr;
  EXPECT_EQ(exec.from_dlpack(&producer.managed).size(), 0);
}

TEST_P(Dlpack, ARefusedTensorStaysTheCallers) {
  using Source = Producer<DLManagedTensorVersioned>;
  const auto refused = [&](ErrorCode code, const char* text, void (*spoil)(Source&)) {
    Source producer;
    spoil(producer);
    EXPECT_TRUE(throws(code, [&] { exec.from_dlpack(&producer.managed); }, {text}));
    exec.wait();
    EXPECT_EQ(producer.deleted, 0) << text;
  };
  refused(ErrorCode::unsupported, "DLPack 2.3", [](Source& p) { p.managed.version.major = 2; });
  refused(ErrorCode::unsupported, "code 4", [](Source& p) { p.tensor.dtype = {kDLBfloat, 16, 1}; });
  refused(ErrorCode::unsupported, "4 bits", [](Source& p) { p.tensor.dtype.bits = 4; });
  constexpr ErrorCode kInvalid = ErrorCode::invalid_argument;
  refused(kInvalid, "type 2", [](Source& p) { p.tensor.device.device_type = kDLCUDA; });
  refused(kInvalid, "aligned", [](Source& p) { p.tensor.byte_offset = 2; });
  refused(kInvalid, "negative", [](Source& p) { p.shape[1] = -3; });
  refused(kInvalid, "no valid shape", [](Source& p) { p.tensor.shape = nullptr; });
  refused(kInvalid, "null", [](Source& p) { p.tensor.data = nullptr; });
}

TEST_P(Dlpack, AnExportWaitsAndOutlivesItsExecutor) {
  DLManagedTensorVersioned* managed = nullptr;
  {
    const Executor brief = open();
    const Tensor x = brief.upload(count_up(6), {2, 3});
    x.select(0, 1).fill(9);
    managed = x.transpose().slice(0, 1, 3).as_read_only().to_dlpack_versioned();
  }
  const DLTensor& tensor = managed->dl_tensor;
  EXPECT_EQ(managed->version.major, 1U);
  EXPECT_EQ(managed->flags, 1U);
  EXPECT_EQ(tensor.device.device_type, kDLCPU);
  EXPECT_EQ(tensor.dtype.bits, 32);
  EXPECT_EQ(Shape(std::span(tensor.shape, tensor.ndim)), (Shape{2, 2}));
  const auto* values = static_cast<const int*>(tensor.data);
  EXPECT_EQ(values[tensor.strides[0]], 2);
  EXPECT_EQ(values[tensor.strides[1]], 9);
  managed->deleter(managed);
}

TEST_P(Dlpack, ExportedMemoryIsReusedOnlyAfterTheDeleter) {
  std::optional<Tensor> imported = open().from_dlpack(exec.upload(Ints{1, 2}).to_dlpack());
  exec.upload(Ints{3, 4});
  EXPECT_EQ(imported->to_vector<int>(), (Ints{1, 2}));
  EXPECT_EQ(exec.memory_stats().allocations, 1U);
  imported.reset();
  EXPECT_EQ(exec.memory_stats().allocations, 0U);
}

TEST_P(Dlpack, WhatItCannotDescribeIsRefused) {
  struct Cell {
    int a, b;
  };
  EXPECT_ERROR(unsupported, std::ignore = exec.zeros<Cell>({1}).to_dlpack(), "struct");
  EXPECT_ERROR(unsupported, std::ignore = exec.zeros<int>({1}).as_read_only().to_dlpack(),
               "read-only");
}

TEST(HostValues, MayBeTheTensorsOwnMemory) {
  Ints values = count_up(5);
  const Tensor reversed = Executor("cpu").wrap(values.data(), {5}).slice(0, 4, -1, -1);
  reversed.copy_from(values);
  EXPECT_EQ(values, (Ints{4, 3, 2, 1, 0}));
  reversed.copy_to(values);
  EXPECT_EQ(values, count_up(5));
}

}  // namespace
}  // namespace kiln::test
