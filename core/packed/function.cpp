#include <kiln/function.hpp>

#include "platform/fail.hpp"

namespace kiln {
namespace detail {

FunctionState::~FunctionState() = default;

void FunctionState::refuse_count(std::size_t expected, std::size_t given) {
  fail(ErrorCode::invalid_argument, "the function takes {} argument{}, but was given {}", expected,
       expected == 1 ? "" : "s", given);
}

void FunctionState::refuse_argument(std::size_t position, const Error& error) {
  fail(error.code(), "argument {}: {}", position, error.what());
}

}  // namespace detail

void Function::refuse_empty() {
  fail(ErrorCode::invalid_state,
       "this Function is empty: it was default-constructed, moved from or not found");
}

}  // namespace kiln
