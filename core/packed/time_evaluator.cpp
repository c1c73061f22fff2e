#include <algorithm>
#include <kiln/time_evaluator.hpp>
#include <utility>

#include "platform/fail.hpp"

namespace kiln {

TimeEvaluator::TimeEvaluator(Executor executor, Function function,
                             const TimeEvaluatorOptions& options)
    : executor_(std::move(executor)), function_(std::move(function)), options_(options) {
  if (!function_) fail(ErrorCode::invalid_argument, "cannot time an empty Function");
  if (options.number < 1 || options.repeat < 1 || options.min_time.count() < 0) {
    fail(ErrorCode::invalid_argument,
         "cannot time {} measurements of {} calls and {} ns; the least are 1, 1 and 0",
         options.repeat, options.number, options.min_time.count());
  }
}

std::vector<double> TimeEvaluator::measure(Values arguments) const {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  // A little too many calls cost less than another try, but a short time predicts badly.
  constexpr double kMargin = 1.2;
  constexpr double kMostGrowth = 100;

  executor_.wait();
  function_.call(arguments);
  executor_.wait();
  std::vector<double> seconds;
  std::int64_t calls = options_.number;
  while (std::ssize(seconds) < options_.repeat) {
    const Clock::time_point start = Clock::now();
    for (std::int64_t call = 0; call < calls; ++call) function_.call(arguments);
    executor_.wait();
    const Seconds time = Clock::now() - start;
    // A browser's clock is so coarse that it may not have moved.
    if (time >= options_.min_time && time.count() > 0) {
      seconds.push_back(time.count() / static_cast<double>(calls));
    } else {
      const double growth = time.count() > 0
                                ? std::min(kMostGrowth, kMargin * (options_.min_time / time))
                                : kMostGrowth;
      calls = 1 + static_cast<std::int64_t>(growth * static_cast<double>(calls));
    }
  }
  return seconds;
}

}  // namespace kiln
