#include "tests/standins/common/queues.hpp"

#include <atomic>

#include "tests/standins/common/runtime.hpp"

namespace standin {
namespace {

constexpr Handle kPerThreadStream = 2;
constexpr int kPollsBeforeProgress = 3;
constexpr std::uint64_t kCommandMicroseconds = 10;

template <class Map>
auto& look_up(Map& map, Handle handle, const char* kind) {
  const auto found = map.find(handle);
  if (found == map.end()) violate(Status::invalid_handle, "{:#x} is not a live {}", handle, kind);
  return found->second;
}

template <class Map>
void remove(Map& map, Handle handle, const char* kind) {
  look_up(map, handle, kind);
  map.erase(handle);
}

}  // namespace

Handle new_handle() {
  static std::atomic<Handle> next = 0x00c0'0000'0000'0000;
  return next += 16;
}

std::shared_ptr<Queues::Stream> Queues::add_stream(int device, bool blocking) {
  std::erase_if(all_streams_,
                [](const auto& old) { return old.use_count() == 1 && old->commands.empty(); });
  return all_streams_.emplace_back(std::make_shared<Stream>(Stream{device, blocking}));
}

const std::shared_ptr<Queues::Stream>& Queues::find_stream(int device, Handle stream) {
  if (stream > kPerThreadStream) return look_up(streams_, stream, "stream");
  thread_local const Handle kThread = new_handle();
  const bool legacy = stream != kPerThreadStream;
  auto& found = default_streams_[{device, legacy ? 0 : kThread}];
  if (!found) {
    found = add_stream(device, true);
    found->legacy = legacy;
  }
  return found;
}

const std::shared_ptr<Queues::Stream>& Queues::idle_of_capture(int device, Handle stream,
                                                               const char* action) {
  const auto& found = find_stream(device, stream);
  if (found->capture) {
    found->capture->spoiled = true;
    violate(Status::capture_unsupported, "{} a stream that is being captured", action);
  }
  return found;
}

Queues::Point Queues::end_of(const std::shared_ptr<Stream>& stream) {
  return {stream, stream->done + stream->commands.size()};
}

bool Queues::reached(const Point& point) {
  return !point.stream || point.stream->done >= point.position;
}

void Queues::push(const std::shared_ptr<Stream>& stream, Command command) {
  if (stream->blocking) {
    for (const auto& other : all_streams_) {
      if (other != stream && other->device == stream->device && other->blocking &&
          (stream->legacy || other->legacy)) {
        command.after.push_back(end_of(other));
      }
    }
  }
  stream->commands.push_back(std::move(command));
}

void Queues::run_to(const Point& point) {
  while (!reached(point)) {
    Stream& stream = *point.stream;
    // What a command waits for was queued before it, so this never comes back to the command.
    const Command command = std::move(stream.commands.front());
    for (const Point& earlier : command.after) run_to(earlier);
    if (command.time) *command.time = clock_microseconds_;
    if (command.work && error_of(stream.device) == Status::success) {
      clock_microseconds_ += kCommandMicroseconds;
      try {
        command.work();
      } catch (const Failure& failure) {
        set_error(stream.device, failure.status);
        if (!failure.violation.empty()) runtime().report(failure.violation);
      }
    }
    stream.commands.pop_front();
    ++stream.done;
  }
}

void Queues::finish(const Point& point) {
  if (!point.stream) return;
  run_to(point);
  runtime().check_alive(point.stream->device);
}

void Queues::poll(const Point& point) {
  if (!reached(point) && error_of(point.stream->device) == Status::success) {
    if (held_ || ++point.stream->polls <= kPollsBeforeProgress) refuse(Status::not_ready);
    point.stream->polls = 0;
  }
  finish(point);
}

Handle Queues::create_stream(int device, bool blocking) {
  const Handle handle = new_handle();
  streams_[handle] = add_stream(device, blocking);
  return handle;
}

void Queues::destroy_stream(Handle stream) {
  if (look_up(streams_, stream, "stream")->capture) {
    runtime().report("a stream was destroyed while it was being captured");
  }
  streams_.erase(stream);
}

int Queues::device_of(int device, Handle stream) { return find_stream(device, stream)->device; }

void Queues::enqueue(int device, Handle stream, Work work) {
  const auto& found = find_stream(device, stream);
  if (found->device != device) {
    violate(Status::invalid_handle, "the stream belongs to device {}, but device {} is current",
            found->device, device);
  }
  if (!found->capture) return push(found, {.work = std::move(work)});
  if (found->capture->spoiled) refuse(Status::capture_invalidated);
  found->capture->nodes.push_back(std::move(work));
}

void Queues::synchronize_stream(int device, Handle stream) {
  finish(end_of(idle_of_capture(device, stream, "a wait for")));
}

void Queues::synchronize_device(int device) {
  for (const auto& stream : all_streams_) {
    if (stream->device == device) run_to(end_of(stream));
  }
  runtime().check_alive(device);
}

void Queues::query_stream(int device, Handle stream) {
  poll(end_of(idle_of_capture(device, stream, "a poll of")));
}

Handle Queues::create_event(int device, bool timed) {
  const Handle handle = new_handle();
  events_[handle] = {device, timed};
  return handle;
}

void Queues::destroy_event(Handle event) { remove(events_, event, "event"); }

void Queues::record_event(int device, Handle event, Handle stream) {
  Event& found = look_up(events_, event, "event");
  const auto& target = idle_of_capture(device, stream, "an event on");
  if (found.device != target->device) {
    violate(Status::invalid_handle, "an event of device {} on a stream of device {}", found.device,
            target->device);
  }
  found.time = std::make_shared<std::uint64_t>();
  push(target, {.time = found.time});
  found.point = end_of(target);
}

void Queues::wait_event(int device, Handle stream, Handle event) {
  const Point point = look_up(events_, event, "event").point;
  push(idle_of_capture(device, stream, "a wait for an event in"), {.after = {point}});
}

void Queues::synchronize_event(Handle event) { finish(look_up(events_, event, "event").point); }

void Queues::query_event(Handle event) { poll(look_up(events_, event, "event").point); }

float Queues::elapsed_milliseconds(Handle start, Handle end) {
  const auto time_of = [&](Handle handle) {
    const Event& event = look_up(events_, handle, "event");
    if (!event.timed || !event.time) {
      violate(Status::invalid_handle, "the event has no timing, or was never recorded");
    }
    if (!reached(event.point)) refuse(Status::not_ready);
    return static_cast<double>(*event.time);
  };
  const double first = time_of(start);
  return static_cast<float>((time_of(end) - first) / 1000);
}

void Queues::begin_capture(int device, Handle stream) {
  const auto& found = find_stream(device, stream);
  if (found->legacy) violate(Status::capture_unsupported, "a capture of the legacy stream");
  if (found->capture) violate(Status::illegal_state, "the stream is already being captured");
  found->capture = Graph{found->device};
}

Handle Queues::end_capture(int device, Handle stream) {
  auto capture = std::exchange(find_stream(device, stream)->capture, std::nullopt);
  if (!capture) violate(Status::illegal_state, "the stream is not being captured");
  if (capture->spoiled) refuse(Status::capture_invalidated);
  const Handle handle = new_handle();
  graphs_[handle] = std::move(*capture);
  return handle;
}

bool Queues::is_capturing(int device, Handle stream) {
  return find_stream(device, stream)->capture.has_value();
}

void Queues::destroy_graph(Handle graph) { remove(graphs_, graph, "graph"); }

Handle Queues::instantiate(Handle graph) {
  const Handle handle = new_handle();
  graph_execs_.emplace(handle, look_up(graphs_, graph, "graph"));
  return handle;
}

void Queues::destroy_graph_exec(Handle exec) { remove(graph_execs_, exec, "executable graph"); }

void Queues::launch_graph(int device, Handle exec, Handle stream) {
  const Graph& graph = look_up(graph_execs_, exec, "executable graph");
  if (graph.device != device) {
    violate(Status::invalid_value, "the graph belongs to device {}, but device {} is current",
            graph.device, device);
  }
  for (const Work& node : graph.nodes) enqueue(device, stream, node);
}

Status Queues::error_of(int device) const {
  const auto found = errors_.find(device);
  return found == errors_.end() ? Status::success : found->second;
}

void Queues::clear_errors() {
  for (const auto& stream : all_streams_) {
    if (error_of(stream->device) != Status::success) run_to(end_of(stream));
  }
  errors_.clear();
}

std::uint64_t Queues::pending() const {
  std::uint64_t total = 0;
  for (const auto& stream : all_streams_) {
    for (const Command& command : stream->commands) total += command.work ? 1 : 0;
  }
  return total;
}

std::uint64_t Queues::count(std::string_view kind) const {
  if (kind == "stream") return streams_.size();
  if (kind == "event") return events_.size();
  if (kind == "graph") return graphs_.size();
  return kind == "graph_exec" ? graph_execs_.size() : 0;
}

}  // namespace standin
