#pragma once

#include <csignal>
#include <kiln/remote.hpp>

#include "remote/protocol/message.hpp"
#include "tests/core/support.hpp"
#include "tests/modules/support.hpp"

namespace kiln::test {

/// A server on loopback, whose sessions' folders lie in a folder of its own.
class ServerProcess {
 public:
  /// `command` is a line of shell.
  explicit ServerProcess(const std::string& command = KILN_TEST_SERVER " 4 0 10");
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  /// Waits until it listens.
  int port() const;
  std::string url(const std::string& rest = "/cpu") const {
    return "rpc://127.0.0.1:" + std::to_string(port()) + rest;
  }

  std::string log() const { return read_text(folder_ / "log"); }
  /// Whether the log comes to hold the text.
  testing::AssertionResult logs(const std::string& text) const;
  std::size_t session_folders() const { return folder_.names("sessions").size(); }

  /// Sends SIGTERM, unless `signal` is 0, and returns its exit status.
  int stop(int signal = SIGTERM);

 private:
  TemporaryFolder folder_;
  int process_ = 0;
};

/// A client that sends any bytes.
class RawClient {
 public:
  explicit RawClient(int port);
  ~RawClient();
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  void send(Bytes bytes) const;
  /// Fewer bytes if the server closes first.
  std::string receive(std::size_t bytes = 1 << 16) const;

  void greet() const;
  void greet_and_begin();
  /// The reply lasts until the next.
  const remote::Message& ask(const remote::Message& request);

 private:
  int descriptor_;
  std::string frame_;
  remote::Message reply_;
};

}  // namespace kiln::test
