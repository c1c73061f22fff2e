#pragma once

#include <array>
#include <chrono>
#include <kiln/executor.hpp>
#include <kiln/export.hpp>
#include <kiln/function.hpp>
#include <vector>

namespace kiln {

/// How long a TimeEvaluator measures.
struct TimeEvaluatorOptions {
  int number = 10;  ///< The calls in one measurement, at least.
  int repeat = 1;   ///< The measurements.
  /// `number` grows until a measurement lasts this long.
  std::chrono::nanoseconds min_time{0};
};

/// Times a function, with the work that it queues on an executor.
class KILN_API TimeEvaluator {
 public:
  TimeEvaluator(Executor executor, Function function, const TimeEvaluatorOptions& options = {});

  /// Makes one call that is not timed, and returns the seconds per call of each measurement. Each
  /// begins and ends with a wait.
  template <class... Args>
  std::vector<double> operator()(const Args&... args) const {
    const std::array<Value, sizeof...(Args)> arguments{detail::value_of<true>(args)...};
    return measure(arguments);
  }
  /// The same, with arguments that are known only at run time.
  std::vector<double> measure(Values arguments) const;

 private:
  Executor executor_;
  Function function_;
  TimeEvaluatorOptions options_;
};

}  // namespace kiln
