// A server with global functions that misbehave.
//
//   test-server MAX_SESSIONS TIME_LIMIT HANDSHAKE_LIMIT
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <kiln/kiln.hpp>
#include <kiln/server.hpp>
#include <string>

int main(int /*argc*/, char** argv) {
  using namespace kiln;
  register_function("test.echo", [](const Value& value) { return value; });
  register_function("test.apply",
                    [](const Function& function, const Value& value) { return function(value); });
  register_function("test.crash", [] { raise(SIGKILL); });
  register_function("test.hang", [] {
    while (true) pause();
  });
  register_function("test.nap", [] { sleep(1); });
  register_function("test.freeze", [] { raise(SIGSTOP); });
  register_function("test.process", getpid);
  register_function("test.throw", [] { throw std::range_error("out of luck"); });
  register_function("test.field", [] { return Executor("cpu").field<int>(Layout(1).dense(2)); });

  ServerOptions options;
  options.port = 0;
  options.max_sessions = std::stoi(argv[1]);
  options.time_limit = std::chrono::duration<double>(std::stod(argv[2]));
  options.handshake_limit = std::chrono::duration<double>(std::stod(argv[3]));
  options.log = [](std::string_view line) {
    std::fprintf(stderr, "%s\n", std::string(line).c_str());
  };
  serve(options);
}
