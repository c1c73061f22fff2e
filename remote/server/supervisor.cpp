#include "remote/server/supervisor.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <kiln/log.hpp>

#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"

namespace kiln::remote {
namespace {

// A worker ends itself at its limit. One that cannot, or lingers after its end, is killed.
constexpr Seconds kKillDelay{3};
constexpr std::size_t kMostUnreadNewsBytes = 4096;

}  // namespace

Supervisor::Supervisor(const ServerOptions& options)
    : options_(options), own_descriptors_(platform::open_descriptors()) {}

Supervisor::~Supervisor() {
  for (const std::shared_ptr<Session>& session : sessions_) platform::kill_child(session->process);
  for (const std::shared_ptr<Session>& session : sessions_) {
    if (session->end.empty()) session->end = "the server stopped";
    clean_up(*session);
  }
}

void Supervisor::log(std::string_view line) const {
  options_.log ? options_.log(line) : log_message(LogLevel::print, line);
}

void Supervisor::spawn(Task<> task) {
  asio::co_spawn(io_, std::move(task), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
}

Task<> Supervisor::next_change(Deadline deadline) {
  const auto timer = std::make_shared<asio::steady_timer>(io_, deadline);
  waiters_.remove_if([](const auto& waiter) { return waiter.expired(); });
  waiters_.emplace_back(timer);
  SystemError cancelled;
  co_await timer->async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
}

Task<> Supervisor::sleep(Seconds time) {
  asio::steady_timer timer(io_, after(time));
  co_await timer.async_wait(asio::use_awaitable);
}

void Supervisor::announce_change() {
  for (const auto& waiter : std::exchange(waiters_, {})) {
    if (const auto timer = waiter.lock()) timer->cancel();
  }
}

std::shared_ptr<const Supervisor::Session> Supervisor::start(
    std::string peer, int descriptor, const std::function<void(Worker&)>& work) {
  const auto session = std::make_shared<Session>(
      Session{.peer = std::move(peer), .start = Clock::now(), .is_paired = descriptor != -1});
  try {
    session->folder = platform::make_temporary_directory("kiln-session-");
    const std::array<int, 2> pipe = platform::make_pipe();
    asio::posix::stream_descriptor reading(io_, pipe[0]);
    const asio::posix::stream_descriptor writing(io_, pipe[1]);
    std::vector<int> kept = own_descriptors_;
    kept.insert(kept.end(), {descriptor, pipe[1]});
    session->process = platform::start_child(kept, session->folder, [&] {
      Worker worker(options_, session->folder, pipe[1]);
      work(worker);
    });
    sessions_.push_back(session);
    spawn(follow(session, reading.release()));
  } catch (const Error& error) {
    session->end = error.what();
    clean_up(*session);
  }
  return session;
}

Task<> Supervisor::follow(std::shared_ptr<Session> session, int news) {
  asio::posix::stream_descriptor pipe(io_, news);
  asio::steady_timer killer(io_);
  const auto kill_after = [&](Seconds time) {
    killer.expires_at(after(time + kKillDelay));
    killer.async_wait([session](const SystemError& cancelled) {
      if (cancelled || session->has_ended) return;
      if (session->end.empty()) session->end = "killed past its time limit";
      platform::kill_child(session->process);
    });
  };
  std::string text;
  while (true) {
    SystemError error;
    const std::size_t size =
        co_await asio::async_read_until(pipe, asio::dynamic_buffer(text, kMostUnreadNewsBytes),
                                        '\n', asio::redirect_error(asio::use_awaitable, error));
    if (error) break;
    if (text.front() == kPairedNews) {
      if (!std::exchange(session->is_paired, true)) session->start = Clock::now();
      if (const double limit = std::strtod(&text[1], nullptr); limit > 0)
        kill_after(Seconds(limit));
      announce_change();
    } else if (text.front() == kEndNews) {
      session->end = text.substr(1, size - 2);
      kill_after(Seconds(0));
    }
    text.erase(0, size);
  }
  sessions_.remove(session);
  clean_up(*session);
  announce_change();
}

void Supervisor::clean_up(Session& session) noexcept {
  if (session.process != 0) {
    platform::kill_child(session.process);
    const std::string failure = platform::reap_child(session.process);
    if (session.end.empty())
      session.end = "crashed: " + (failure.empty() ? "it called exit" : failure);
  }
  if (!session.folder.empty() && !platform::remove_tree(session.folder))
    session.end += "; cannot remove " + session.folder;
  session.has_ended = true;
  if (session.is_paired)
    log(fmt::format("{} after {:.2f} s: {}", session.peer,
                    Seconds(Clock::now() - session.start).count(), session.end));
}

}  // namespace kiln::remote
