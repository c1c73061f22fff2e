// Streams, events and graphs. Work runs as late as the rules allow: only when something waits for
// it, on the thread that waits, and then only what the wait depends on.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tests/standins/common/status.hpp"

namespace standin {

/// Names a stream, an event, a graph or a vendor's own resource. None is ever reused, and the host
/// cannot dereference one. As a stream, 0 and 1 are the legacy default stream of the device given
/// beside it, and 2 is the calling thread's default stream.
using Handle = std::uintptr_t;
Handle new_handle();

/// A kernel or a copy. It may throw Failure. In a graph, it runs many times.
using Work = std::function<void()>;

/// `device` is always the calling thread's current one. A bad handle is a violation.
class Queues {
 public:
  /// A blocking stream is ordered with the legacy default stream.
  Handle create_stream(int device, bool blocking);
  /// Its work is not dropped: it runs when something waits for it.
  void destroy_stream(Handle stream);
  int device_of(int device, Handle stream);
  /// Queues or captures work. A stream of another device is a violation.
  void enqueue(int device, Handle stream, Work work);
  void synchronize_stream(int device, Handle stream);
  void synchronize_device(int device);
  /// Refuses with not_ready for the first few polls of unfinished work, and then runs it.
  void query_stream(int device, Handle stream);

  Handle create_event(int device, bool timed);
  void destroy_event(Handle event);
  void record_event(int device, Handle event, Handle stream);
  void wait_event(int device, Handle stream, Handle event);
  void synchronize_event(Handle event);
  void query_event(Handle event);
  /// By a made-up clock, on which each command takes 10 microseconds.
  float elapsed_milliseconds(Handle start, Handle end);

  /// Until the end, a wait or an event on the stream is a violation that spoils the capture.
  void begin_capture(int device, Handle stream);
  Handle end_capture(int device, Handle stream);
  bool is_capturing(int device, Handle stream);
  void destroy_graph(Handle graph);
  Handle instantiate(Handle graph);
  void destroy_graph_exec(Handle exec);
  void launch_graph(int device, Handle exec, Handle stream);

  /// The device's lasting error, or success.
  Status error_of(int device) const;
  void set_error(int device, Status status) { errors_[device] = status; }
  /// Drops the work of lost devices, and makes them usable again.
  void clear_errors();

  void hold(bool held) { held_ = held; }
  std::uint64_t pending() const;
  /// Of "stream", "event", "graph" or "graph_exec".
  std::uint64_t count(std::string_view kind) const;

 private:
  struct Stream;
  /// The place in a stream after its first `position` commands.
  struct Point {
    std::shared_ptr<Stream> stream;
    std::uint64_t position = 0;
  };
  struct Command {
    std::vector<Point> after;
    Work work;  ///< Empty for an event, or a wait for one.
    std::shared_ptr<std::uint64_t> time;
  };
  struct Graph {
    int device = 0;
    std::vector<Work> nodes;
    bool spoiled = false;
  };
  struct Stream {
    int device = 0;
    bool blocking = false;
    bool legacy = false;
    std::deque<Command> commands;
    std::uint64_t done = 0;
    int polls = 0;
    std::optional<Graph> capture;
  };
  struct Event {
    int device = 0;
    bool timed = false;
    Point point;
    std::shared_ptr<std::uint64_t> time;
  };

  const std::shared_ptr<Stream>& find_stream(int device, Handle stream);
  const std::shared_ptr<Stream>& idle_of_capture(int device, Handle stream, const char* action);
  std::shared_ptr<Stream> add_stream(int device, bool blocking);
  static Point end_of(const std::shared_ptr<Stream>& stream);
  static bool reached(const Point& point);
  void push(const std::shared_ptr<Stream>& stream, Command command);
  void run_to(const Point& point);
  void finish(const Point& point);
  void poll(const Point& point);

  std::map<Handle, std::shared_ptr<Stream>> streams_;
  /// By device, and by thread for a thread's own, or 0 for the legacy one.
  std::map<std::pair<int, Handle>, std::shared_ptr<Stream>> default_streams_;
  std::vector<std::shared_ptr<Stream>> all_streams_;  ///< With destroyed ones that still have work.
  std::map<Handle, Event> events_;
  std::map<Handle, Graph> graphs_;
  std::map<Handle, Graph> graph_execs_;
  std::map<int, Status> errors_;
  std::uint64_t clock_microseconds_ = 0;
  bool held_ = false;
};

}  // namespace standin
