// The process that serves one connection.
#pragma once

#include <atomic>
#include <kiln/server.hpp>
#include <mutex>

#include "remote/server/read_ahead.hpp"

namespace kiln::remote {

// What a worker tells its parent, as lines on a pipe. Each has one of these letters first.
inline constexpr char kPairedNews = 'P';  ///< With its time limit in seconds, or 0.
inline constexpr char kEndNews = 'E';     ///< With how the session ended.

struct Proxy {
  /// Throws invalid_argument.
  static Proxy parse(std::string_view text);

  Address address;
  std::optional<std::string> websocket_path;
};

class Worker {
 public:
  Worker(const ServerOptions& options, std::string folder, int news)
      : options_(options), folder_(std::move(folder)), news_(news) {}

  /// For a client whose greeting was good, and is not yet answered.
  void serve_accepted(int descriptor, bool is_v6, const Greeting& greeting);
  void serve_through(const Proxy& proxy);

 private:
  void serve(Stream& stream, const Greeting& greeting);
  [[noreturn]] void watch(Stream& stream, Deadline deadline, Seconds limit);
  bool await_departure(Stream& stream, Deadline deadline);
  void tell(char kind, std::string_view text) const;
  void tell_end(std::string_view text);

  const ServerOptions& options_;
  std::string folder_;
  int news_;
  std::mutex stream_mutex_;  // For read_ahead_ too.
  ReadAhead read_ahead_;
  std::atomic<std::uint64_t> turns_{0};  // Stands still during a request.
  std::atomic<bool> is_within_reply_{false};
  std::atomic<bool> has_told_end_{false};
};

}  // namespace kiln::remote
