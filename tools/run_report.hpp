// What `kiln run` saves and prints, for a kernel or a graph.
#pragma once

#include <functional>
#include <kiln/executor.hpp>

#include "tools/commands.hpp"
#include "tools/files.hpp"
#include "tools/npy.hpp"

namespace kiln::cli {

class RunReport {
 public:
  /// Reserves the files, so that no long run is wasted. `request` must outlive it.
  explicit RunReport(const RunRequest& request);

  /// Opens the device, with the profiler on if that is asked for.
  Executor open(const std::string& device) const;

  /// Sets what is printed besides what was asked for. `check` throws for a wrong name.
  void expect(std::vector<std::string> prints,
              const std::function<void(const std::string&)>& check);

  void write(const Executor& executor, const std::function<Array(const std::string&)>& value_of);

 private:
  const RunRequest& request_;
  OutputFiles files_;
  std::vector<std::pair<std::string, std::string>> saves_;
  std::vector<std::string> prints_;
};

Array download(const Tensor& tensor);

}  // namespace kiln::cli
