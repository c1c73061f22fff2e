// A RemoteSession with Kiln's server.
#include <kiln/module_file.hpp>

#include "tests/graph/operators.hpp"
#include "tests/remote/server_process.hpp"

namespace kiln::test {
namespace {

constexpr DataType kFloat;

class Session : public testing::Test {
 protected:
  Tensor tensor_of(const Floats& values) const {
    const Tensor tensor = session.empty({values.size()}, kFloat);
    tensor.copy_from(values);
    return tensor;
  }

  Module library() const {
    session.upload("lib.so", bytes_of(read_text(KILN_TVM_LIBRARY)));
    return session.load_module("lib.so");
  }

  ServerProcess server;
  RemoteSession session{server.url()};
};

TEST_F(Session, FilesStayInItsOwnFolder) {
  const std::string bytes("a\0b", 3);
  session.upload("é .bin", bytes_of(bytes));
  EXPECT_EQ(platform::as_text(session.download("é .bin")), bytes);
  EXPECT_ERROR(not_found, RemoteSession(server.url()).download("é .bin"), "no file");
  const std::string path = session.function("tvm.rpc.server.workpath")("é .bin").as<std::string>();
  for (const std::string& name :
       {std::string("../log"), std::string("/dev/null"), std::string(".."), std::string(), bytes,
        path + "/../../x", std::string(300, 'a')}) {
    EXPECT_ERROR(invalid_argument, session.upload(name, {}), "cannot name");
    EXPECT_ERROR(invalid_argument, session.download(name), "cannot name");
    EXPECT_ERROR(invalid_argument, session.load_module(name), "cannot name");
  }
  EXPECT_ERROR(invalid_file, session.load_module(path), "é .bin");
  EXPECT_EQ(session.function("tvm.rpc.server.listdir")("").as<std::string>(), "é .bin");
  session.remove(path);
  EXPECT_ERROR(not_found, session.remove("é .bin"), "no file");
}

TEST_F(Session, EveryKindOfValueComesBack) {
  const Function echo = session.function("test.echo");
  for (const Value& value : std::vector<Value>{
           nullptr, true, INT64_MIN, UINT64_MAX, 0.1, DeviceId{2, 1}, static_cast<void*>(this),
           std::string("a\0é", 4), "", Value::bytes_of(1), ElementType::parse("int8x4")}) {
    EXPECT_EQ(echo(value).to_string(), value.to_string());
  }
  EXPECT_EQ(session.function("test.apply")(echo(echo), 5).as<int>(), 5);
  EXPECT_TRUE(echo(library()).as<Module>().find_function("add"));
  const Tensor same = echo(tensor_of({1, 2, 3}).slice(0, 1, 3)).as<Tensor>();
  EXPECT_EQ(same.to_vector<float>(), (Floats{2, 3}));
  EXPECT_EQ(echo(session.empty({0, 2}, kFloat)).as<Tensor>().shape(), Shape(0, 2));
}

TEST_F(Session, ErrorsKeepTheirMessageAndTheSessionGoesOn) {
  const Function echo = session.function("test.echo");
  EXPECT_ERROR(not_found, session.function("absent"), "'absent'");
  EXPECT_ERROR(call_failed, session.function("test.throw")(), "out of luck");
  EXPECT_ERROR(invalid_argument, echo(), "takes 1 argument");
  EXPECT_ERROR(unsupported, session.function("test.field")(), "a field", "cannot be sent");
  EXPECT_ERROR(unsupported, echo([] {}), "a function cannot be sent");
  EXPECT_ERROR(unsupported, echo(RemoteSession(server.url()).function("test.echo")),
               "cannot be sent");
  EXPECT_ERROR(invalid_argument, echo(Executor("cpu").zeros<int>({1})), "not this session's");
  EXPECT_ERROR(unsupported, tensor_of({1}).fill(2), "RemoteSession");
  EXPECT_ERROR(device_unavailable, session.empty({1}, kFloat, {4, 0}), "type 4");
  EXPECT_EQ(echo(1).as<int>(), 1);
}

TEST_F(Session, RunsAndTimesAModuleFile) {
  session.upload(
      "sim.kiln",
      build_module_file(KILN_CORE_TEST_DIR "/kernels.cpp", {.targets = {"portable"}}).bytes);
  const Module sim = session.load_module("sim.kiln");
  const Tensor y = tensor_of({0, 0});
  const std::array<Value, 3> arguments{y, tensor_of({1, 2}), 2};
  sim.function("axpy").call(arguments);
  EXPECT_THAT(session.time(sim, "axpy", arguments, {.number = 2, .repeat = 2}),
              AllOf(SizeIs(2), testing::Each(testing::Gt(0))));
  EXPECT_EQ(y.to_vector<float>(), (Floats{12, 24}));
  EXPECT_EQ(sim.function("echo<long>")(7).as<int>(), 7);
  EXPECT_ERROR(not_found, sim.function("absent"), "'absent'");
  sim.function("refuse")(3);
  EXPECT_ERROR(kernel_failed, session.wait(), "kernels.cpp:", "code 3");
}

TEST_F(Session, TheTimerTakesTheArgumentsOfEachReleaseOfTvm) {
  const Function make = session.function("runtime.RPCTimeEvaluator");
  const auto time_with = [&](const std::vector<Value>& settings) {
    std::vector<Value> arguments{nullptr, "test.echo", 1, 0, 2, 3, 0};
    arguments.insert(arguments.end(), settings.begin(), settings.end());
    return make.call(arguments).as<Function>()(1).as<Bytes>().size() / sizeof(double);
  };
  EXPECT_EQ(time_with({""}), 3U);
  EXPECT_EQ(time_with({0, 1, ""}), 3U);
  EXPECT_EQ(time_with({100, 0, 1, ""}), 3U);
  EXPECT_EQ(time_with({100, 0, 1, 0, ""}), 3U);
  EXPECT_ERROR(invalid_argument, time_with({0, ""}), "8, 10, 11 or 12", "given 9");
  EXPECT_ERROR(unsupported, time_with({100, 0, 1, 4096, ""}), "cache flush");
}

TEST_F(Session, RunsAGraphAndGivesItsInputsNames) {
  const Module graph =
      session.function("tvm.graph_executor.create")(sum_graph(), library(), 1, 0).as<Module>();
  EXPECT_THAT(graph.function("get_input_info")().as<std::string>(),
              HasSubstr(R"("name":"w","shape":[2])"));
  graph.function("set_input")("x", tensor_of({1, 2}));
  graph.function("set_input_zero_copy")("w", tensor_of({3, 4}));  // The graph keeps it.
  graph.function("run")();
  EXPECT_EQ(graph.function("get_output")(0).as<Tensor>().to_vector<float>(), (Floats{4, 6}));
  EXPECT_FALSE(session.function("ffi.SystemLib")().as<Module>().find_function("absent"));
}

TEST_F(Session, LargeTensorsGoBothWays) {
  for (const Shape& shape : {Shape(5041, 720), Shape(720, 192)}) {
    const Tensor tensor = session.empty(shape, DataType::parse("int32"));
    const Ints values = count_up(static_cast<int>(shape.count()));
    tensor.copy_from(values);
    EXPECT_TRUE(tensor.to_vector<int>() == values);
  }
}

TEST_F(Session, GivesTheDevicesAttributes) {
  EXPECT_TRUE(session.attribute(DeviceAttribute::exists).as<bool>());
  EXPECT_FALSE(session.attribute(DeviceAttribute::exists, {1, 5}).as<bool>());
  EXPECT_FALSE(session.attribute(DeviceAttribute::exists, {4, 0}).as<bool>());
  EXPECT_EQ(session.attribute(DeviceAttribute::name).as<std::string>(),
            Executor("cpu").info().name);
  EXPECT_TRUE(session.attribute(DeviceAttribute::compute_version).is_none());
}

}  // namespace
}  // namespace kiln::test
