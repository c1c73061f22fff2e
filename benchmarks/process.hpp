// Running other programs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::bench {

using Words = std::vector<std::string>;

struct Finished {
  bool succeeded = false;
  std::string ending;  ///< Such as "exited with status 1".
  std::string output;  ///< Its stdout. Its stderr is this process's.
  double seconds = 0;  ///< From its start to its end.
};

/// Runs a program, found as a shell finds it, with each "NAME=VALUE" added to its environment.
Finished run_process(Words command, Words environment = {});

/// The same, but throws a Failure unless it succeeds.
Finished run_to_success(const Words& command, const Words& environment = {});

bool is_on_path(const std::string& program);

std::filesystem::path own_program();

/// A new folder, removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace kiln::bench
