// Streams, events and graphs.
#include "tests/standins/cuda/driver.hpp"

// Newer headers map this name to a second version, which older drivers lack.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] CUresult cuEventElapsedTime(float*, CUevent, CUevent);

namespace standin::cuda {
namespace {

Queues& queues() { return runtime().queues; }

CUresult create_stream(CUstream* stream, unsigned flags) {
  return call_in_context("cuStreamCreate", CallKind::allocates, [&](int device) {
    check_flags(flags, CU_STREAM_NON_BLOCKING);
    set_handle(stream, queues().create_stream(device, flags == 0));
  });
}

CUresult destroy_stream(CUstream stream) {
  return call_in_context("cuStreamDestroy_v2", CallKind::releases,
                         [&](int) { queues().destroy_stream(handle_of(stream)); });
}

CUresult synchronize_stream(CUstream stream) {
  return call_in_context("cuStreamSynchronize", CallKind::plain, [&](int device) {
    queues().synchronize_stream(device, handle_of(stream));
  });
}

CUresult wait_event(CUstream stream, CUevent event, unsigned flags) {
  return call_in_context("cuStreamWaitEvent", CallKind::plain, [&](int device) {
    check_flags(flags, 0);
    queues().wait_event(device, handle_of(stream), handle_of(event));
  });
}

CUresult create_event(CUevent* event, unsigned flags) {
  return call_in_context("cuEventCreate", CallKind::allocates, [&](int device) {
    check_flags(flags, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    set_handle(event, queues().create_event(device, (flags & CU_EVENT_DISABLE_TIMING) == 0));
  });
}

CUresult destroy_event(CUevent event) {
  return call_in_context("cuEventDestroy_v2", CallKind::releases,
                         [&](int) { queues().destroy_event(handle_of(event)); });
}

CUresult record_event(CUevent event, CUstream stream) {
  return call_in_context("cuEventRecord", CallKind::plain, [&](int device) {
    queues().record_event(device, handle_of(event), handle_of(stream));
  });
}

CUresult query_event(CUevent event) {
  return call("cuEventQuery", CallKind::plain, [&] { queues().query_event(handle_of(event)); });
}

CUresult synchronize_event(CUevent event) {
  return call_in_context("cuEventSynchronize", CallKind::plain,
                         [&](int) { queues().synchronize_event(handle_of(event)); });
}

CUresult elapsed_time(float* milliseconds, CUevent start, CUevent end) {
  return call_in_context("cuEventElapsedTime", CallKind::plain, [&](int) {
    output(milliseconds) = queues().elapsed_milliseconds(handle_of(start), handle_of(end));
  });
}

CUresult begin_capture(CUstream stream, CUstreamCaptureMode mode) {
  return call_in_context("cuStreamBeginCapture_v2", CallKind::plain, [&](int device) {
    // The other modes forbid calls, even on other threads, in ways that are not imitated.
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
      violate(Status::not_supported, "the stand-in has only the relaxed mode");
    }
    queues().begin_capture(device, handle_of(stream));
  });
}

CUresult end_capture(CUstream stream, CUgraph* graph) {
  return call_in_context("cuStreamEndCapture", CallKind::releases, [&](int device) {
    set_handle(graph, 0);
    set_handle(graph, queues().end_capture(device, handle_of(stream)));
  });
}

CUresult instantiate(CUgraphExec* exec, CUgraph graph, unsigned long long flags) {
  return call_in_context("cuGraphInstantiateWithFlags", CallKind::allocates, [&](int) {
    check_flags(flags, 0);
    set_handle(exec, queues().instantiate(handle_of(graph)));
  });
}

CUresult launch_graph(CUgraphExec exec, CUstream stream) {
  return call_in_context("cuGraphLaunch", CallKind::plain, [&](int device) {
    queues().launch_graph(device, handle_of(exec), handle_of(stream));
  });
}

CUresult destroy_graph(CUgraph graph) {
  return call("cuGraphDestroy", CallKind::releases,
              [&] { queues().destroy_graph(handle_of(graph)); });
}

CUresult destroy_graph_exec(CUgraphExec exec) {
  return call("cuGraphExecDestroy", CallKind::releases,
              [&] { queues().destroy_graph_exec(handle_of(exec)); });
}

}  // namespace
}  // namespace standin::cuda

STANDIN_EXPORT(cuStreamCreate, standin::cuda::create_stream)
STANDIN_EXPORT(cuStreamDestroy_v2, standin::cuda::destroy_stream)
STANDIN_EXPORT(cuStreamSynchronize, standin::cuda::synchronize_stream)
STANDIN_EXPORT(cuStreamWaitEvent, standin::cuda::wait_event)
STANDIN_EXPORT(cuEventCreate, standin::cuda::create_event)
STANDIN_EXPORT(cuEventDestroy_v2, standin::cuda::destroy_event)
STANDIN_EXPORT(cuEventRecord, standin::cuda::record_event)
STANDIN_EXPORT(cuEventQuery, standin::cuda::query_event)
STANDIN_EXPORT(cuEventSynchronize, standin::cuda::synchronize_event)
STANDIN_EXPORT(cuEventElapsedTime, standin::cuda::elapsed_time)
STANDIN_EXPORT(cuStreamBeginCapture_v2, standin::cuda::begin_capture)
STANDIN_EXPORT(cuStreamEndCapture, standin::cuda::end_capture)
STANDIN_EXPORT(cuGraphInstantiateWithFlags, standin::cuda::instantiate)
STANDIN_EXPORT(cuGraphLaunch, standin::cuda::launch_graph)
STANDIN_EXPORT(cuGraphDestroy, standin::cuda::destroy_graph)
STANDIN_EXPORT(cuGraphExecDestroy, standin::cuda::destroy_graph_exec)
