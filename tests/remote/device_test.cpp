// What is particular to a remote Executor. The conformance suite has the rest.
#include <sys/wait.h>

#include <thread>

#include "tests/remote/server_process.hpp"

namespace kiln::test {
namespace {

// It never ends if its argument holds 0.
Kernel spin_on(const Executor& exec) {
  constexpr std::string_view kSource =
      "#include <kiln/kernel.hpp>\nKILN_KERNEL void spin(kiln::View<int> x) { while "
      "(kiln::atomic_load(x[0]) == 0) {} }";
  return exec.compile(kSource).kernel("spin");
}

class RemoteDevice : public testing::Test {
 protected:
  ServerProcess server;
};

TEST_F(RemoteDevice, DescribesTheServersDeviceAndTakesItsOptions) {
  ExecutorOptions config;
  config.threads = 3;
  const Executor exec(server.url(), config);
  EXPECT_EQ(exec.info().id, server.url());
  EXPECT_EQ(exec.info().compute_units, 3);
  EXPECT_EQ(exec.info().targets, Executor("cpu").info().targets);
  EXPECT_THAT(exec.info().name, HasSubstr("(cpu at 127.0.0.1:"));
  EXPECT_ERROR(out_of_memory, exec.empty<char>({std::int64_t{1} << 46}), "bytes");
  EXPECT_ERROR(unsupported, exec.load(KILN_TVM_LIBRARY), "runs on the CPU");
  EXPECT_EQ(exec.upload(Ints{4}).item<int>(), 4);
}

TEST_F(RemoteDevice, LaunchesNeedNoRoundTripUntilAWait) {
  const auto requests_for = [](int launches) {
    ServerProcess own;
    {
      const Executor exec(own.url());
      const Kernel add = test_kernels(exec).kernel("add");
      const Tensor x = exec.zeros<int>({4});
      for (int i = 0; i < launches; ++i) add.launch({4}, x, 1);
      EXPECT_EQ(x.to_vector<int>(), Ints(4, launches));
    }
    EXPECT_TRUE(own.logs(" requests"));
    return std::stoi(own.log().substr(own.log().rfind("closed; ") + 8));
  };
  EXPECT_LE(requests_for(1001) - requests_for(1), 8);
}

TEST_F(RemoteDevice, LargeCopiesCrossInBothDirectionsAtOnce) {
  const Executor exec(server.url());
  const Ints values = count_up(5041 * 720 * 3);
  const Tensor first = exec.upload(values);
  Ints early(values.size());
  const Mark read = first.copy_to_async(early);  // The server sends this while it is sent the next.
  const Tensor second = exec.upload(values);
  first.fill(1);
  read.wait();
  EXPECT_TRUE(early == values);
  EXPECT_TRUE(second.to_vector<int>() == values);
  EXPECT_EQ(second.slice(0, 0, 1'000'000, 2).to_vector<int>().back(), 999'998);
}

TEST_F(RemoteDevice, ServesSeveralThreadsAndTheProfiler) {
  const Executor exec(server.url());
  const Kernel add = test_kernels(exec).kernel("add");
  exec.start_profiling();
  const auto work = [&] {
    const Tensor x = exec.zeros<int>({});
    for (int round = 1; round <= 200; ++round) {
      add.launch({1}, x.reshape({1}), 1);
      while (round % 2 == 0 && !exec.mark().wait_for(std::chrono::seconds(1))) {
      }
      ASSERT_EQ(x.item<int>(), round);
    }
  };
  {
    const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  const Profile profile = exec.stop_profiling();
  ASSERT_THAT(profile.kernels, SizeIs(1));
  EXPECT_EQ(profile.kernels[0].count, 600U);
  EXPECT_GT(profile.kernels[0].total.count(), 0);
}

TEST_F(RemoteDevice, ALostServerIsAClearErrorForGood) {
  const LogCapture quiet;
  const Executor exec(server.url());
  const Tensor x = exec.zeros<int>({4});
  exec.wait();
  EXPECT_EQ(server.stop(), 0);
  EXPECT_ERROR(device_lost, x.to_vector<int>(), "rpc://127.0.0.1:", "is lost");
  EXPECT_ERROR(device_lost, exec.wait(), "is lost");
}

TEST_F(RemoteDevice, AKernelThatNeverEndsMeetsTheTimeLimit) {
  const LogCapture quiet;
  const Executor warm(server.url());
  spin_on(warm).launch({}, warm.upload(Ints{1}));
  const Executor exec(server.url("/cpu?timeout=2"));
  spin_on(exec).launch({}, exec.zeros<int>({1}));
  EXPECT_ERROR(device_lost, exec.wait(), "time limit of 2 s");
  warm.wait();
}

TEST_F(RemoteDevice, AClientKilledBehindABusyKernelAndAHugeUploadFreesItsSession) {
  const std::string url = server.url();
  {
    const Executor warm(url);
    spin_on(warm).launch({}, warm.upload(Ints{1}));
  }
  const int child = fork();
  if (child == 0) {
    const Executor exec(url);
    const Ints values(std::size_t{48} << 20U);
    const Tensor x = exec.empty<int>({std::ssize(values)});
    spin_on(exec).launch({}, exec.zeros<int>({1}));
    exec.mark();
    alarm(2);
    x.copy_from(values);
    exec.wait();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WTERMSIG(status), SIGALRM);
  EXPECT_TRUE(server.logs("the client left during a request"));
  EXPECT_EQ(server.session_folders(), 0U);
}

TEST_F(RemoteDevice, AForkedChildLeavesItsParentsConnectionAlone) {
  const Executor exec(server.url());
  const int child = fork();
  if (child == 0) _exit(throws(ErrorCode::device_lost, [&] { exec.wait(); }, {"forked"}) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(exec.upload(Ints{4}).item<int>(), 4);
}

TEST_F(RemoteDevice, ABadUrlNamesItsFault) {
  EXPECT_ERROR(invalid_argument, Executor("rpc:host"), "rpc://HOST:PORT/DEVICE");
  EXPECT_ERROR(invalid_argument, Executor("rpc://localhost/cpu"), "HOST:PORT");
  EXPECT_ERROR(invalid_argument, Executor("rpc://localhost:70000"), "65535");
  EXPECT_ERROR(invalid_argument, Executor(server.url("?speed=9")), "no option 'speed'");
  EXPECT_ERROR(invalid_argument, Executor(server.url("?timeout=-1")), "above 0");
  EXPECT_ERROR(invalid_argument, Executor(server.url("?proxy=a&tracker=b")), "one of");
  EXPECT_ERROR(invalid_argument, Executor(server.url("?key=secret")), "takes no secret key");
  EXPECT_ERROR(invalid_argument, Executor(server.url("?priority=2")), "only with tracker=");
  EXPECT_ERROR(invalid_argument, Executor(server.url("?proxy=a&key-file=b")), "no key-file=");
  EXPECT_ERROR(invalid_argument, Executor(server.url("/" + server.url())), "its own devices");
  EXPECT_ERROR(device_unavailable, Executor(server.url("/abacus")), "cannot open 'rpc://",
               "'abacus'");
  EXPECT_ERROR(device_unavailable, Executor(server.url("?tracker=pool")), "cannot connect");
  // This reaches the same server, by an address that is not one of loopback.
  EXPECT_ERROR(invalid_argument,
               Executor("rpc://0.0.0.0:" + std::to_string(server.port()) + "?proxy=name"),
               "trusted-network");
  const std::string url = server.url();
  server.stop();
  EXPECT_ERROR(device_unavailable, Executor{url}, url, "refused");
}

}  // namespace
}  // namespace kiln::test
