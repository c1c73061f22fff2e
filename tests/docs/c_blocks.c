#include <kiln/kiln.h>
#include <stdio.h>

#include "c-api/c-2"

KilnCallback docs_callback(void) { return halve; }

/* The block's executor is its own, so `y` and `x` can only be made once it is open. */
static KilnTensor* ones(KilnExecutor* executor, KilnTensor** made) {
  const int64_t size = 4;
  if (kiln_tensor_empty(executor, "float32", 1, &size, made) == KILN_OK) {
    kiln_tensor_fill(*made, kiln_floating(1));
  }
  return *made;
}

KilnStatus docs_launch(float* four_results) {
  KilnTensor* tensors[2] = {NULL, NULL};
/* NOLINTBEGIN(readability-identifier-naming): they stand for variables. */
#define y ones(executor, &tensors[0])
#define x ones(executor, &tensors[1])
/* NOLINTEND(readability-identifier-naming) */
#include "c-api/c-1"
  if (status == KILN_OK) status = kiln_tensor_read(tensors[0], four_results, 4 * sizeof(float));
  void* handles[] = {tensors[0], tensors[1], axpy, sim, executor};
  for (int i = 0; i < 5; ++i) kiln_release(handles[i]);
  return status;
}
