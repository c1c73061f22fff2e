#include "bindings/c/handles.hpp"

using namespace kiln;
using namespace kiln::c;

KilnStatus kiln_set_logger(void (*logger)(void* context, int level, const char* message),
                           void* context) {
  return guarded([&] {
    const Logger forward = [=](LogLevel level, std::string_view text) {
      logger(context, static_cast<int>(level), std::string(text).c_str());
    };
    set_logger(logger != nullptr ? forward : Logger());
  });
}

const char* kiln_version() { return kiln::version(); }

KilnStatus kiln_executor_create(const char* device, const KilnExecutorOptions* options,
                                KilnExecutor** out) {
  return create(out, [&] {
    const KilnExecutorOptions given = options_of(options);
    ExecutorOptions chosen;
    chosen.threads = given.threads;
    chosen.repeatable = given.repeatable;
    chosen.memory.arena_bytes = given.arena_bytes;
    chosen.memory.limit_bytes = given.limit_bytes;
    if (given.stream != nullptr) chosen.stream = given.stream;
    return Executor(needed(device, "device"), chosen);
  });
}

KilnStatus kiln_executor_device(KilnExecutor* executor, const char** out) {
  return guarded([&] { *needed(out, "out") = get(executor).info().id.c_str(); });
}

KilnStatus kiln_executor_native_stream(KilnExecutor* executor, void** out) {
  return guarded([&] { *needed(out, "out") = get(executor).native_stream(); });
}

KilnStatus kiln_wait(KilnExecutor* executor) {
  return guarded([&] { get(executor).wait(); });
}

KilnStatus kiln_record(KilnExecutor* executor, KilnStatus (*body)(void* context), void* context,
                       KilnRecording** out) {
  return create(out, [&] {
    needed(body, "body");
    return get(executor).record([&] { call_back([&] { return body(context); }); });
  });
}

KilnStatus kiln_replay(KilnRecording* recording) {
  return guarded([&] { get(recording).replay(); });
}
