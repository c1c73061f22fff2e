#include "platform/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "platform/fail.hpp"
#include "platform/files.hpp"

namespace kiln::platform {
namespace {

std::string reason_of(int error) { return std::generic_category().message(error); }

void become_child(int parent, const std::vector<int>& kept, const std::string& folder) {
  for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent || chdir(folder.c_str()) != 0) _exit(EXIT_FAILURE);
  for (const int descriptor : open_descriptors()) {
    if (std::ranges::count(kept, descriptor) == 0) close(descriptor);
  }
}

}  // namespace

std::vector<int> open_descriptors() {
  std::vector<int> descriptors;
  for (const std::string& name : list_directory("/proc/self/fd")) {
    // One of them was that of the listing.
    if (const int descriptor = std::stoi(name); fcntl(descriptor, F_GETFD) != -1)
      descriptors.push_back(descriptor);
  }
  return descriptors;
}

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail(ErrorCode::io, "cannot make a pipe: {}", reason_of(errno));
  return ends;
}

void write_to_pipe(int descriptor, std::string_view text) noexcept {
  while (write(descriptor, text.data(), text.size()) < 0 && errno == EINTR) {
  }
}

int start_child(const std::vector<int>& kept, const std::string& folder,
                const std::function<void()>& body) {
  const int parent = getpid();
  std::fflush(nullptr);
  const int id = fork();
  if (id < 0) fail(ErrorCode::out_of_memory, "cannot start a process: {}", reason_of(errno));
  if (id != 0) {
    setpgid(id, id);  // Here too, so that the group exists before anything is sent to it.
    return id;
  }
  try {
    become_child(parent, kept, folder);
    body();
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  end_child();
}

void end_child() noexcept {
  std::fflush(stdout);
  _exit(EXIT_SUCCESS);
}

void kill_child(int id) noexcept { kill(-id, SIGKILL); }

std::string reap_child(int id) {
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
}

void run_program(const std::vector<std::string>& words) {
  constexpr std::size_t kShownBytes = 2000;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  const auto [reading, writing] = make_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, writing, output);
  int id = 0;
  const int error = posix_spawnp(&id, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(writing);
  std::string output;
  std::array<char, kShownBytes> block{};
  for (ssize_t size = 0; (size = read(reading, block.data(), block.size())) > 0;) {
    if (output.size() < kShownBytes) output.append(block.data(), static_cast<std::size_t>(size));
  }
  close(reading);
  if (error != 0) fail(ErrorCode::unsupported, "cannot run '{}': {}", words[0], reason_of(error));
  if (const std::string failure = reap_child(id); !failure.empty())
    fail(ErrorCode::invalid_file, "'{}' ended with {}: {}", words[0], failure, output);
}

}  // namespace kiln::platform
