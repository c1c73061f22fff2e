#include "bindings/c/handles.hpp"

#include <new>

namespace kiln::c {
namespace {

struct LastError {
  std::string message;
  std::uint64_t count = 0;
};

LastError& last_error() {
  thread_local LastError error;
  return error;
}

}  // namespace

void refuse_handle(const void* handle, const char* expected) {
  fail(ErrorCode::invalid_argument, "expected a {}, but was given {}{}", expected,
       handle != nullptr ? "a " : "",
       handle != nullptr ? static_cast<const Handle*>(handle)->type : "null");
}

Shape shape_of(int rank, const std::int64_t* extents) {
  if (rank < 0 || rank > Shape::kMaxRank)
    fail(ErrorCode::invalid_argument, "a rank cannot be {}; it is 0 to {}", rank, Shape::kMaxRank);
  return Shape(array(extents, static_cast<std::size_t>(rank), "shape"));
}

KilnStatus report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return kiln_fail(static_cast<KilnStatus>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return kiln_fail(KILN_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return kiln_fail(KILN_CALL_FAILED, error.what());
  } catch (...) {
    return kiln_fail(KILN_CALL_FAILED, "a function threw something that is no std::exception");
  }
}

std::uint64_t failure_count() { return last_error().count; }

void throw_callback_failure(KilnStatus status, bool has_message) {
  const ErrorCode code = status > KILN_OK && status <= KILN_CALL_FAILED
                             ? static_cast<ErrorCode>(status)
                             : ErrorCode::call_failed;
  if (has_message) throw Error(code, last_error().message);
  fail(code, "a callback returned {}, and gave no reason", status);
}

KilnStatus visit_names(const std::function<std::vector<std::string>()>& list, KilnNameVisitor visit,
                       void* context) {
  return guarded([&] {
    needed(visit, "visit");
    for (const std::string& name : list()) call_back([&] { return visit(context, name.c_str()); });
  });
}

}  // namespace kiln::c

using kiln::c::Handle;
using kiln::c::last_error;

const char* kiln_last_error() { return last_error().message.c_str(); }

KilnStatus kiln_fail(KilnStatus status, const char* message) {
  ++last_error().count;
  try {
    last_error().message = message != nullptr ? message : "";
  } catch (const std::bad_alloc&) {
    last_error().message = "out of memory";  // It fits in the string itself.
  }
  return status;
}

void kiln_retain(void* handle) {
  if (handle != nullptr) static_cast<Handle*>(handle)->references.fetch_add(1);
}

void kiln_release(void* handle) {
  auto* counted = static_cast<Handle*>(handle);
  if (counted != nullptr && counted->references.fetch_sub(1) == 1) delete counted;
}
