#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <kiln/backend.hpp>
#include <kiln/kiln.hpp>
#include <map>
#include <string>
#include <vector>

namespace kiln::gpu_test {

using testing::HasSubstr;
using Ints = std::vector<int>;

/// The message of the Error that `action` throws, which must have this code.
std::string error_from(ErrorCode code, const std::function<void()>& action);

#define ERROR_FROM(code, statement) \
  ::kiln::gpu_test::error_from(::kiln::ErrorCode::code, [&] { statement; })

/// Runs `body` in a process that has loaded no driver, with these variables set. The test runs
/// again from its start in that process, so it must do nothing else before.
void in_new_process(const std::map<std::string, std::string>& variables,
                    const std::function<void()>& body);

BackendStatus status_of(const std::string& backend);

}  // namespace kiln::gpu_test
