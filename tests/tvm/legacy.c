/* A library in the ABI of TVM 0.5 to 0.20, written as its generated code behaves. It reaches the
 * runtime through slots; with -DDIRECT it calls it by name, as TVM's C target does. */
#include <dlpack/dlpack.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming): the names are TVM's. */
typedef union {
  int64_t integer;
  double real;
  void* pointer;
  const char* text;
} Word;

typedef struct {
  void* sync;
  int32_t count;
} Environment;

typedef int (*Task)(int, Environment*, void*);

enum { kInteger = 0, kFloat = 2, kNull = 4, kTensor = 7, kString = 11, kBytes = 12 };

#ifdef DIRECT
#define SERVICE(result, name, parameters) result name parameters
#define CALL(name) name
#else
#define SERVICE(result, name, parameters) \
  result(*__##name) parameters /* NOLINT(bugprone-macro-parentheses) */
#define CALL(name) __##name
#endif

SERVICE(void, TVMAPISetLastError, (const char*));
SERVICE(void*, TVMBackendAllocWorkspace, (int, int, uint64_t, int, int));
SERVICE(int, TVMBackendFreeWorkspace, (int, int, void*));
SERVICE(int, TVMBackendParallelLaunch, (Task, void*, int));
SERVICE(int, TVMBackendParallelBarrier, (int, Environment*));
SERVICE(int, TVMBackendGetFuncFromEnv, (void*, const char*, void**));
SERVICE(int, TVMFuncCall, (void*, Word*, int*, int, Word*, int*));

void* __tvm_module_ctx;
const char __tvm_main__[] = "add";

#ifdef NEEDS_MORE
int TVMArrayAlloc(void);
int allocate(void) { return TVMArrayAlloc(); }
#endif
#ifdef HYBRID
void* __TVMFFIFunctionCall;
#endif
/* NOLINTEND(readability-identifier-naming) */

static int refuse(const char* reason) {
  CALL(TVMAPISetLastError)(reason);
  return -1;
}

/* Where generated code would crash, this refuses. */
static int check_tensors(const Word* words, const int* tags, int count, int expected) {
  if (count != expected) return refuse("Assert fail: wrong num_args");
  for (int i = 0; i < count; ++i) {
    const DLTensor* tensor = words[i].pointer;
    if (tags[i] != kTensor) return refuse("Assert fail: expected a tensor");
    if (tensor->ndim != 1) return refuse("Assert fail: ndim is expected to equal 1");
    if (tensor->strides != NULL || tensor->byte_offset != 0)
      return refuse("Assert fail: not compact");
    if ((uintptr_t)tensor->data % 128 != 0) return refuse("a misaligned tensor");
  }
  return 0;
}

static void* data_of(Word word) { return ((DLTensor*)word.pointer)->data; }
static int64_t size_of(Word word) { return ((DLTensor*)word.pointer)->shape[0]; }

/* With three parameters, as in TVM 0.5. */
int add(Word* words, int* tags, int count) {
  if (check_tensors(words, tags, count, 3) != 0) return -1;
  const float* a = data_of(words[0]);
  const float* b = data_of(words[1]);
  float* sum = data_of(words[2]);
  for (int64_t i = 0; i < size_of(words[2]); ++i) sum[i] = a[i] + b[i];
  return 0;
}

int echo(Word* words, int* tags, int count, Word* result, int* result_tag) {
  if (count != 1) return -1;
  *result = words[0];
  *result_tag = tags[0];
  return 0;
}

int bits(Word* words, int* tags, int count, Word* result, int* result_tag) {
  if (check_tensors(words, tags, count, 1) != 0) return -1;
  result->integer = ((DLTensor*)words[0].pointer)->dtype.bits;
  *result_tag = kInteger;
  return 0;
}

/* (bytes, fails): returns the workspace's address. */
int use_workspace(Word* words, int* tags, int count, Word* result, int* result_tag) {
  if (count != 2 || tags[0] != kInteger) return -1;
  void* space = CALL(TVMBackendAllocWorkspace)(kDLCPU, 0, words[0].integer, kDLFloat, 32);
  if (space == NULL) return -1;
  memset(space, 1, words[0].integer);
  if (words[1].integer) return refuse("failed with workspace in hand");
  result->integer = (intptr_t)space;
  *result_tag = kInteger;
  return CALL(TVMBackendFreeWorkspace)(kDLCPU, 0, space);
}

typedef struct {
  int64_t* threads;
  int64_t* neighbours;
  int64_t failing;
} Meeting;

static int meet(int number, Environment* environment, void* data) {
  const Meeting* meeting = data;
  if (number == meeting->failing) return refuse("this task fails");
  meeting->threads[number] = (int64_t)pthread_self();
  if (CALL(TVMBackendParallelBarrier)(number, environment) != 0) return -1;
  meeting->neighbours[number] = meeting->threads[(number + 1) % environment->count];
  return CALL(TVMBackendParallelBarrier)(number, environment);
}

/* (threads, neighbours, tasks, failing): each task notes its thread, and after a barrier the next
 * one's. */
int barrier(Word* words, int* tags, int count) {
  if (count != 4 || check_tensors(words, tags, 2, 2) != 0) return -1;
  Meeting meeting = {data_of(words[0]), data_of(words[1]), words[3].integer};
  return CALL(TVMBackendParallelLaunch)(meet, &meeting, (int)words[2].integer);
}

static int count_task(int number, Environment* environment, void* data) {
  (void)environment;
  __atomic_fetch_add((int64_t*)data, number + 1, __ATOMIC_RELAXED);
  return 0;
}

static int nest_task(int number, Environment* environment, void* data) {
  (void)number, (void)environment;
  return CALL(TVMBackendParallelLaunch)(count_task, data, 3);
}

/* (total, tasks): each task runs a loop of its own, which adds 6. */
int nest(Word* words, int* tags, int count) {
  if (count != 2 || check_tensors(words, tags, 1, 1) != 0) return -1;
  return CALL(TVMBackendParallelLaunch)(nest_task, data_of(words[0]), (int)words[1].integer);
}

/* Passes its arguments to "test.callee", and returns what that does. */
int call_out(Word* words, int* tags, int count, Word* result, int* result_tag) {
  void* callee = NULL;
  if (__tvm_module_ctx == NULL) return refuse("no module");
  if (CALL(TVMBackendGetFuncFromEnv)(__tvm_module_ctx, "test.callee", &callee) != 0) return -1;
  return CALL(TVMFuncCall)(callee, words, tags, count, result, result_tag);
}

static int call_task(int number, Environment* environment, void* data) {
  Word words[] = {*(Word*)data, {number}};
  int tags[] = {kTensor, kInteger};
  Word result;
  int result_tag = kNull;
  (void)environment;
  return call_out(words, tags, 2, &result, &result_tag);
}

/* (tensor): each task calls out with it and its own number. */
int call_out_in_parallel(Word* words, int* tags, int count) {
  if (check_tensors(words, tags, count, 1) != 0) return -1;
  return CALL(TVMBackendParallelLaunch)(call_task, words, 0);
}
