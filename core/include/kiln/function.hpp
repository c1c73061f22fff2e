// One calling convention for kernels, host callbacks and other libraries' functions.
#pragma once

#include <array>
#include <functional>
#include <kiln/error.hpp>
#include <kiln/export.hpp>
#include <kiln/value.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {
namespace detail {
struct Access;

class KILN_API FunctionState {
 public:
  FunctionState() = default;
  FunctionState(const FunctionState&) = delete;
  FunctionState& operator=(const FunctionState&) = delete;
  virtual ~FunctionState();

  virtual Value call(Values arguments) = 0;

 protected:
  [[noreturn]] static void refuse_count(std::size_t expected, std::size_t given);
  [[noreturn]] static void refuse_argument(std::size_t position, const Error& error);
};

template <class Callable, class Deduced>
class CallableFunction;

template <class Callable, class Result, class... Parameters>
class CallableFunction<Callable, std::function<Result(Parameters...)>> final
    : public FunctionState {
 public:
  explicit CallableFunction(Callable callable) : callable_(std::move(callable)) {}

  Value call(Values arguments) override {
    if constexpr (std::is_void_v<Result>) {
      invoke(arguments, std::index_sequence_for<Parameters...>{});
      return {};
    } else {
      return invoke(arguments, std::index_sequence_for<Parameters...>{});
    }
  }

 private:
  template <std::size_t... Position>
  Result invoke(Values arguments, std::index_sequence<Position...> /*positions*/) {
    if constexpr (sizeof...(Parameters) == 1 &&
                  (std::same_as<std::remove_cvref_t<Parameters>, Values> && ...)) {
      return callable_(arguments);
    } else {
      if (arguments.size() != sizeof...(Parameters))
        refuse_count(sizeof...(Parameters), arguments.size());
      return callable_(convert<std::remove_cvref_t<Parameters>>(arguments, Position)...);
    }
  }

  template <class T>
  static decltype(auto) convert(Values arguments, std::size_t position) {
    try {
      return arguments[position].template as<T>();
    } catch (const Error& error) {
      refuse_argument(position, error);
    }
  }

  Callable callable_;
};

// These only name a type, so a callable that cannot be copied has a signature too. A generic one
// is given Values.
template <class Callable>
auto deduce(int) -> decltype(std::function(std::declval<Callable>()));
template <class Callable>
auto deduce(...) -> std::function<std::invoke_result_t<Callable&, Values>(Values)>;

}  // namespace detail

/// Something to call with Values. Copies of the handle share it.
class KILN_API Function {
 public:
  /// No function. Calling it is an error.
  Function() = default;
  explicit operator bool() const { return state_ != nullptr; }

  /// From a function, lambda or other object with one signature. Each parameter is a type that
  /// Value::as() gives, or the only one is Values, for any number of arguments. It returns nothing,
  /// or anything that makes a Value.
  template <class Callable>
    requires(!std::same_as<Callable, Function> && requires { detail::deduce<Callable>(0); })
  Function(Callable callable)
      : state_(std::make_shared<
               detail::CallableFunction<Callable, decltype(detail::deduce<Callable>(0))>>(
            std::move(callable))) {}

  /// Passing the arguments allocates nothing. What the callee throws reaches the caller.
  template <class... Args>
  Value operator()(const Args&... args) const {
    const std::array<Value, sizeof...(Args)> arguments{Value::borrow(args)...};
    return call(arguments);
  }
  Value call(Values arguments) const {
    if (!state_) refuse_empty();
    return state_->call(arguments);
  }

  friend bool operator==(const Function&, const Function&) = default;

 private:
  friend struct detail::Access;
  [[noreturn]] static void refuse_empty();

  std::shared_ptr<detail::FunctionState> state_;
};

// The process's global functions. Any thread may use these, also from within a function.

/// Throws if the name is taken, unless `override`.
KILN_API void register_function(std::string_view name, Function function, bool override = false);
/// Throws not_found.
KILN_API Function get_function(std::string_view name);
/// Empty if there is none.
KILN_API Function find_function(std::string_view name);
/// The names, sorted.
KILN_API std::vector<std::string> list_functions();
/// Returns whether there was one. Handles to it still work.
KILN_API bool remove_function(std::string_view name);

}  // namespace kiln
