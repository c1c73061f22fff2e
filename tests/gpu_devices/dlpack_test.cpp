// The stand-ins run only what a wait depends on, so a missing order gives stale values here.
#include "core/tensor/dlpack.hpp"

#include "tests/gpu_devices/fixture.hpp"

namespace kiln::gpu_test {
namespace {

class Dlpack : public Gpu {
 protected:
  static DLDeviceType device_type() { return is_cuda() ? kDLCUDA : kDLROCM; }
};

TEST_F(Dlpack, AnImportFollowsItsProducerAndIsReleasedAfterItsUse) {
  OtherLibrary producer(1);
  const Executor exec(device_name(1));
  const Kernel add = kernels_on(exec).kernel("add");
  for (const std::uintptr_t handle : {reinterpret_cast<std::uintptr_t>(producer.create_stream()),
                                      std::uintptr_t{0}, std::uintptr_t{2}}) {
    void* stream = reinterpret_cast<void*>(handle);
    std::int64_t extent = 4;
    int deleted = 0;
    int* data = producer.allocate(4);
    DLManagedTensor managed{{data, {device_type(), 1}, 1, {kDLInt, 32, 1}, &extent, nullptr, 0},
                            &deleted,
                            [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
    control().hold_work(true);
    producer.set_bytes(data, 1, 4, stream);
    add.launch({4}, exec.from_dlpack(&managed, stream), 1);
    EXPECT_EQ(deleted, 0);
    exec.wait();
    EXPECT_EQ(deleted, 1);
    EXPECT_EQ(producer.read(data, 4, stream), Ints(4, kOnes + 1));

    managed.dl_tensor.device.device_id = 0;
    EXPECT_THAT(ERROR_FROM(invalid_argument, exec.from_dlpack(&managed)), HasSubstr("device 0"));
  }
}

TEST_F(Dlpack, AnExportToAStreamDoesNotBlock) {
  OtherLibrary consumer(1);
  void* stream = consumer.create_stream();
  const Executor exec(device_name(1));
  const Tensor x = exec.zeros<int>({4});
  kernels_on(exec).kernel("add").launch({4}, x, 3);
  control().hold_work(true);
  const std::uint64_t pending = control().pending_work();
  DLManagedTensorVersioned* exported = x.to_dlpack_versioned(stream);
  EXPECT_TRUE(pending > 0 && control().pending_work() >= pending);
  EXPECT_EQ(exported->dl_tensor.device.device_type, device_type());
  EXPECT_EQ(exported->dl_tensor.device.device_id, 1);
  EXPECT_EQ(consumer.read(exported->dl_tensor.data, 4, stream), Ints(4, 3));
  exported->deleter(exported);
  EXPECT_THAT(ERROR_FROM(invalid_state, exec.record([&] { (void)x.to_dlpack(stream); })),
              HasSubstr("record()"));
}

TEST_F(Dlpack, ExportedMemoryIsReusedOnlyAfterItsConsumersWork) {
  OtherLibrary consumer;
  const Executor exec(device_name());
  for (const std::optional<void*> named : {std::optional(consumer.create_stream()), {}}) {
    void* stream = named.value_or(nullptr);
    int* result = consumer.allocate(4);
    DLManagedTensor* exported = exec.upload(Ints(4, 9)).to_dlpack(named);
    const void* address = exported->dl_tensor.data;
    consumer.copy(result, address, 4, stream);
    exported->deleter(exported);

    const Tensor next = exec.zeros<int>({4});
    ASSERT_EQ(next.data(), address);
    exec.wait();
    EXPECT_EQ(consumer.read(result, 4, stream), Ints(4, 9));
  }
}

TEST_F(Dlpack, ATensorCrossesBetweenTwoExecutors) {
  const Executor first(device_name());
  const Executor second(device_name());
  const Tensor x = first.zeros<int>({4});
  kernels_on(first).kernel("add").launch({4}, x, 1);
  const Tensor y = second.from_dlpack(x.to_dlpack(second.native_stream()));
  kernels_on(second).kernel("add").launch({4}, y, 2);
  EXPECT_EQ(y.to_vector<int>(), Ints(4, 3));
}

}  // namespace
}  // namespace kiln::gpu_test
