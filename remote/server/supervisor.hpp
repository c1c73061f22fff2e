// Starts a process for each session, and cleans up after it.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>

#include "remote/server/worker.hpp"
#include "remote/transport/sockets.hpp"

namespace kiln::remote {

template <class T = void>
using Task = asio::awaitable<T>;

/// It runs on one thread.
class Supervisor {
 public:
  struct Session {
    std::string peer;
    std::string folder;
    int process = 0;
    Clock::time_point start;
    bool is_paired = false;  ///< One that dials a proxy has no client at first.
    bool has_ended = false;
    std::string end;
  };

  explicit Supervisor(const ServerOptions& options);
  /// Ends all sessions.
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  const ServerOptions& options() const { return options_; }
  asio::io_context& io() { return io_; }
  void log(std::string_view line) const;
  /// Runs it beside the others. What it throws ends the server.
  void spawn(Task<> task);

  int free_places() const { return options_.max_sessions - static_cast<int>(sessions_.size()); }
  /// Resumes when a session has paired or ended, or at the deadline.
  Task<> next_change(Deadline deadline = Deadline::max());
  Task<> sleep(Seconds time);

  /// `descriptor`, unless it is -1, is the one that the worker needs. A failure to start is the
  /// session's end.
  std::shared_ptr<const Session> start(std::string peer, int descriptor,
                                       const std::function<void(Worker&)>& work);

 private:
  Task<> follow(std::shared_ptr<Session> session, int news);
  void clean_up(Session& session) noexcept;
  void announce_change();

  const ServerOptions& options_;
  std::vector<int> own_descriptors_;  // The program's, which its workers keep.
  std::list<std::shared_ptr<Session>> sessions_;
  std::list<std::weak_ptr<asio::steady_timer>> waiters_;
  asio::io_context io_{1};
};

}  // namespace kiln::remote
