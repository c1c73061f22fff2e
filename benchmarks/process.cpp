#include "benchmarks/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string_view>

#include "benchmarks/status.hpp"

namespace kiln::bench {
namespace {

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](auto& w) { return w.data(); });
  return pointers;
}

void inherit_the_rest(Words& environment) {
  const Words given = environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto replaces = [&](const std::string& own) {
      return text.starts_with(own.substr(0, own.find('=') + 1));
    };
    if (std::none_of(given.begin(), given.end(), replaces)) environment.emplace_back(text);
  }
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) != 0;) {
    if (count > 0) text.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return text;
}

}  // namespace

Finished run_process(Words command, Words environment) {
  inherit_the_rest(environment);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Failure(Status::failed, "cannot make a pipe: {}", std::strerror(errno));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  Finished finished{.output = read_to_end(ends[0])};
  close(ends[0]);
  if (error != 0) return {.ending = fmt::format("did not start: {}", std::strerror(error))};

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  finished.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  finished.succeeded = status == 0;
  finished.ending = WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                                      : fmt::format("was killed by signal {}", WTERMSIG(status));
  return finished;
}

Finished run_to_success(const Words& command, const Words& environment) {
  Finished finished = run_process(command, environment);
  if (!finished.succeeded) throw Failure(Status::failed, "{} {}", command[0], finished.ending);
  return finished;
}

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "kiln-bench-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw Failure(Status::failed, "cannot make {}: {}", path_, std::strerror(errno));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace kiln::bench
