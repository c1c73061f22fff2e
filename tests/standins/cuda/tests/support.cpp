#include "tests/standins/cuda/tests/support.hpp"

#include <utility>

namespace standin::test {

std::string ptx_with(const std::string& body, const std::string& header) {
  return header + R"(
.address_size 64
.visible .entry k(.param .u64 out) .maxntid 128 {
  .reg .pred %p, %q;
  .reg .b16 %h;
  .reg .b32 %t, %a, %b, %c;
  .reg .b64 %out, %d, %e;
  ld.param.u64 %out, [out];
  mov.u32 %t, %tid.x;
)" + body +
         R"(
  mad.wide.u32 %e, %t, 8, %out;
  st.global.b64 [%e], %d;
})";
}

WithContext::WithContext() {
  EXPECT_EQ(CU(cuInit)(0), CUDA_SUCCESS);
  CU(cuDevicePrimaryCtxRetain)(&context, 0);
  CU(cuCtxPushCurrent_v2)(context);
  CU(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING);
  CU(cuMemAlloc_v2)(&buffer, kBufferBytes);
}

void WithContext::TearDown() {
  control.revive_devices();
  if (module != nullptr) CU(cuModuleUnload)(module);
  CU(cuMemFree_v2)(buffer);
  CU(cuStreamDestroy_v2)(stream);
  CU(cuCtxPopCurrent_v2)(nullptr);
  CU(cuDevicePrimaryCtxRelease_v2)(0);
  EXPECT_EQ(control.take_violations(), "");
}

CUresult WithContext::load(const std::string& text) {
  if (module != nullptr) CU(cuModuleUnload)(std::exchange(module, nullptr));
  const CUresult result = CU(cuModuleLoadDataEx)(&module, text.c_str(), 0, nullptr, nullptr);
  return result != CUDA_SUCCESS ? result : CU(cuModuleGetFunction)(&kernel, module, "k");
}

CUresult WithContext::launch(unsigned threads, CUdeviceptr out, unsigned blocks) {
  void* parameter = &out;
  return CU(cuLaunchKernel)(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, &parameter, nullptr);
}

Words WithContext::read(std::size_t count, CUstream on) {
  Words words(count);
  EXPECT_EQ(CU(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(words.data()), buffer, 8 * count, on),
            CUDA_SUCCESS);
  return words;
}

Words WithContext::run(const std::string& body, unsigned threads) {
  EXPECT_EQ(load(ptx_with(body)), CUDA_SUCCESS);
  EXPECT_EQ(launch(threads, buffer), CUDA_SUCCESS);
  return read(threads, stream);
}

std::string WithContext::fault_of(const std::string& body, unsigned threads) {
  EXPECT_EQ(load(ptx_with(body)), CUDA_SUCCESS);
  EXPECT_EQ(launch(threads, buffer), CUDA_SUCCESS);
  EXPECT_NE(CU(cuStreamSynchronize)(stream), CUDA_SUCCESS);
  control.revive_devices();
  return control.take_violations();
}

}  // namespace standin::test
