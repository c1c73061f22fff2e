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

// These only name a type, so a callable that cannot be copied has a signature too. A generic one
// is given Values.
template <class Callable>
auto deduce(int) -> decltype(std::function(std::declval<Callable>()));
template <class Callable>
auto deduce(...) -> std::function<std::invoke_result_t<Callable&, Values>(Values)>;

template <class T>
concept Wrappable = !std::same_as<T, Function> && requires { deduce<T>(0); };

/// As Value::borrow() or Value's constructors, but a callable becomes a Function.
template <bool Borrows, class T, class Wrapper = Function>
Value value_of(T&& value) {
  if constexpr (Wrappable<std::decay_t<T>>) {
    return Wrapper(std::forward<T>(value));
  } else if constexpr (Borrows) {
    return Value::borrow(value);
  } else {
    return std::forward<T>(value);
  }
}

/// A string with a zero at its end, for as long as the call lasts.
struct CString {
  operator const char*() const { return text.c_str(); }
  std::string text;
};

template <class Callable, class Deduced>
class CallableFunction;

template <class Callable, class Result, class... Parameters>
class CallableFunction<Callable, std::function<Result(Parameters...)>> final
    : public FunctionState {
 public:
  explicit CallableFunction(Callable callable) : callable_(std::move(callable)) {}

  Value call(Values arguments) override {
    if constexpr (sizeof...(Parameters) == 1 &&
                  (std::same_as<std::remove_cvref_t<Parameters>, Values> && ...)) {
      return invoke(arguments);
    } else {
      if (arguments.size() != sizeof...(Parameters))
        refuse_count(sizeof...(Parameters), arguments.size());
      return convert_and_invoke(arguments, std::index_sequence_for<Parameters...>{});
    }
  }

 private:
  template <std::size_t... Position>
  Value convert_and_invoke([[maybe_unused]] Values arguments,
                           std::index_sequence<Position...> /*positions*/) {
    return invoke(convert<std::remove_cvref_t<Parameters>>(arguments, Position)...);
  }

  // The result may point into an argument, so it becomes a Value while those live.
  template <class... Converted>
  Value invoke(Converted&&... arguments) {
    if constexpr (std::is_void_v<Result>) {
      callable_(std::forward<Converted>(arguments)...);
      return {};
    } else {
      return value_of<false>(callable_(std::forward<Converted>(arguments)...));
    }
  }

  template <class T>
  static decltype(auto) convert(Values arguments, std::size_t position) {
    try {
      if constexpr (std::same_as<T, const char*>) {
        return CString{arguments[position].as<std::string>()};
      } else {
        return arguments[position].template as<T>();
      }
    } catch (const Error& error) {
      refuse_argument(position, error);
    }
  }

  Callable callable_;
};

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
  template <detail::Wrappable Callable>
  Function(Callable callable)
      : state_(std::make_shared<
               detail::CallableFunction<Callable, decltype(detail::deduce<Callable>(0))>>(
            std::move(callable))) {}

  /// Passing the arguments allocates nothing. What the callee throws reaches the caller.
  template <class... Args>
  Value operator()(const Args&... args) const {
    const std::array<Value, sizeof...(Args)> arguments{detail::value_of<true>(args)...};
    return call(arguments);
  }
  /// The same, with arguments that are known only at run time.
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
