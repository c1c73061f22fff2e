#include "bindings/c/values.hpp"
#include "core/packed/kernel_function.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

std::vector<std::string> list_of(const char* const* texts) {
  std::vector<std::string> list;
  for (; texts != nullptr && *texts != nullptr; ++texts) list.emplace_back(*texts);
  return list;
}

CompileOptions compile_options(const KilnCompileOptions* options) {
  const KilnCompileOptions given = options_of(options);
  CompileOptions chosen;
  chosen.fast_math = given.fast_math;
  chosen.bounds_checks = !given.no_bounds_checks;
  chosen.debug = given.debug;
  chosen.lanes = given.lanes;
  chosen.defines = list_of(given.defines);
  chosen.include_dirs = list_of(given.include_dirs);
  return chosen;
}

Range range_of(const KilnRange& range) {
  if (range.rank < 0 || range.rank > std::ssize(range.end)) {
    fail(ErrorCode::invalid_argument, "a range cannot have rank {}; it is 0 to {}", range.rank,
         std::size(range.end));
  }
  return {shape_of(range.rank, range.begin), shape_of(range.rank, range.end)};
}

}  // namespace

KilnStatus kiln_compile(KilnExecutor* executor, const char* source, const char* name,
                        const KilnCompileOptions* options, KilnModule** out) {
  return create(out, [&] {
    return get(executor).compile(needed(source, "source"), compile_options(options),
                                 name != nullptr ? name : "source.cpp");
  });
}

KilnStatus kiln_compile_file(KilnExecutor* executor, const char* path,
                             const KilnCompileOptions* options, KilnModule** out) {
  return create(out, [&] {
    return get(executor).compile_file(needed(path, "path"), compile_options(options));
  });
}

KilnStatus kiln_load(KilnExecutor* executor, const char* path, KilnModule** out) {
  return create(out, [&] { return get(executor).load(needed(path, "path")); });
}

KilnStatus kiln_load_bytes(KilnExecutor* executor, const void* data, size_t size, const char* name,
                           KilnModule** out) {
  return create(out, [&] { return get(executor).load(bytes(data, size), needed(name, "name")); });
}

KilnStatus kiln_system_library(KilnExecutor* executor, KilnModule** out) {
  return create(out, [&] { return get(executor).system_library(); });
}

KilnStatus kiln_module_from_functions(const char* name, const char* const* names,
                                      KilnFunction* const* functions, size_t count,
                                      KilnModule** out) {
  return create(out, [&] {
    return Module::from_functions(needed(name, "name"), by_name(names, functions, count));
  });
}

KilnStatus kiln_module_kernel(KilnModule* module, const char* name, KilnKernel** out) {
  return create(out, [&] { return get(module).kernel(needed(name, "name")); });
}

KilnStatus kiln_module_function(KilnModule* module, const char* name, KilnFunction** out) {
  return create(out, [&] { return get(module).function(needed(name, "name")); });
}

KilnStatus kiln_module_list_functions(KilnModule* module, KilnNameVisitor visit, void* context) {
  return visit_names([&] { return get(module).function_names(); }, visit, context);
}

KilnStatus kiln_module_import(KilnModule* module, KilnModule* other) {
  return guarded([&] { get(module).import(get(other)); });
}

KilnStatus kiln_launch(KilnKernel* kernel, const KilnRange* range, const KilnValue* arguments,
                       size_t count) {
  return guarded([&] {
    detail::call_kernel(
        get(kernel), range != nullptr ? detail::BoundRange(range_of(*range)) : detail::BoundRange(),
        Arguments(arguments, count).values());
  });
}

KilnStatus kiln_launch_active(KilnKernel* kernel, KilnField* field, int level,
                              const KilnValue* arguments, size_t count) {
  return guarded([&] {
    detail::call_kernel(get(kernel),
                        level == KILN_LAST_LEVEL ? get(field).active() : get(field).active(level),
                        Arguments(arguments, count).values());
  });
}

KilnStatus kiln_launch_counted(KilnKernel* kernel, KilnTensor* items, const KilnValue* arguments,
                               size_t count) {
  return guarded([&] {
    detail::call_kernel(get(kernel), CountedRange(get(items)),
                        Arguments(arguments, count).values());
  });
}

KilnStatus kiln_kernel_function(KilnKernel* kernel, const KilnRange* range, KilnFunction** out) {
  return create(out, [&] {
    return range != nullptr ? get(kernel).function(range_of(*range)) : get(kernel).function();
  });
}
