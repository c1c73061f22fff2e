#include "tests/remote/server_process.hpp"

#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <thread>

#include "remote/protocol/handshake.hpp"

namespace kiln::test {

ServerProcess::ServerProcess(const std::string& command) {
  fs::create_directory(folder_ / "sessions");
  std::string line =
      "export TMPDIR=" + folder_ / "sessions" + "; exec " + command + " 2>" + folder_ / "log";
  std::array<char*, 4> words{const_cast<char*>("sh"), const_cast<char*>("-c"), line.data()};
  if (posix_spawnp(&process_, "sh", nullptr, nullptr, words.data(), environ) != 0)
    throw std::runtime_error("cannot run sh");
}

ServerProcess::~ServerProcess() {
  if (process_ != 0) {
    EXPECT_EQ(stop(), 0) << log();
  }
}

int ServerProcess::port() const {
  if (!logs("listening on ")) throw std::runtime_error("the server did not start: " + log());
  const std::string text = log();
  return std::stoi(text.substr(text.find(':', text.find("listening on ")) + 1));
}

testing::AssertionResult ServerProcess::logs(const std::string& text) const {
  for (int round = 0; round < 6000; ++round) {
    if (log().find(text) != std::string::npos) return testing::AssertionSuccess();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return testing::AssertionFailure() << '"' << text << "\" is not in:\n" << log();
}

int ServerProcess::stop(int signal) {
  int status = 0;
  kill(process_, signal);
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

RawClient::RawClient(int port) : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::runtime_error("cannot connect");
}

RawClient::~RawClient() { close(descriptor_); }

void RawClient::send(Bytes bytes) const {
  ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string RawClient::receive(std::size_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(std::max<ssize_t>(recv(descriptor_, text.data(), bytes, MSG_WAITALL), 0));
  return text;
}

void RawClient::greet() const {
  const std::vector<std::byte> expected = remote::encode_greeting("server", "kiln");
  send(remote::encode_greeting("client", ""));
  EXPECT_EQ(receive(expected.size()), platform::as_text(expected));
}

void RawClient::greet_and_begin() {
  greet();
  EXPECT_EQ(ask({.opcode = remote::Opcode::init, .version = remote::kProtocolVersion}).opcode,
            remote::Opcode::result);
}

const remote::Message& RawClient::ask(const remote::Message& request) {
  remote::Frame frame;
  remote::encode(request, frame);
  frame.head.append(frame.tail);
  send(frame.head.bytes);
  frame_ =
      receive(platform::ByteReader(bytes_of(receive(sizeof(std::uint64_t)))).take<std::uint64_t>());
  remote::decode(bytes_of(frame_), reply_);
  return reply_;
}

}  // namespace kiln::test
