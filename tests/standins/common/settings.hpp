// The environment variables that control.hpp lists, and the means to hide an exported function.
#pragma once

#include <cstdint>
#include <string>

namespace standin {

struct Settings {
  std::string chip;  ///< Empty for the vendor's default.
  int devices = 1;
  std::uint64_t seed = 1;
  std::uint64_t memory_bytes = 0;
  int driver_version = 0;  ///< 0 for the vendor's default.
  int init_error = 0;
};

const Settings& settings();

/// Whether KILN_STANDIN_HIDE names `symbol` now.
bool is_hidden(const char* symbol);

/// A function's type without the default arguments that GCC keeps in it.
template <class Function>
struct Plain;
template <class Result, class... Parameters>
struct Plain<Result(Parameters...)> {
  using Type = Result(Parameters...);
};

}  // namespace standin

/// Exports `function` as `name`, which the vendor's header must declare with the same type, unless
/// the environment hides it. `name` is the exact symbol, with any "_v2". Use it at global scope,
/// and include the vendor's header under `#pragma GCC visibility push(default)`.
#define STANDIN_EXPORT(name, function)                                                      \
  extern "C" {                                                                              \
  [[gnu::used]] static decltype(&::name) standin_resolve_##name() {                         \
    return standin::is_hidden(#name) ? nullptr : &(function);                               \
  }                                                                                         \
  [[gnu::ifunc(                                                                             \
      "standin_resolve_" #name)]] standin::Plain<decltype(::name)>::Type name; /* NOLINT */ \
  }
