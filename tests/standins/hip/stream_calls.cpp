// Entry points for streams, events and graphs.
#include "tests/standins/hip/api.hpp"

namespace standin::hip {
namespace {

Queues& queues() { return runtime().queues; }

Handle handle(const void* opaque) { return reinterpret_cast<Handle>(opaque); }

template <class Opaque>
void give(Opaque* place, Handle made) {
  output(place) = reinterpret_cast<Opaque>(made);
}

hipError_t create_stream(hipStream_t* stream, unsigned flags) {
  return call_on_device("hipStreamCreateWithFlags", CallKind::allocates, [&] {
    check_flags(flags, hipStreamNonBlocking);
    give(stream, queues().create_stream(current_device(), flags != hipStreamNonBlocking));
  });
}

hipError_t destroy_stream(hipStream_t stream) {
  return call_on_device("hipStreamDestroy", CallKind::releases,
                        [&] { queues().destroy_stream(handle_of(stream)); });
}

hipError_t synchronize_stream(hipStream_t stream) {
  return call_on_device("hipStreamSynchronize", CallKind::plain,
                        [&] { queues().synchronize_stream(current_device(), handle_of(stream)); });
}

hipError_t wait_event(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return call_on_device("hipStreamWaitEvent", CallKind::plain, [&] {
    check_flags(flags, 0);
    queues().wait_event(current_device(), handle_of(stream), handle(event));
  });
}

hipError_t create_event(hipEvent_t* event, unsigned flags) {
  return call_on_device("hipEventCreateWithFlags", CallKind::allocates, [&] {
    check_flags(flags, hipEventBlockingSync | hipEventDisableTiming);
    give(event, queues().create_event(current_device(), (flags & hipEventDisableTiming) == 0));
  });
}

hipError_t destroy_event(hipEvent_t event) {
  return call_on_device("hipEventDestroy", CallKind::releases,
                        [&] { queues().destroy_event(handle(event)); });
}

hipError_t record_event(hipEvent_t event, hipStream_t stream) {
  return call_on_device("hipEventRecord", CallKind::plain, [&] {
    queues().record_event(current_device(), handle(event), handle_of(stream));
  });
}

hipError_t query_event(hipEvent_t event) {
  return call_on_device("hipEventQuery", CallKind::plain,
                        [&] { queues().query_event(handle(event)); });
}

hipError_t synchronize_event(hipEvent_t event) {
  return call_on_device("hipEventSynchronize", CallKind::plain,
                        [&] { queues().synchronize_event(handle(event)); });
}

hipError_t elapsed_time(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return call_on_device("hipEventElapsedTime", CallKind::plain, [&] {
    output(milliseconds) = queues().elapsed_milliseconds(handle(start), handle(end));
  });
}

hipError_t begin_capture(hipStream_t stream, hipStreamCaptureMode mode) {
  return call_on_device("hipStreamBeginCapture", CallKind::plain, [&] {
    if (mode != hipStreamCaptureModeRelaxed && mode != hipStreamCaptureModeThreadLocal) {
      violate(Status::invalid_value, "a global capture would make other threads' calls fail");
    }
    queues().begin_capture(current_device(), handle_of(stream));
  });
}

hipError_t end_capture(hipStream_t stream, hipGraph_t* graph) {
  Handle made = 0;
  const hipError_t code = call_on_device("hipStreamEndCapture", CallKind::releases, [&] {
    output(graph) = nullptr;
    made = queues().end_capture(current_device(), handle_of(stream));
  });
  if (made == 0) return code;
  // A call that fails gives no graph.
  if (code == hipSuccess) {
    give(graph, made);
  } else {
    runtime().call("hipGraphDestroy", CallKind::releases, [&] { queues().destroy_graph(made); });
  }
  return code;
}

hipError_t instantiate(hipGraphExec_t* exec, hipGraph_t graph, unsigned long long flags) {
  return call_on_device("hipGraphInstantiateWithFlags", CallKind::allocates, [&] {
    check_flags(flags, 0);
    give(exec, queues().instantiate(handle(graph)));
  });
}

hipError_t launch_graph(hipGraphExec_t exec, hipStream_t stream) {
  return call_on_device("hipGraphLaunch", CallKind::plain, [&] {
    queues().launch_graph(current_device(), handle(exec), handle_of(stream));
  });
}

hipError_t destroy_graph(hipGraph_t graph) {
  return call_on_device("hipGraphDestroy", CallKind::releases,
                        [&] { queues().destroy_graph(handle(graph)); });
}

hipError_t destroy_graph_exec(hipGraphExec_t exec) {
  return call_on_device("hipGraphExecDestroy", CallKind::releases,
                        [&] { queues().destroy_graph_exec(handle(exec)); });
}

}  // namespace

Handle handle_of(hipStream_t stream) {
  if (handle(stream) == 1 && major_version() < 6) {
    violate(Status::invalid_handle, "HIP 5 has no stream 1: its legacy stream is null");
  }
  return handle(stream);
}

}  // namespace standin::hip

STANDIN_EXPORT(hipStreamCreateWithFlags, standin::hip::create_stream)
STANDIN_EXPORT(hipStreamDestroy, standin::hip::destroy_stream)
STANDIN_EXPORT(hipStreamSynchronize, standin::hip::synchronize_stream)
STANDIN_EXPORT(hipStreamWaitEvent, standin::hip::wait_event)
STANDIN_EXPORT(hipEventCreateWithFlags, standin::hip::create_event)
STANDIN_EXPORT(hipEventDestroy, standin::hip::destroy_event)
STANDIN_EXPORT(hipEventRecord, standin::hip::record_event)
STANDIN_EXPORT(hipEventQuery, standin::hip::query_event)
STANDIN_EXPORT(hipEventSynchronize, standin::hip::synchronize_event)
STANDIN_EXPORT(hipEventElapsedTime, standin::hip::elapsed_time)
STANDIN_EXPORT(hipStreamBeginCapture, standin::hip::begin_capture)
STANDIN_EXPORT(hipStreamEndCapture, standin::hip::end_capture)
STANDIN_EXPORT(hipGraphInstantiateWithFlags, standin::hip::instantiate)
STANDIN_EXPORT(hipGraphLaunch, standin::hip::launch_graph)
STANDIN_EXPORT(hipGraphDestroy, standin::hip::destroy_graph)
STANDIN_EXPORT(hipGraphExecDestroy, standin::hip::destroy_graph_exec)
