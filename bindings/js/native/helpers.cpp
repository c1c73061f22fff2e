// What the JavaScript side needs beyond the C API.
#include <malloc.h>

#include <kiln/module_file.hpp>
#include <list>

#include "bindings/c/handles.hpp"
#include "bindings/js/native/connection.hpp"
#include "image/leaves.hpp"
#include "platform/wasm/import.hpp"

// A JavaScript function is known by a number, which serves as its context.
KILN_JS_IMPORT(call)
KilnStatus kiln_call_script(void* id, const KilnValue* arguments, size_t count, KilnResult* result);
KILN_JS_IMPORT(forget) void kiln_forget_script(void* id);

namespace kiln::js {
namespace {

#ifdef __wasm32__
// The scripts read and write these by offset.
static_assert(sizeof(KilnValue) == 16 && offsetof(KilnValue, as.text.size) == 12);
static_assert(sizeof(KilnTensorInfo) == 184 && offsetof(KilnTensorInfo, shape) == 40);
static_assert(sizeof(KilnGraphPort) == 104 && offsetof(KilnGraphPort, shape) == 40);
static_assert(sizeof(KilnRange) == 72 && sizeof(KilnLevel) == 40 && sizeof(KilnLayout) == 48);
#endif

void embed(std::string_view name, std::vector<std::byte> bytes) {
  struct Embedded {
    Embedded(std::string_view name, std::vector<std::byte> file)
        : bytes(std::move(file)), registration(name, bytes) {}
    std::vector<std::byte> bytes;
    EmbeddedModule registration;
  };
  static std::list<Embedded> modules;
  inspect_module(bytes, name);  // Or a bad file would spoil the whole system library.
  modules.emplace_back(name, std::move(bytes));
}

// Its result's type, and that of each argument. Only values have one.
void describe_kernel(void* kernel, const Function& visit) {
  const Signature& signature = c::get(static_cast<KilnKernel*>(kernel)).signature();
  visit(signature.to_string(), signature.result ? Value(*signature.result) : Value());
  for (const Leaf& leaf : leaves_of(signature.parameters)) {
    visit(leaf.path, takes_value(leaf.parameter->kind) ? Value(leaf.parameter->element) : Value());
  }
}

void* record(void* executor, const Function& body) {
  return c::make<KilnRecording>(c::get(static_cast<KilnExecutor*>(executor)).record(body))
      .release();
}

void visit_all(const std::vector<std::string>& names, const Function& visit) {
  for (const std::string& name : names) visit(name);
}

void log_to(const Function& logger) {
  set_logger([logger](LogLevel level, std::string_view text) { logger(level, text); });
}

Module helpers() {
  return Module::from_functions(
      "helpers",
      {{"cellType", [](const SparseField& field) { return field.element_type(); }},
       {"connect", connect},
       {"describeKernel", describe_kernel},
       {"embed", embed},
       {"functionNames", [](const Module& module,
                            const Function& visit) { visit_all(module.function_names(), visit); }},
       {"globalNames", [](const Function& visit) { visit_all(list_functions(), visit); }},
       {"logTo", log_to},
       {"record", record},
       {"toDense", [](const SparseField& field) { return field.to_dense(); }}});
}

}  // namespace
}  // namespace kiln::js

extern "C" {

KilnStatus kiln_js_helpers(KilnModule** out) { return kiln::c::create(out, kiln::js::helpers); }

KilnStatus kiln_js_function(void* id, KilnFunction** out) {
  return kiln_function_create(kiln_call_script, id, kiln_forget_script, out);
}

size_t kiln_js_used_bytes() { return mallinfo().uordblks; }
}
