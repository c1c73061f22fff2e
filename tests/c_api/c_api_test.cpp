#include <gmock/gmock.h>
#include <kiln/kiln.h>

#include <thread>

#include "core/tensor/dlpack.hpp"
#include "tests/graph/operators.hpp"

#define OK(call) ASSERT_EQ(call, KILN_OK) << kiln_last_error()
#define FAILS(status, call, text) \
  EXPECT_EQ(call, status);        \
  EXPECT_THAT(kiln_last_error(), testing::HasSubstr(text))

namespace kiln::test {
namespace {

/// Converts to the handle, and `out()` takes a new one.
template <class T>
class Held {
 public:
  Held() = default;
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { kiln_release(handle_); }

  T** out() {
    kiln_release(std::exchange(handle_, nullptr));
    return &handle_;
  }
  operator T*() const { return handle_; }
  KilnValue value() const { return kiln_object(handle_); }

 private:
  T* handle_ = nullptr;
};

KilnStatus collect(void* names, const char* name) {
  static_cast<Texts*>(names)->emplace_back(name);
  return KILN_OK;
}

KilnStatus echo(void* /*context*/, const KilnValue* arguments, size_t count, KilnResult* result) {
  return count == 0 ? kiln_fail(KILN_NOT_FOUND, "nothing to echo")
                    : kiln_result_set(result, arguments[count - 1]);
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    OK(kiln_executor_create("cpu", nullptr, exec.out()));
    OK(kiln_tensor_empty(exec, "float32", 1, &kTwo, x.out()));
    OK(kiln_tensor_zeros(exec, "float32x2", 0, nullptr, y.out()));
    OK(kiln_tensor_write(x, Floats{1, 2}.data(), 8));
  }

  static Floats read(KilnTensor* tensor, int count = 2) {
    Floats values(count);
    EXPECT_EQ(kiln_tensor_read(tensor, values.data(), count * sizeof(float)), KILN_OK)
        << kiln_last_error();
    return values;
  }

  static constexpr int64_t kTwo = 2;
  Held<KilnExecutor> exec;
  Held<KilnTensor> x;
  Held<KilnTensor> y;
  Held<KilnModule> module;
  Held<KilnKernel> kernel;
  Held<KilnFunction> function;
};

TEST_F(CApi, NumbersAgreeWithThoseOfCpp) {
  EXPECT_EQ(KILN_CALL_FAILED, static_cast<int>(ErrorCode::call_failed));
  EXPECT_EQ(KILN_KERNEL_FAILED, static_cast<int>(ErrorCode::kernel_failed));
  EXPECT_EQ(KILN_VALUE_MODULE, static_cast<int>(ValueKind::module));
  EXPECT_EQ(KILN_MAX_RANK, Shape::kMaxRank);
}

TEST_F(CApi, BadInputGivesAStatusAndAMessageForThisThreadAlone) {
  KilnTensor* untouched = x;
  FAILS(KILN_INVALID_ARGUMENT, kiln_tensor_zeros(exec, "real", 0, nullptr, &untouched), "'real'");
  EXPECT_EQ(untouched, x);
  FAILS(KILN_INVALID_ARGUMENT, kiln_tensor_zeros(exec, "int8", 1, nullptr, &untouched),
        "'shape' is null");
  FAILS(KILN_INVALID_ARGUMENT, kiln_tensor_zeros(exec, "int8", -1, &kTwo, &untouched), "rank");
  FAILS(KILN_INVALID_ARGUMENT, kiln_tensor_zeros(exec, "int8", 0, nullptr, nullptr),
        "'out' is null");
  FAILS(KILN_INVALID_ARGUMENT, kiln_wait(nullptr), "expected a KilnExecutor, but was given null");
  FAILS(KILN_INVALID_ARGUMENT, kiln_wait(reinterpret_cast<KilnExecutor*>(untouched)),
        "given a KilnTensor");
  FAILS(KILN_INVALID_ARGUMENT, kiln_tensor_fill(x, KilnValue{99}), "99");
  FAILS(KILN_INVALID_ARGUMENT, kiln_tensor_read(x, &untouched, 4), "8 bytes");
  FAILS(KILN_COMPILE_FAILED, kiln_compile(exec, "oops", "bad.cpp", nullptr, module.out()),
        "bad.cpp:1");
  const KilnExecutorOptions unsized{};
  Held<KilnExecutor> other;
  FAILS(KILN_INVALID_ARGUMENT, kiln_executor_create("cpu", &unsized, other.out()), "sizeof");
  std::jthread([] {
    EXPECT_STREQ(kiln_last_error(), "");
    kiln_wait(nullptr);
  }).join();
  EXPECT_THAT(kiln_last_error(), testing::HasSubstr("sizeof"));
}

TEST_F(CApi, ExecutorsTakeOptions) {
  const KilnExecutorOptions config{.size = sizeof config, .limit_bytes = 1 << 20};
  OK(kiln_executor_create("cpu", &config, exec.out()));
  const char* id = nullptr;
  void* stream = &id;
  OK(kiln_executor_device(exec, &id));
  OK(kiln_executor_native_stream(exec, &stream));
  EXPECT_STREQ(id, "cpu");
  EXPECT_EQ(stream, nullptr);
  const int64_t many = 1 << 21;
  FAILS(KILN_OUT_OF_MEMORY, kiln_tensor_empty(exec, "int8", 1, &many, y.out()), "2097152");
  EXPECT_EQ(read(x), (Floats{1, 2}));  // It keeps the first executor.
}

TEST_F(CApi, TensorsShareTheirElements) {
  Floats host{1, 2, 3, 4};
  const int64_t four = 4;
  Held<KilnTensor> wrapped;
  Held<KilnTensor> view;
  OK(kiln_tensor_wrap(exec, host.data(), "float32x2", 1, &kTwo, view.out()));
  OK(kiln_tensor_reshape(view, 1, &four, wrapped.out()));
  OK(kiln_tensor_slice(wrapped, 0, 3, -1, -2, view.out()));
  KilnTensorInfo info{};
  OK(kiln_tensor_info(view, &info));
  EXPECT_STREQ(info.dtype, "float32");
  EXPECT_EQ(std::tuple(info.rank, info.shape[0], info.strides[0], info.data),
            std::tuple(1, 2, -2, &host[3]));
  OK(kiln_tensor_copy(view, x));
  DLManagedTensorVersioned* managed = nullptr;
  OK(kiln_tensor_to_dlpack(view, &managed));
  EXPECT_EQ(host, (Floats{1, 2, 3, 1}));
  OK(kiln_tensor_from_dlpack(exec, managed, view.out()));
  OK(kiln_tensor_fill(view, kiln_integer(7)));
  OK(kiln_wait(exec));
  EXPECT_EQ(host, (Floats{1, 7, 3, 7}));
}

TEST_F(CApi, CompilesLaunchesAndRecords) {
  OK(kiln_compile_file(exec, KILN_CORE_TEST_DIR "/kernels.cpp", nullptr, module.out()));
  OK(kiln_module_kernel(module, "axpy", kernel.out()));
  const std::array arguments{y.value(), x.value(), kiln_floating(2)};
  const KilnRange last{1, {1}, {2}};
  OK(kiln_launch(kernel, &last, arguments.data(), 3));
  std::function body = [&] { return kiln_launch(kernel, nullptr, arguments.data(), 3); };
  const auto run_body = [](void* context) { return (*static_cast<decltype(body)*>(context))(); };
  Held<KilnRecording> recording;
  OK(kiln_record(exec, run_body, &body, recording.out()));
  OK(kiln_replay(recording));
  EXPECT_EQ(read(y), (Floats{2, 8}));
  body = [&] { return kiln_wait(exec); };
  FAILS(KILN_INVALID_STATE, kiln_record(exec, run_body, &body, recording.out()), "inside record()");

  const KilnRange too_long{1, {0}, {3}};
  OK(kiln_kernel_function(kernel, &too_long, function.out()));
  OK(kiln_call(function, arguments.data(), 3, nullptr));
  FAILS(KILN_KERNEL_FAILED, kiln_wait(exec), "kernels.cpp:");
}

TEST_F(CApi, SortsScansAndLaunchesOverACount) {
  Held<KilnTensor> count;
  Held<KilnTensor> mask;
  OK(kiln_tensor_zeros(exec, "uint32", 0, nullptr, count.out()));
  OK(kiln_tensor_empty(exec, "int32", 1, &kTwo, mask.out()));
  OK(kiln_tensor_write(mask, std::array{7, 0}.data(), 8));
  OK(kiln_sort(mask, x));
  OK(kiln_inclusive_scan(x, x));
  OK(kiln_compact(y, count, x, mask));
  EXPECT_EQ(read(y), (Floats{3, 0}));
  OK(kiln_compile_file(exec, KILN_CORE_TEST_DIR "/kernels.cpp", nullptr, module.out()));
  OK(kiln_module_kernel(module, "axpy", kernel.out()));
  OK(kiln_launch_counted(kernel, count, std::array{y.value(), x.value(), kiln_floating(2)}.data(),
                         3));
  OK(kiln_sort(y, nullptr));
  EXPECT_EQ(read(y), (Floats{0, 7}));
  OK(kiln_exclusive_scan(y, x));
  EXPECT_EQ(read(y), (Floats{0, 2}));
  FAILS(KILN_INVALID_ARGUMENT, kiln_launch_counted(kernel, x, nullptr, 0), "uint32[]");
}

TEST_F(CApi, UsesFieldsAndTheLogger) {
  const std::array<const char*, 2> defines{"WEIGHT=10", nullptr};
  const KilnCompileOptions options{.size = sizeof options, .defines = defines.data()};
  OK(kiln_compile(exec, R"(#include <kiln/kernel.hpp>
    KILN_KERNEL void show(kiln::Index<1> i, kiln::Field<const float> f) { KILN_PRINT("{} {}", i[0], WEIGHT * f[i]); })",
                  nullptr, &options, module.out()));
  OK(kiln_module_kernel(module, "show", kernel.out()));
  const std::array<KilnLevel, 2> levels{{{KILN_LEVEL_POINTER, {4}}, {KILN_LEVEL_BITMASKED, {4}}}};
  const KilnLayout layout{1, {-8}, levels.data(), 2};
  Held<KilnField> field;
  OK(kiln_field_create(exec, "float32", &layout, 0, field.out()));
  OK(kiln_field_reserve(field, KILN_LAST_LEVEL, 4));
  const int64_t first = -5;
  OK(kiln_field_copy_from(field, x, &first));
  KilnLevelCounts counts{};
  OK(kiln_field_counts(field, 0, &counts));
  EXPECT_EQ(counts.active, 2U);
  FAILS(KILN_INVALID_ARGUMENT, kiln_field_counts(field, 2, &counts), "no level 2");

  Texts prints;
  OK(kiln_set_logger(
      [](void* all, int level, const char* text) {
        if (level == 1) collect(all, text);
      },
      &prints));
  const KilnValue argument = field.value();
  EXPECT_EQ(kiln_launch_active(kernel, field, KILN_LAST_LEVEL, &argument, 1), KILN_OK);
  EXPECT_EQ(kiln_wait(exec), KILN_OK);
  OK(kiln_set_logger(nullptr, nullptr));
  EXPECT_THAT(prints, testing::UnorderedElementsAre("-5 10", "-4 20"));

  Held<KilnTensor> coordinates;
  Held<KilnTensor> values;
  const float nine = 9;
  OK(kiln_field_fill(field, kiln_bytes(&nine, sizeof nine)));
  OK(kiln_field_cells(field, coordinates.out(), values.out()));
  OK(kiln_field_deactivate_all(field));
  OK(kiln_field_copy_to(field, y, &first));
  EXPECT_EQ(read(y), (Floats{0, 0}));
  OK(kiln_field_set_cells(field, coordinates, values));
  OK(kiln_field_copy_to(field, y, &first));
  EXPECT_EQ(read(y), (Floats{9, 9}));
}

TEST_F(CApi, EveryKindOfValueCrossesBothWays) {
  OK(kiln_function_create(echo, nullptr, nullptr, function.out()));
  OK(kiln_register_function("test.echo", function, true));
  const Function from_cpp = get_function("test.echo");
  const Executor executor("cpu");
  for (const Value& value :
       std::vector<Value>{nullptr, true, INT64_MIN, 0.1, DeviceId{2, 1}, static_cast<void*>(this),
                          std::string("a\0é", 4), Value::bytes_of(1), ElementType::parse("int8x4"),
                          executor.zeros<int>({3}), executor.field<int>(Layout(1).dense(2)),
                          from_cpp, host_operators()}) {
    EXPECT_EQ(from_cpp(value).to_string(), value.to_string());
  }
  std::vector<KilnValue> many(20, kiln_boolean(true));
  many.back() = kiln_data_type("float16");
  KilnValue result{};
  OK(kiln_call(function, many.data(), many.size(), &result));
  EXPECT_STREQ(result.as.text.data, "float16");
  kiln_value_release(&result);
  EXPECT_EQ(result.kind, KILN_VALUE_NONE);
  OK(kiln_remove_function("test.echo"));
  FAILS(KILN_NOT_FOUND, kiln_remove_function("test.echo"), "test.echo");
}

TEST_F(CApi, ErrorsCrossEveryBoundaryWithTheirMessage) {
  OK(kiln_function_create(echo, nullptr, nullptr, function.out()));
  Held<KilnModule> helpers;
  const char* name = "test.callee";
  KilnFunction* callee = function;
  OK(kiln_module_from_functions("helpers", &name, &callee, 1, helpers.out()));
  OK(kiln_load(exec, KILN_TVM_LIBRARY, module.out()));
  OK(kiln_module_import(module, helpers));
  OK(kiln_module_function(module, "call_out", function.out()));
  FAILS(KILN_NOT_FOUND, kiln_call(function, nullptr, 0, nullptr), "nothing to echo");

  register_function("test.throws", [] { throw std::range_error("from C++"); }, true);
  OK(kiln_get_function("test.throws", function.out()));
  FAILS(KILN_CALL_FAILED, kiln_call(function, nullptr, 0, nullptr), "from C++");
  Texts names;
  OK(kiln_list_functions(collect, &names));
  OK(kiln_module_list_functions(helpers, collect, &names));
  EXPECT_THAT(names, testing::IsSupersetOf({"test.throws", "test.callee"}));
  FAILS(KILN_CALL_FAILED, kiln_list_functions([](void*, const char*) { return -1; }, nullptr),
        "returned -1, and gave no reason");
}

TEST_F(CApi, AFunctionIsFinalizedOnceAndTimed) {
  int finalized = 0;
  OK(kiln_function_create(
      echo, &finalized, [](void* count) { ++*static_cast<int*>(count); }, function.out()));
  std::array<double, 2> seconds{};
  const KilnValue text = kiln_string("text");
  OK(kiln_time_function(exec, function, &text, 1, 3, 2, 0, seconds.data()));
  EXPECT_THAT(seconds, testing::Each(testing::Gt(0)));
  KilnFunction* again = function;
  kiln_retain(again);
  function.out();
  EXPECT_EQ(finalized, 0);
  kiln_release(again);
  EXPECT_EQ(finalized, 1);
}

TEST_F(CApi, RunsAGraphWithParameters) {
  const std::string json = sum_graph();
  Held<KilnGraph> graph;
  OK(kiln_load(exec, KILN_TVM_LIBRARY, module.out()));
  OK(kiln_graph_create(exec, json.data(), json.size(), module, 0, graph.out()));
  size_t inputs = 0;
  size_t outputs = 0;
  KilnGraphPort port{};
  OK(kiln_graph_counts(graph, &inputs, &outputs));
  EXPECT_EQ(std::pair(inputs, outputs), std::pair(2UL, 1UL));
  FAILS(KILN_NOT_FOUND, kiln_graph_output_info(graph, 1, &port), "no output 1");
  OK(kiln_graph_input_info(graph, 1, &port));
  EXPECT_STREQ(port.name, "w");

  KilnValue blob{};
  KilnTensor* weight = x;
  OK(kiln_save_params(&port.name, &weight, 1, &blob));
  OK(kiln_graph_load_params(graph, blob.as.text.data, blob.as.text.size));
  Floats loaded;
  OK(kiln_load_params(
      exec, blob.as.text.data, blob.as.text.size,
      [](void* values, const char*, KilnTensor* tensor) -> KilnStatus {
        *static_cast<Floats*>(values) = read(tensor);
        return KILN_OK;
      },
      &loaded));
  kiln_value_release(&blob);
  EXPECT_EQ(loaded, (Floats{1, 2}));

  Held<KilnTensor> seen;
  OK(kiln_graph_set_input(graph, kiln_string("x"), x));
  OK(kiln_graph_run(graph));
  OK(kiln_graph_get_output(graph, kiln_integer(0), seen.out()));
  EXPECT_EQ(read(seen), (Floats{2, 4}));
  OK(kiln_graph_get_input(graph, kiln_string("w"), seen.out()));
  OK(kiln_tensor_fill(seen, kiln_floating(10)));
  OK(kiln_graph_bind_input(graph, kiln_integer(0), x));
  OK(kiln_graph_bind_output(graph, kiln_integer(0), y));
  OK(kiln_graph_as_module(graph, module.out()));
  OK(kiln_module_function(module, "run", function.out()));
  OK(kiln_call(function, nullptr, 0, nullptr));
  EXPECT_EQ(read(y), (Floats{11, 12}));
}

TEST(Version, IsTheSameInC) { EXPECT_STREQ(kiln_version(), kiln::version()); }

}  // namespace
}  // namespace kiln::test
