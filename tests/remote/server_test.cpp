// What the server does with clients that misbehave, and with its options.
#include <future>

#include "remote/protocol/batch.hpp"
#include "remote/protocol/handshake.hpp"
#include "tests/remote/server_process.hpp"

namespace kiln::test {
namespace {

using namespace remote;

const std::string kServe = KILN_PROGRAM " serve --port 0 ";

bool works(const ServerProcess& server) {
  return RemoteSession(server.url()).function("test.echo")(1).as<int>() == 1;
}

std::string error_in(const Message& reply) {
  return reply.opcode == Opcode::exception
             ? std::string(std::get<std::string_view>(reply.items.at(0)))
             : "no error";
}

template <class... Parts>
std::vector<std::byte> frame_of(const Parts&... parts) {
  platform::ByteWriter body;
  body.put(parts...);
  platform::ByteWriter frame;
  frame.put_sized(body.bytes);
  return frame.bytes;
}

TEST(Server, ACrashCostsThatConnectionAlone) {
  const ServerProcess server;
  const RemoteSession other(server.url());
  const RemoteSession session(server.url());
  session.upload("file", {});
  EXPECT_ERROR(device_lost, session.function("test.crash")(), "is lost", "its log");
  EXPECT_TRUE(server.logs("crashed: Killed"));
  EXPECT_EQ(server.session_folders(), 1U);
  EXPECT_EQ(other.function("test.echo")(2).as<int>(), 2);
  EXPECT_TRUE(works(server));
}

TEST(Server, ASessionEndsAtTheLowerTimeLimitIdleOrBusy) {
  const ServerProcess server(KILN_TEST_SERVER " 4 1 10");
  const RemoteSession idle(server.url("?timeout=0.5"));
  EXPECT_ERROR(device_lost, RemoteSession(server.url("?timeout=100")).function("test.hang")(),
               "time limit of 1 s");
  EXPECT_ERROR(device_lost, idle.wait(), "time limit of 0.5 s");
  EXPECT_ERROR(device_lost, RemoteSession(server.url()).function("test.freeze")(), "is lost");
  EXPECT_TRUE(server.logs("killed past its time limit"));
  EXPECT_TRUE(works(server));
}

TEST(Server, AClientThatVanishesFreesEvenABusySession) {
  // The end of the second connection comes behind more bytes than a socket holds.
  for (const std::size_t unread : {0, 32 << 20}) {
    const ServerProcess server(KILN_TEST_SERVER " 1 0 10");
    {
      RawClient client(server.port());
      client.greet_and_begin();
      const auto hang = std::get<Pointer>(
          client.ask({.opcode = Opcode::get_function, .items = {std::string_view("test.hang")}})
              .items.at(0));
      client.send(frame_of(Opcode::call, hang.id, 0));
      client.send(std::vector<std::byte>(unread));
    }
    EXPECT_TRUE(server.logs("the client left during a request"));
    EXPECT_EQ(server.session_folders(), 0U);
    EXPECT_TRUE(works(server));
  }
}

TEST(Server, WhatArrivesDuringALongRequestIsKept) {
  const ServerProcess server;
  RawClient client(server.port());
  client.greet_and_begin();
  const auto id_of = [&](std::string_view name) {
    return std::get<Pointer>(
               client.ask({.opcode = Opcode::get_function, .items = {name}}).items.at(0))
        .id;
  };
  const std::uint64_t echo = id_of("test.echo");
  client.send(frame_of(Opcode::call, id_of("test.nap"), 0));
  std::string text(8 << 20, ' ');
  for (std::size_t i = 0; i < text.size(); ++i) text[i] = static_cast<char>('a' + (i % 23));
  client.ask({.opcode = Opcode::call, .function = echo, .items = {std::string_view(text)}});
  const Message& echoed =
      client.ask({.opcode = Opcode::get_function, .items = {std::string_view("none")}});
  EXPECT_TRUE(std::get<std::string_view>(echoed.items.back()) == text);
}

TEST(Server, ClientsPastTheLimitWaitForTheirTurn) {
  const ServerProcess server(KILN_TEST_SERVER " 2 0 10");
  const RemoteSession first(server.url());
  std::optional<RemoteSession> second(server.url());
  EXPECT_NE(first.function("test.process")().as<int>(),
            second->function("test.process")().as<int>());
  EXPECT_ERROR(device_unavailable, RemoteSession(server.url("?connect-timeout=0.2")),
               "no server was free", "0.2 s");
  std::future<bool> third = std::async(std::launch::async, works, std::cref(server));
  second.reset();
  EXPECT_TRUE(third.get());
}

TEST(Server, StopsCleanlyOnASignal) {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
    ServerProcess server("env --default-signal " KILN_TEST_SERVER " 4 0 10");
    const RemoteSession session(server.url());
    session.upload("file", {});
    const int process = session.function("test.process")().as<int>();
    const RawClient silent(server.port());
    EXPECT_EQ(server.stop(signal), 0);
    EXPECT_THAT(server.log(), HasSubstr("the server stopped"));
    EXPECT_EQ(server.session_folders(), 0U);
    EXPECT_NE(kill(process, 0), 0);
  }
}

TEST(Server, AHandshakeHasLimits) {
  const ServerProcess server(KILN_TEST_SERVER " 1 0 0.3");
  EXPECT_EQ(RawClient(server.port()).receive(), "");
  EXPECT_TRUE(server.logs("refused: it passed the time limit of a handshake"));
  const auto answer_to = [&](Bytes bytes) {
    const RawClient client(server.port());
    client.send(bytes);
    return client.receive();
  };
  EXPECT_EQ(answer_to(bytes_of("GET ")), "");
  EXPECT_TRUE(server.logs("no RPC client"));
  EXPECT_EQ(answer_to(std::as_bytes(std::span<const std::int32_t>(std::array{kMagic, 1 << 30}))),
            "");
  EXPECT_TRUE(server.logs("the limit is 1024"));
  EXPECT_THAT(answer_to(encode_greeting("client", "")), HasSubstr("server:kiln"));
  EXPECT_TRUE(server.logs("no whole frame came"));
}

TEST(Server, AnOlderDialectIsNamed) {
  const ServerProcess server;
  const auto answer_to = [&](bool begins, Bytes frame) {
    RawClient client(server.port());
    begins ? client.greet_and_begin() : client.greet();
    client.send(frame);
    return client.receive();
  };
  // An exception whose text has the older tag, 11.
  const std::string older("\5\0\0\0\1\0\0\0\13\0\0\0", 12);
  const std::array<char, 1> name{'f'};
  EXPECT_THAT(answer_to(true, frame_of(Opcode::get_function, 1, 11, std::uint64_t{1}, name)),
              AllOf(HasSubstr("TVM 0.7 to 0.20"), HasSubstr(older)));
  EXPECT_THAT(
      answer_to(true, frame_of(Opcode::get_attribute, 2, 6, 0, DeviceId{}, std::int64_t{0})),
      HasSubstr("TVM 0.7 to 0.20"));
  EXPECT_THAT(answer_to(false, frame_of(Opcode::init, std::uint64_t{5},
                                        std::array{'0', '.', '7', '.', '0'}, 0)),
              AllOf(HasSubstr("0.7.0"), HasSubstr("0.8.0"), HasSubstr(older)));
  const std::vector<std::byte> unsized =
      frame_of(Opcode::get_function, 1, 11, std::uint64_t{1}, name);
  EXPECT_THAT(answer_to(false, Bytes(unsized).subspan(sizeof(std::uint64_t))),
              HasSubstr("TVM 0.6 or earlier"));
  EXPECT_TRUE(server.logs("refused: the client does not begin with a version"));
  EXPECT_TRUE(server.logs("refused: the client speaks the protocol of TVM 0.7 to 0.20"));

  EXPECT_THAT(answer_to(true, frame_of(99)), HasSubstr("opcode, 99"));
  const std::uint64_t huge = std::uint64_t{1} << 40U;
  EXPECT_THAT(answer_to(true, std::as_bytes(std::span(&huge, 1))),
              HasSubstr("the limit is 1073741824"));
}

TEST(Server, HandlesAndCopiesAreChecked) {
  const ServerProcess server;
  RawClient client(server.port());
  client.greet_and_begin();
  WireTensor tensor{0, {}, {kDLFloat, 32, 1}, {4}};
  tensor.data =
      std::get<Pointer>(
          client.ask({.opcode = Opcode::allocate_tensor, .items = {tensor, Item{}}}).items.at(0))
          .id;
  const auto echo = std::get<Pointer>(
      client.ask({.opcode = Opcode::get_function, .items = {std::string_view("test.echo")}})
          .items.at(0));
  const auto passing = [&](const Item& item) {
    return error_in(client.ask({.opcode = Opcode::call, .function = echo.id, .items = {item}}));
  };
  const auto with = [&](std::uint64_t offset, const Shape& shape) {
    return WireTensor{tensor.data, {}, tensor.type, shape, offset};
  };

  EXPECT_EQ(passing(with(4, {3})), "no error");
  EXPECT_THAT(passing(with(4, {4})), HasSubstr("outside an allocation of 16"));
  EXPECT_THAT(passing(with(UINT64_MAX - 3, {2})), HasSubstr("outside"));
  EXPECT_THAT(passing(with(2, {1})), HasSubstr("not aligned"));
  EXPECT_THAT(passing(with(0, {-1})), HasSubstr("negative"));
  EXPECT_THAT(passing(WireTensor{echo.id, {}, tensor.type, {1}}), HasSubstr("no allocation"));
  EXPECT_THAT(passing(Handle{Tag::module, 12345}), HasSubstr("no handle 12345"));
  EXPECT_THAT(error_in(client.ask({.opcode = Opcode::call, .function = tensor.data})),
              HasSubstr("no handle"));
  EXPECT_THAT(error_in(client.ask({.opcode = Opcode::copy_from, .tensor = tensor, .size = 17})),
              HasSubstr("outside"));
  EXPECT_THAT(
      error_in(client.ask(
          {.opcode = Opcode::copy_to, .tensor = with(15, {1}), .size = 2, .data = bytes_of("ab")})),
      HasSubstr("outside"));
  const Message free{.opcode = Opcode::free_data, .items = {DeviceId{}, Pointer{tensor.data}}};
  EXPECT_EQ(error_in(client.ask(free)), "no error");
  EXPECT_THAT(error_in(client.ask(free)), HasSubstr("no allocation"));
  EXPECT_THAT(passing(tensor), HasSubstr("no allocation"));
}

TEST(Server, ARemoteDevicesCommandsAreChecked) {
  const ServerProcess server;
  const auto fate_of = [&](const auto& command_for) {
    const std::shared_ptr<Device> device = open_device(server.url());
    device->submit(command_for(device->reserve(16, MemoryKind::device)->id));
    device->wait(device->mark(), std::nullopt);
  };
  fate_of([](SlabId slab) { return ZeroCommand{{slab, 8}, 8}; });
  EXPECT_ERROR(device_lost, fate_of([](SlabId slab) { return ZeroCommand{{slab, 8}, 9}; }),
               "outside an allocation of 16");
  EXPECT_ERROR(device_lost,
               fate_of([](SlabId slab) { return CopyCommand{{slab}, {SlabId{77}}, 1}; }),
               "no slab 77");
  EXPECT_ERROR(device_lost, fate_of([](SlabId) { return LaunchCommand{ImageId{5}}; }),
               "no image 5");
  EXPECT_ERROR(unsupported,
               RemoteSession(server.url()).function(kOpenDevice)(kBatchVersion + 1, 1, "cpu", "{}"),
               "one release");
}

TEST(Server, ASecretKeyIsNeededAndNeverShown) {
  const TemporaryFolder folder;
  const std::string file = folder.write("key", "open-sesame\n");
  for (const std::string& command :
       {kServe + "--key-file " + file, "env KILN_RPC_KEY=open-sesame " + kServe}) {
    const ServerProcess server(command);
    EXPECT_ERROR(device_unavailable, Executor(server.url()), "no match for the key");
    const RawClient client(server.port());
    client.send(encode_greeting("client", "open-sesamE"));
    EXPECT_EQ(client.receive(), platform::as_text(std::as_bytes(std::span(&kNoMatch, 1))));
    EXPECT_TRUE(server.logs("it sent no key"));
    EXPECT_EQ(Executor(server.url("?key-file=" + file)).upload(Ints{1}).item<int>(), 1);
    EXPECT_TRUE(server.logs("closed"));
    EXPECT_THAT(server.log(), AllOf(HasSubstr("its key is wrong"), Not(HasSubstr("open-sesam"))));
  }
  const ServerProcess keyless;
  EXPECT_EQ(Executor(keyless.url("?key-file=" + file)).upload(Ints{1}).item<int>(), 1);
  const ServerProcess named("env KILN_RPC_KEY=open-sesame " + kServe +
                            "--key name --tracker 127.0.0.1:" + std::to_string(keyless.port()));
  EXPECT_TRUE(named.logs("secret key is not used"));
}

TEST(Server, UnsafeOptionsAreRefused) {
  const ServerProcess running;
  // Were one accepted, it would reach nothing but this test's own server.
  const std::string port = std::to_string(running.port());
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--host 0.0.0.0 --port " + port, "needs a secret key"},
      {"--host 0.0.0.0 --key name --port " + port, "--key-file"},
      {"--proxy 0.0.0.0:" + port + " --key name", "--trusted-network"},
      {"--proxy ws://0.0.0.0:" + port + "/ws --key name", "--trusted-network"},
      {"--tracker 0.0.0.0:" + port + " --key name --port 0", "--trusted-network"},
      {"--tracker 127.0.0.1:" + port + " --key name --host 0.0.0.0 --port " + port,
       "--trusted-network"},
      {"--proxy 127.0.0.1:" + port, "needs a --key"},
      {"--proxy 127.0.0.1:" + port + " --key name --key-file /dev/null", "cannot take a secret"},
      {"--key-file /dev/null --port 0", "is empty"},
      {"--max-sessions 0", "room for a session"},
      {"--port " + port, "cannot listen on 127.0.0.1:" + port},
  };
  for (const auto& [options, reason] : cases) {
    ServerProcess server(KILN_PROGRAM " serve " + options);
    ASSERT_TRUE(server.logs(reason)) << options;
    EXPECT_EQ(server.stop(0), 1) << options;
  }
}

}  // namespace
}  // namespace kiln::test
