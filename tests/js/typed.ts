// Checked against the installed package's types.
import { createRuntime, KilnError, Layout, scalar, type PackedFunction, type Tensor } from "kiln";

const runtime = await createRuntime({ logger: (level, message) => console.log(level, message) });
const x: Tensor = runtime.zeros([2, 3]).fill(1).retain();
const kernels = await runtime.load("kernels.kiln");
kernels.kernel("weigh").launch(runtime.field(new Layout(2).dense(4)).active(), x, [1, 2], 3n);
const apply: PackedFunction = runtime.getFunction("apply");
apply((value) => value, scalar(3, "int32"), apply);
const copy: Float32Array = x.copyTo(new Float32Array(6));
using bytes = runtime.zeros([4]);
new Blob([bytes.toBytes(), `${x.toArray(Float32Array)[0] + 1}`]);
kernels.kernel("check").launch(2n, x);
// @ts-expect-error A shape is an array.
runtime.zeros("3");
// @ts-expect-error No error has that code.
new KilnError("oops", `${copy}`);
