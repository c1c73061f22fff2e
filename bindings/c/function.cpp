#include <cmath>

#include "bindings/c/values.hpp"

using namespace kiln;
using namespace kiln::c;

struct KilnResult {
  Value value;
};

namespace {

struct Callback {
  Callback(KilnCallback code, void* data) : callback(code), context(data) {}
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() {
    if (finalize != nullptr) finalize(context);
  }

  Value call(Values arguments) const {
    struct Given {
      ~Given() {
        for (KilnValue& value : values) kiln_value_release(&value);
      }
      std::vector<KilnValue> values;
    } given;
    given.values.reserve(arguments.size());
    for (const Value& argument : arguments) given.values.push_back(give(argument));
    KilnResult result;
    call_back([&] { return callback(context, given.values.data(), given.values.size(), &result); });
    return std::move(result.value);
  }

  KilnCallback callback;
  void* context;
  void (*finalize)(void*) = nullptr;
};

}  // namespace

KilnStatus kiln_result_set(KilnResult* result, KilnValue value) {
  return guarded([&] {
    const Value borrowed = borrow(value);
    needed(result, "result")->value = borrowed;  // A copy, which owns.
  });
}

KilnStatus kiln_function_create(KilnCallback callback, void* context,
                                void (*finalize)(void* context), KilnFunction** out) {
  return guarded([&] {
    needed(out, "out");
    const auto state = std::make_shared<Callback>(needed(callback, "callback"), context);
    *out =
        make<KilnFunction>([state](Values arguments) { return state->call(arguments); }).release();
    state->finalize = finalize;
  });
}

KilnStatus kiln_call(KilnFunction* function, const KilnValue* arguments, size_t count,
                     KilnValue* result) {
  return guarded([&] {
    const Value value = get(function).call(Arguments(arguments, count).values());
    if (result != nullptr) *result = give(value);
  });
}

KilnStatus kiln_register_function(const char* name, KilnFunction* function, bool override) {
  return guarded([&] { register_function(needed(name, "name"), get(function), override); });
}

KilnStatus kiln_get_function(const char* name, KilnFunction** out) {
  return create(out, [&] { return get_function(needed(name, "name")); });
}

KilnStatus kiln_list_functions(KilnNameVisitor visit, void* context) {
  return visit_names(list_functions, visit, context);
}

KilnStatus kiln_remove_function(const char* name) {
  return guarded([&] {
    if (!remove_function(needed(name, "name")))
      fail(ErrorCode::not_found, "no global function is named '{}'", name);
  });
}

KilnStatus kiln_time_function(KilnExecutor* executor, KilnFunction* function,
                              const KilnValue* arguments, size_t count, int number, int repeat,
                              double min_seconds, double* seconds) {
  return guarded([&] {
    constexpr double kMostSeconds = 1e9;
    needed(seconds, "seconds");
    if (std::isnan(min_seconds) || std::abs(min_seconds) > kMostSeconds)
      fail(ErrorCode::invalid_argument, "'min_seconds' cannot be {}", min_seconds);
    const auto min_time = std::chrono::duration_cast<std::chrono::nanoseconds>(
        std::chrono::duration<double>(min_seconds));
    const TimeEvaluator timer(get(executor), get(function), {number, repeat, min_time});
    std::ranges::copy(timer.measure(Arguments(arguments, count).values()), seconds);
  });
}
