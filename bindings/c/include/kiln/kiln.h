/* Kiln's C API, for C99 and later. docs/c-api.md introduces it.
 *
 * A function that can fail returns a status, and then leaves its outputs alone. Each handle that
 * one gives out is the caller's to release. Inputs are only borrowed for the call. Data types are
 * named as in "float32", "float32x3" or "struct:36:4". */
#ifndef KILN_KILN_H
#define KILN_KILN_H

/* NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming): it
 * is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/** The release of the library that is loaded, such as "0.1.0". */
const char* kiln_version(void);

/* Errors ----------------------------------------------------------------------------------------
 */

/** The numbers are those of kiln::ErrorCode. */
typedef int KilnStatus;
enum {
  KILN_OK = 0,
  KILN_INVALID_ARGUMENT = 1,
  KILN_INVALID_STATE = 2,
  KILN_NOT_FOUND = 3,
  KILN_COMPILE_FAILED = 4,
  KILN_KERNEL_FAILED = 5,
  KILN_OUT_OF_MEMORY = 6,
  KILN_DEVICE_UNAVAILABLE = 7,
  KILN_DEVICE_LOST = 8,
  KILN_UNSUPPORTED = 9,
  KILN_INVALID_FILE = 10,
  KILN_IO = 11,
  KILN_INTERNAL = 12,
  KILN_CALL_FAILED = 13
};

/** The message of this thread's latest failure, or "". It lasts until the thread's next one. */
const char* kiln_last_error(void);
/** For a callback to fail with: sets that message, and returns `status`. */
KilnStatus kiln_fail(KilnStatus status, const char* message);

/** The numbers are those of kiln::LogLevel. */
enum { KILN_LOG_DEBUG = 0, KILN_LOG_PRINT = 1, KILN_LOG_WARNING = 2 };

/** Any thread may call `logger`. Null restores the default. */
KilnStatus kiln_set_logger(void (*logger)(void* context, int level, const char* message),
                           void* context);

/* Handles ---------------------------------------------------------------------------------------
 */

typedef struct KilnExecutor KilnExecutor;
typedef struct KilnTensor KilnTensor;
typedef struct KilnField KilnField;
typedef struct KilnModule KilnModule;
typedef struct KilnKernel KilnKernel;
typedef struct KilnRecording KilnRecording;
typedef struct KilnFunction KilnFunction;
typedef struct KilnGraph KilnGraph;

/** Each takes any of those, or null. Handles can be released in any order, on any thread. */
void kiln_retain(void* handle);
void kiln_release(void* handle);

/* Values ----------------------------------------------------------------------------------------
 */

/** The numbers are those of kiln::ValueKind. */
typedef int KilnValueKind;
enum {
  KILN_VALUE_NONE = 0,
  KILN_VALUE_BOOLEAN = 1,
  KILN_VALUE_INTEGER = 2,
  KILN_VALUE_FLOATING = 3,
  KILN_VALUE_DEVICE = 4,
  KILN_VALUE_HANDLE = 5,
  KILN_VALUE_STRING = 6,
  KILN_VALUE_BYTES = 7,
  KILN_VALUE_DATA_TYPE = 8,
  KILN_VALUE_TENSOR = 9,
  KILN_VALUE_FIELD = 10,
  KILN_VALUE_FUNCTION = 11,
  KILN_VALUE_MODULE = 12
};

/** All zeros is none. */
typedef struct KilnValue {
  KilnValueKind kind;
  union {
    bool boolean;
    int64_t integer;
    double floating;
    struct {
      int32_t type; /**< As DLPack numbers it. */
      int32_t ordinal;
    } device;
    void* handle;
    /** Of a string, bytes, or a data type's name. What Kiln gives out also ends in a zero. */
    struct {
      const char* data;
      size_t size;
    } text;
    KilnTensor* tensor;
    KilnField* field;
    KilnFunction* function;
    KilnModule* module;
  } as;
} KilnValue;

/** These only refer to what they are given, and need no release. */
KilnValue kiln_boolean(bool value);
KilnValue kiln_integer(int64_t value);
KilnValue kiln_floating(double value);
KilnValue kiln_string(const char* text);
/** Also a kernel's Vec, Mat or struct. */
KilnValue kiln_bytes(const void* data, size_t size);
KilnValue kiln_data_type(const char* name);
/** A tensor, field, function or module. */
KilnValue kiln_object(void* handle);

/** Frees a value that Kiln wrote to an output, and makes it none. */
void kiln_value_release(KilnValue* value);

/** Receives each name of a list. A failure ends the list, and is passed on. */
typedef KilnStatus (*KilnNameVisitor)(void* context, const char* name);

/* Executors -------------------------------------------------------------------------------------
 */

/** In each struct of options, set `size` to its sizeof. All else is at its default when it is zero,
 * as is all of it for a null pointer. */
typedef struct KilnExecutorOptions {
  size_t size;
  int threads;
  bool repeatable;
  uint64_t arena_bytes;
  uint64_t limit_bytes;
  void* stream; /**< A CUstream or hipStream_t to queue on. Null makes a new one. */
} KilnExecutorOptions;

/** `device` is "auto", "cpu", "cuda:1" and so on. */
KilnStatus kiln_executor_create(const char* device, const KilnExecutorOptions* options,
                                KilnExecutor** out);
/** Such as "cuda:0". It lasts as long as the handle. */
KilnStatus kiln_executor_device(KilnExecutor* executor, const char** out);
/** The driver's own queue, or null where there is none. */
KilnStatus kiln_executor_native_stream(KilnExecutor* executor, void** out);
/** Blocks until all queued work has ended. A kernel's failure gives KILN_KERNEL_FAILED. */
KilnStatus kiln_wait(KilnExecutor* executor);

/** Lists the commands that `body` gives the executor on this thread, and runs none. */
KilnStatus kiln_record(KilnExecutor* executor, KilnStatus (*body)(void* context), void* context,
                       KilnRecording** out);
KilnStatus kiln_replay(KilnRecording* recording);

/* Tensors ---------------------------------------------------------------------------------------
 */

enum { KILN_MAX_RANK = 8 };

typedef struct KilnTensorInfo {
  char dtype[32]; /**< Of its scalars: lanes are a last axis. */
  int rank;
  int64_t shape[KILN_MAX_RANK];
  int64_t strides[KILN_MAX_RANK]; /**< In scalars. */
  size_t size_bytes;
  void* data; /**< As the device sees it. */
  bool read_only;
} KilnTensorInfo;

struct DLManagedTensorVersioned;

/** Row-major, with unspecified contents or with zeros. A type's lanes become its last axes. */
KilnStatus kiln_tensor_empty(KilnExecutor* executor, const char* dtype, int rank,
                             const int64_t* shape, KilnTensor** out);
KilnStatus kiln_tensor_zeros(KilnExecutor* executor, const char* dtype, int rank,
                             const int64_t* shape, KilnTensor** out);
/** Uses row-major device memory in place. Keep it until a wait after its last use. */
KilnStatus kiln_tensor_wrap(KilnExecutor* executor, void* data, const char* dtype, int rank,
                            const int64_t* shape, KilnTensor** out);
/** Kiln calls the deleter, unless this fails. */
KilnStatus kiln_tensor_from_dlpack(KilnExecutor* executor, struct DLManagedTensorVersioned* managed,
                                   KilnTensor** out);
/** Waits. The caller calls the deleter. */
KilnStatus kiln_tensor_to_dlpack(KilnTensor* tensor, struct DLManagedTensorVersioned** out);

/** It does not wait. */
KilnStatus kiln_tensor_info(KilnTensor* tensor, KilnTensorInfo* out);
/** These two share the elements. */
KilnStatus kiln_tensor_slice(KilnTensor* tensor, int axis, int64_t begin, int64_t end, int64_t step,
                             KilnTensor** out);
KilnStatus kiln_tensor_reshape(KilnTensor* tensor, int rank, const int64_t* shape,
                               KilnTensor** out);

/** These three are queued. `value` is a number, a bool or the bytes of a struct, and `data` is
 * read at once. */
KilnStatus kiln_tensor_fill(KilnTensor* tensor, KilnValue value);
KilnStatus kiln_tensor_copy(KilnTensor* to, KilnTensor* from);
KilnStatus kiln_tensor_write(KilnTensor* tensor, const void* data, size_t size);
/** Waits, and reads all elements in row-major order. */
KilnStatus kiln_tensor_read(KilnTensor* tensor, void* data, size_t size);

/* Modules and kernels ---------------------------------------------------------------------------
 */

typedef struct KilnCompileOptions {
  size_t size;
  bool fast_math;
  bool no_bounds_checks;
  bool debug;
  const char* const* defines; /**< Each list ends in a null. */
  const char* const* include_dirs;
  int lanes;
} KilnCompileOptions;

/** `name` is the file that messages name, or null. */
KilnStatus kiln_compile(KilnExecutor* executor, const char* source, const char* name,
                        const KilnCompileOptions* options, KilnModule** out);
KilnStatus kiln_compile_file(KilnExecutor* executor, const char* path,
                             const KilnCompileOptions* options, KilnModule** out);
/** A module file, or a library that TVM compiled. */
KilnStatus kiln_load(KilnExecutor* executor, const char* path, KilnModule** out);
KilnStatus kiln_load_bytes(KilnExecutor* executor, const void* data, size_t size, const char* name,
                           KilnModule** out);
/** The kernels that kiln_add_module embedded in this process. */
KilnStatus kiln_system_library(KilnExecutor* executor, KilnModule** out);
/** A module that has `functions[i]` as `names[i]`. */
KilnStatus kiln_module_from_functions(const char* name, const char* const* names,
                                      KilnFunction* const* functions, size_t count,
                                      KilnModule** out);

/** Finds "smooth" or "axpy<float>", or gives KILN_NOT_FOUND. */
KilnStatus kiln_module_kernel(KilnModule* module, const char* name, KilnKernel** out);
/** One of its own, or else of its imports. */
KilnStatus kiln_module_function(KilnModule* module, const char* name, KilnFunction** out);
KilnStatus kiln_module_list_functions(KilnModule* module, KilnNameVisitor visit, void* context);
KilnStatus kiln_module_import(KilnModule* module, KilnModule* other);

/** The indices from `begin` up to, but without, `end`. */
typedef struct KilnRange {
  int rank;
  int64_t begin[4];
  int64_t end[4];
} KilnRange;

/** Queues a kernel. A struct of views takes an argument for each member. A null `range` is the
 * shape of the first writable view. A kernel that returns a value is waited for; to get the value,
 * call its function. */
KilnStatus kiln_launch(KilnKernel* kernel, const KilnRange* range, const KilnValue* arguments,
                       size_t count);

enum { KILN_LAST_LEVEL = -1 };

/** The same, over the active entries of a field's level. Those of the last are its cells. */
KilnStatus kiln_launch_active(KilnKernel* kernel, KilnField* field, int level,
                              const KilnValue* arguments, size_t count);
/** The same, over as many items as `items`, a uint32 of rank 0, holds when the launch runs. */
KilnStatus kiln_launch_counted(KilnKernel* kernel, KilnTensor* items, const KilnValue* arguments,
                               size_t count);
/** `range` is as for kiln_launch. */
KilnStatus kiln_kernel_function(KilnKernel* kernel, const KilnRange* range, KilnFunction** out);

/* Algorithms ------------------------------------------------------------------------------------
 */

/** These are as in <kiln/algorithms.hpp>. A sort's `values` may be null. */
KilnStatus kiln_exclusive_scan(KilnTensor* out, KilnTensor* in);
KilnStatus kiln_inclusive_scan(KilnTensor* out, KilnTensor* in);
KilnStatus kiln_sort(KilnTensor* keys, KilnTensor* values);
KilnStatus kiln_compact(KilnTensor* out, KilnTensor* count, KilnTensor* values, KilnTensor* mask);

/* Fields ----------------------------------------------------------------------------------------
 */

typedef int KilnLevelKind;
enum {
  KILN_LEVEL_DENSE = 0,
  KILN_LEVEL_POINTER = 1,
  KILN_LEVEL_BITMASKED = 2,
  KILN_LEVEL_DYNAMIC = 3
};

typedef struct KilnLevel {
  KilnLevelKind kind;
  /** One for each axis. A dynamic level has the most cells of a list, and then its chunk or 0. */
  int64_t extents[4];
} KilnLevel;

typedef struct KilnLayout {
  int axes; /**< Without that of a dynamic level. */
  int64_t origin[4];
  const KilnLevel* levels;
  size_t level_count;
} KilnLayout;

typedef struct KilnLevelCounts {
  uint64_t active;
  uint64_t allocated;
  uint64_t capacity;
} KilnLevelCounts;

/** These are as in kiln::SparseField. A `level` may be KILN_LAST_LEVEL, and `pool_bytes` 0. */
KilnStatus kiln_field_create(KilnExecutor* executor, const char* dtype, const KilnLayout* layout,
                             uint64_t pool_bytes, KilnField** out);
KilnStatus kiln_field_deactivate_all(KilnField* field);
/** `value` is a number, a bool, or the bytes of a cell. */
KilnStatus kiln_field_fill(KilnField* field, KilnValue value);
KilnStatus kiln_field_reserve(KilnField* field, int level, uint64_t entries);
KilnStatus kiln_field_counts(KilnField* field, int level, KilnLevelCounts* out);
/** `first` has the coordinates of the box's first cell, or is null for the field's origin. */
KilnStatus kiln_field_copy_to(KilnField* field, KilnTensor* dense, const int64_t* first);
KilnStatus kiln_field_copy_from(KilnField* field, KilnTensor* dense, const int64_t* first);
KilnStatus kiln_field_cells(KilnField* field, KilnTensor** coordinates, KilnTensor** values);
KilnStatus kiln_field_set_cells(KilnField* field, KilnTensor* coordinates, KilnTensor* values);

/* Packed functions ------------------------------------------------------------------------------
 */

typedef struct KilnResult KilnResult;

/** Its arguments last until it returns, unless it retains their handles. It fails by returning
 * kiln_fail(...), or the status of a call of its own. */
typedef KilnStatus (*KilnCallback)(void* context, const KilnValue* arguments, size_t count,
                                   KilnResult* result);
/** Copies a callback's result, which is none by default. */
KilnStatus kiln_result_set(KilnResult* result, KilnValue value);

/** `finalize`, unless null, is called once the function is gone; never if this fails. */
KilnStatus kiln_function_create(KilnCallback callback, void* context,
                                void (*finalize)(void* context), KilnFunction** out);
/** `result` may be null, and else needs kiln_value_release. */
KilnStatus kiln_call(KilnFunction* function, const KilnValue* arguments, size_t count,
                     KilnValue* result);

/** The global functions. A name that is taken is an error, unless `override`. */
KilnStatus kiln_register_function(const char* name, KilnFunction* function, bool override);
KilnStatus kiln_get_function(const char* name, KilnFunction** out);
KilnStatus kiln_list_functions(KilnNameVisitor visit, void* context);
/** Gives KILN_NOT_FOUND if there is none. */
KilnStatus kiln_remove_function(const char* name);

/** As kiln::TimeEvaluator. It writes `repeat` times per call to `seconds`. */
KilnStatus kiln_time_function(KilnExecutor* executor, KilnFunction* function,
                              const KilnValue* arguments, size_t count, int number, int repeat,
                              double min_seconds, double* seconds);

/* Graphs ----------------------------------------------------------------------------------------
 */

/** These are as in kiln::Graph. A `max_bytes` of 0 is the default. */
KilnStatus kiln_graph_create(KilnExecutor* executor, const char* json, size_t size,
                             KilnModule* operators, uint64_t max_bytes, KilnGraph** out);

/** `name` lasts as long as the graph. */
typedef struct KilnGraphPort {
  const char* name;
  char dtype[32];
  int rank;
  int64_t shape[KILN_MAX_RANK];
} KilnGraphPort;

KilnStatus kiln_graph_counts(KilnGraph* graph, size_t* inputs, size_t* outputs);
KilnStatus kiln_graph_input_info(KilnGraph* graph, size_t position, KilnGraphPort* out);
KilnStatus kiln_graph_output_info(KilnGraph* graph, size_t position, KilnGraphPort* out);

/** A `port` is kiln_string(name) or kiln_integer(position). Binding null ends a binding. */
KilnStatus kiln_graph_set_input(KilnGraph* graph, KilnValue port, KilnTensor* tensor);
KilnStatus kiln_graph_bind_input(KilnGraph* graph, KilnValue port, KilnTensor* tensor);
KilnStatus kiln_graph_bind_output(KilnGraph* graph, KilnValue port, KilnTensor* tensor);
KilnStatus kiln_graph_get_input(KilnGraph* graph, KilnValue port, KilnTensor** out);
KilnStatus kiln_graph_get_output(KilnGraph* graph, KilnValue port, KilnTensor** out);
KilnStatus kiln_graph_load_params(KilnGraph* graph, const void* data, size_t size);
KilnStatus kiln_graph_run(KilnGraph* graph);
KilnStatus kiln_graph_as_module(KilnGraph* graph, KilnModule** out);

/** `visit` gets each tensor of a parameter blob, and may retain it. */
KilnStatus kiln_load_params(KilnExecutor* executor, const void* data, size_t size,
                            KilnStatus (*visit)(void* context, const char* name,
                                                KilnTensor* tensor),
                            void* context);
/** `blob` gets bytes, and needs kiln_value_release. */
KilnStatus kiln_save_params(const char* const* names, KilnTensor* const* tensors, size_t count,
                            KilnValue* blob);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming) */

#endif
