/* Spreads heat from a point through the C API, and checks that it diffuses as it should.
 *
 *   diffusion [DEVICE [KERNELS]] */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const int kSteps = 200;
static const double kRate = 0.2;

typedef struct {
  KilnKernel* spread;
  KilnField* fields[2];
} Plate;

static void check(KilnStatus status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "diffusion: %s\n", kiln_last_error());
  exit(EXIT_FAILURE);
}

static KilnKernel* kernel_of(KilnModule* module, const char* name) {
  KilnKernel* kernel = NULL;
  check(kiln_module_kernel(module, name, &kernel));
  return kernel;
}

/* From the first field to the second, and back. */
static KilnStatus two_steps(void* context) {
  const Plate* plate = context;
  KilnStatus status = KILN_OK;
  for (int from = 0; from < 2 && status == KILN_OK; ++from) {
    KilnField* heat = plate->fields[from];
    KilnField* next = plate->fields[1 - from];
    const KilnValue arguments[] = {kiln_object(heat), kiln_object(next), kiln_floating(kRate)};
    status = kiln_field_deactivate_all(next);
    if (status == KILN_OK)
      status = kiln_launch_active(plate->spread, heat, KILN_LAST_LEVEL, arguments, 3);
  }
  return status;
}

int main(int argc, char** argv) {
  KilnExecutor* executor = NULL;
  KilnModule* module = NULL;
  check(kiln_executor_create(argc > 1 ? argv[1] : "auto", NULL, &executor));
  check(kiln_compile_file(executor, argc > 2 ? argv[2] : EXAMPLE_KERNELS, NULL, &module));
  KilnKernel* light = kernel_of(module, "light");
  KilnKernel* measure = kernel_of(module, "measure");

  Plate plate = {kernel_of(module, "spread"), {NULL, NULL}};
  const KilnLevel levels[] = {{KILN_LEVEL_POINTER, {64, 64}}, {KILN_LEVEL_DENSE, {8, 8}}};
  const KilnLayout layout = {2, {-256, -256}, levels, 2};
  for (int i = 0; i < 2; ++i)
    check(kiln_field_create(executor, "float64", &layout, 0, &plate.fields[i]));
  KilnTensor* sums = NULL;
  check(kiln_tensor_zeros(executor, "float64x2", 0, NULL, &sums));
  const KilnValue arguments[] = {kiln_object(plate.fields[0]), kiln_object(sums)};

  KilnRecording* steps = NULL;
  check(kiln_launch(light, NULL, arguments, 1));
  check(kiln_record(executor, two_steps, &plate, &steps));
  for (int step = 0; step < kSteps; step += 2) check(kiln_replay(steps));
  check(kiln_launch_active(measure, plate.fields[0], KILN_LAST_LEVEL, arguments, 2));

  double moments[2];
  KilnLevelCounts blocks;
  check(kiln_tensor_read(sums, moments, sizeof moments));
  check(kiln_field_counts(plate.fields[0], 0, &blocks));
  void* handles[] = {steps,   sums,  plate.fields[0], plate.fields[1], plate.spread,
                     measure, light, module,          executor};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; ++i) kiln_release(handles[i]);

  const double expected = 4 * kRate * kSteps;
  printf("After %d steps, %d blocks hold %.9f of the heat.\n", kSteps, (int)blocks.active,
         moments[0]);
  printf("Its mean squared distance is %.6f, and 4 D t is %.6f.\n", moments[1], expected);
  if (fabs(moments[0] - 1) < 1e-9 && fabs(moments[1] - expected) < 1e-5) return EXIT_SUCCESS;
  fputs("diffusion: the heat did not diffuse as it should\n", stderr);
  return EXIT_FAILURE;
}
