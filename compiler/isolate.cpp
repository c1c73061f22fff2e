#include "compiler/isolate.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <cstring>
#include <exception>
#include <fstream>

#include "compiler/pipe.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

// The child's reply ends in one of these, so a reply that was cut short has neither.
constexpr std::string_view kSucceeded{"\0ok", 3};
constexpr std::string_view kFailed{"\0no", 3};

void limit_child() {
  constexpr unsigned kSeconds = 60;
  constexpr rlim_t kMoreBytes = rlim_t{4} << 30U;
  for (const int fatal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGALRM}) {
    std::signal(fatal, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  alarm(kSeconds);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (rlim_t pages = 0; std::ifstream("/proc/self/statm") >> pages) {
    const rlim_t bytes = (pages * static_cast<rlim_t>(getpagesize())) + kMoreBytes;
    const rlimit memory{bytes, bytes};
    setrlimit(RLIMIT_AS, &memory);
  }
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  // LLVM may call exit(), which must not run the parent's handlers or flush its files again.
  std::atexit([] { _exit(1); });
}

[[noreturn]] void be_child(const std::function<std::string()>& work, int output) noexcept {
  limit_child();
  std::string reply;
  try {
    reply = work().append(kSucceeded);
  } catch (const Error& error) {
    reply = std::string(error.what()).append(kFailed);
  }
  for (std::string_view rest = reply; !rest.empty();) {
    const ssize_t written = write(output, rest.data(), rest.size());
    if (written <= 0) break;
    rest.remove_prefix(written);
  }
  _exit(0);
}

}  // namespace

std::optional<std::string> run_isolated(const std::function<std::string()>& work) {
  Pipe replies;
  const pid_t child = fork();
  if (child < 0) fail(ErrorCode::io, "cannot fork to read LLVM IR: {}", std::strerror(errno));
  if (child == 0) be_child(work, replies.write_end());
  replies.finish_writing();
  std::string reply = replies.drain();
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  const bool failed = reply.ends_with(kFailed);
  if (!failed && !reply.ends_with(kSucceeded)) return std::nullopt;
  reply.resize(reply.size() - kSucceeded.size());
  if (failed) fail(ErrorCode::compile_failed, "{}", reply);
  return reply;
}

void run_on_large_stack(const std::function<void()>& work) {
  constexpr std::size_t kStackBytes = std::size_t{1} << 30U;  // Only what is touched is committed.
  constexpr std::size_t kLeastStackBytes = std::size_t{64} << 20U;
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr thrown;
  } job{work, nullptr};
  const auto run = [](void* opaque) -> void* {
    Job& own = *static_cast<Job*>(opaque);
    // LLVM folds some calls with the host's libm, which the caller's rounding mode would change.
    std::fesetenv(FE_DFL_ENV);
    try {
      own.work();
    } catch (...) {
      own.thrown = std::current_exception();
    }
    return nullptr;
  };
  pthread_t thread{};
  int status = EAGAIN;
  // A limit on address space may refuse the first size.
  for (std::size_t bytes = kStackBytes; status != 0 && bytes >= kLeastStackBytes; bytes /= 4) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    status = pthread_create(&thread, &attributes, run, &job);
    pthread_attr_destroy(&attributes);
  }
  if (status != 0) {
    fail(ErrorCode::out_of_memory, "cannot start the compiler's thread: {}", std::strerror(status));
  }
  pthread_join(thread, nullptr);
  if (job.thrown) std::rethrow_exception(job.thrown);
}

}  // namespace kiln::compiler
