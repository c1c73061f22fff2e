import { compact, DataType, DeviceId, exclusiveScan, inclusiveScan, Layout, sort } from "kiln";

import { equal, test, throws } from "./check.js";

test("data types and devices have names", (runtime) => {
  const { scalar, lanes, byteLength } = new DataType("float32x3x2");
  equal([scalar, lanes, byteLength], ["float32", [3, 2], 24]);
  equal(["bool", "float16", "struct:36:4"].map((name) => new DataType(name).byteLength), [1, 2, 36]);
  throws(() => new DataType("float31"), "invalid_argument", /"float31"/);
  equal([runtime.device, runtime.zeros([]).device, new DeviceId("cuda", 1)].map(String), ["cpu:0", "cpu:0", "cuda:1"]);
  throws(() => new DeviceId("tpu"), "invalid_argument", /one of cpu/);
});

test("every class of typed array comes back", (runtime) => {
  for (const array of [
    Int8Array.of(-128, 127),
    Uint8Array.of(255),
    Int16Array.of(-32768),
    Uint16Array.of(65535),
    Int32Array.of(-(2 ** 31)),
    Uint32Array.of(2 ** 32 - 1),
    BigInt64Array.of(-(2n ** 63n)),
    BigUint64Array.of(2n ** 64n - 1n),
    Float32Array.of(-0, NaN, 0.1),
    Float64Array.of(0, 1, 2, 3).subarray(1, 3),
    new Float32Array(),
  ]) {
    equal(runtime.upload(array).toArray(), array.slice());
  }
  equal(runtime.empty([], "bool").fill(true).item(), true);
});

test("tensors copy from arrays, bytes and each other", (runtime) => {
  const x = runtime.empty([2], "int16x3").copyFrom([[1, 2, 3], [4, 5, 6]]);
  equal([x.shape, x.dtype.name, x.size, x.byteLength], [[2, 3], "int16", 6, 12]);
  const y = runtime.zeros([2, 2], "int16").copyFrom(x.slice(1, 2, -1, -2));
  equal(y.reshape([4]).copyTo(new Int16Array(6).subarray(1, 5)), Int16Array.of(3, 1, 6, 4));
  y.copyFromBytes(new DataView(Uint8Array.of(9, 1, 0, 2, 0, 3, 0, 4, 1).buffer, 1));
  equal(y.toArray(), Int16Array.of(1, 2, 3, 260));
  const pairs = runtime.empty([2], "struct:2:1").fill(Uint8Array.of(7, 8));
  equal(pairs.toBytes(), Uint8Array.of(7, 8, 7, 8));
});

test("a copy that does not fit is refused, and changes nothing", (runtime) => {
  const x = runtime.upload(Int32Array.of(1, 2));
  throws(() => x.copyFrom(Float32Array.of(1, 2)), "invalid_argument", /Int32Array/);
  throws(() => x.copyFrom([3, 2 ** 31]), "invalid_argument", /int32 can hold.*2147483648/);
  throws(() => x.copyFrom([3, 0.5]), "invalid_argument", /0\.5/);
  throws(() => x.copyFrom([3]), "invalid_argument", /4 bytes|4 were|has 4/);
  throws(() => x.copyFrom([[3], [4]]), "invalid_argument", /nested as \[2\]/);
  throws(() => x.copyFrom(Array(2)), "invalid_argument", /undefined/);
  throws(() => runtime.zeros([2, 2]).copyFrom([[1, 2, 3], [4]]), "invalid_argument", /nested/);
  throws(() => runtime.zeros([1], "bool").copyFrom(Uint8Array.of(2)), "invalid_argument", /bool can hold/);
  throws(() => x.toArray(Float32Array), "invalid_argument", /Int32Array/);
  throws(() => x.copyTo(new Int32Array(3)), "invalid_argument", /12/);
  throws(() => x.copyFrom(runtime.zeros([2])), "invalid_argument", /float32/);
  throws(() => x.fill(1.5), "invalid_argument", /1\.5/);
  throws(() => x.fill(new Uint8Array(3)), "invalid_argument", /Int32Array/);
  throws(() => runtime.empty([1], "struct:2:1").fill(new Uint8Array(3)), "invalid_argument", /2 bytes/);
  throws(() => runtime.empty([1.5]), "invalid_argument", /integer/);
  throws(() => runtime.empty([-1]), "invalid_argument", /-1/);
  throws(() => runtime.empty([2], "float16").toArray(), "unsupported", /bytes/);
  equal(x.toArray(), Int32Array.of(1, 2));
});

test("tensors and their slices outlast the memory's growth", (runtime) => {
  const x = runtime.upload(Float32Array.of(1, 2, 3));
  const [tail, read] = [x.slice(0, 1, 3), x.toArray()];
  const before = runtime.memoryUsage().totalBytes;
  runtime.registerFunction("grow", (text, tensor) => {
    runtime.zeros([2 ** 25]);
    return `${text} ${tensor.toArray()}`;
  });
  equal(runtime.getFunction("grow")("still", tail), "still 2,3");
  equal(runtime.memoryUsage().totalBytes > before + 2 ** 26, true);
  equal(runtime.upload(new Int32Array(2 ** 25).fill(7)).toArray().at(-1), 7);
  tail.fill(9);
  equal([read, x.toArray()], [Float32Array.of(1, 2, 3), Float32Array.of(1, 9, 9)]);
});

test("a large copy takes little memory beside its tensor", (runtime) => {
  const x = runtime.empty([1, 3, 20 << 20], "uint16").slice(1, 2, -1, -1);
  const values = new Uint16Array(x.size);
  for (let i = 0; i < values.length; i += 4099) values[i] = i;
  const before = runtime.memoryUsage().totalBytes;
  const back = x.copyFrom(values).toArray();
  equal(back.every((value, i) => value === values[i]), true);
  equal(runtime.memoryUsage().totalBytes - before < x.byteLength / 2, true);
});

test("too much memory is an error, and the runtime goes on", (runtime) => {
  for (const bytes of [2 ** 31 - 2 ** 20, 2 ** 32 + 16, 2 ** 40]) {
    throws(() => runtime.empty([bytes], "uint8"), "out_of_memory", /\d/);
  }
  equal(runtime.zeros([]).item(), 0);
});

test("a sparse field is activated, walked and cleared in a recording", (runtime, kernels) => {
  const mass = runtime.field(new Layout(2).pointer(64).bitmasked([4, 2]).at([-8, 0]));
  const cells = runtime.upload(Int32Array.of(-8, 0, 200, 127, -8, 0), [3, 2]);
  const total = runtime.zeros([], "float64");
  const step = runtime.record(() => {
    mass.deactivateAll();
    kernels.kernel("splat").launch(3, cells, mass);
    kernels.kernel("weigh").launch(mass.active(), mass, total);
  });
  equal(total.item(), 0);
  step.replay();
  step.replay();
  equal([total.item(), mass.counts().active, mass.counts(0).active], [6, 2, 2]);
  equal(mass.cells().values.toArray().sort(), Float32Array.of(1, 2));
  mass.fill(5);
  const copy = runtime.field(new Layout(2).pointer(64).dense([4, 2]));
  copy.reserve(10);
  copy.copyFrom(mass.toDense());
  equal([copy.counts(0).active, copy.toDense().toArray()[0]], [2, 5]);
  throws(() => new Layout(2).dense([1, 2, 3]), "invalid_argument", /1 or 2 numbers/);
  throws(() => runtime.record(() => total.item()), "invalid_state", /record/);
  throws(() => runtime.record(3), "invalid_argument", /a function/);
  throws(() => runtime.record(async () => {}), "invalid_argument", /async/);
});

test("a compaction's count sizes a launch of groups", (runtime, kernels) => {
  const [x, order] = [Int32Array.of(5, 0, -1, 2), Int32Array.of(0, 1, 2, 3)].map((a) => runtime.upload(a));
  const count = runtime.zeros([], "uint32");
  sort(x, order);
  equal(order.toArray(), Int32Array.of(2, 1, 3, 0));
  compact(x, count, x, x);
  kernels.kernel("add_total").launch({ count }, x);
  equal([count.item(), x.toArray()], [3, Int32Array.of(5, 8, 11, 5)]);
  sort(x);
  inclusiveScan(order, x);
  exclusiveScan(x, x);
  equal([order.toArray(), x.toArray()], [Int32Array.of(5, 10, 18, 29), Int32Array.of(0, 5, 10, 18)]);
  throws(() => sort(runtime.zeros([2], "int8")), "invalid_argument", /'keys' must/);
});
