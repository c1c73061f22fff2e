import { DataType, DeviceId, handOver, KilnError, Opaque, scalar } from "kiln";

import { equal, test, thrownBy, throws } from "./check.js";

/** The same function, by way of the runtime. */
function packed(runtime, callback) {
  runtime.registerFunction("test", callback, { override: true });
  return runtime.getFunction("test");
}

test("every kind of value comes back as it went", (runtime) => {
  const echo = packed(runtime, (value) => value);
  for (const value of [
    ...[null, true, false, 3, -0, NaN, 0.1, 0n, -1n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n],
    ...["", "\ufeffnaïve 流体 🌊", "a\0b", Uint8Array.of(0, 255), new Uint8Array()],
    ...[new DataType("float32x4"), new DeviceId("cuda", 3), new Opaque(1234)],
  ]) {
    equal(echo(value), value);
  }
  equal(echo(undefined), null);
  equal(echo(Uint16Array.of(1, 2, 3).subarray(1, 2)), Uint8Array.of(2, 0));
  throws(() => echo(2n ** 63n), "invalid_argument", /argument 0.*64 bits/);
  equal(echo(scalar(2n ** 64n - 1n, "uint64")), new Uint8Array(8).fill(255));
  equal(echo(new Opaque(2 ** 32 - 1)), new Opaque(2 ** 32 - 1));
  for (const address of ["x", 5n, 2 ** 32]) throws(() => new Opaque(address), "invalid_argument", /address/);
  const detached = new ArrayBuffer(1);
  structuredClone(detached, { transfer: [detached] });
  throws(() => echo(detached), "invalid_argument", /detached/);
  throws(() => echo("\ud800"), "invalid_argument", /surrogate/);
  throws(() => echo({}), "invalid_argument", /argument 0.*class Object/);
  throws(() => packed(runtime, async () => 1)(), "invalid_argument", /Promise/);
});

test("a typed scalar says what a number is, and must fit", (runtime) => {
  const echo = packed(runtime, (value) => value);
  equal(echo(scalar(3, "int32")), 3n);
  equal(echo(scalar(3n, "float64")), 3);
  equal(echo(scalar(0.1, "float32")), Math.fround(0.1));
  equal(echo(scalar(1, "bool")), true);
  equal(echo(scalar([1, 2], "uint8x2")), Uint8Array.of(1, 2));
  for (const [value, type] of [[128, "int8"], [-1, "uint64"], [2 ** 53, "int64"], [1e39, "float32"], [[1], "int8x2"]]) {
    throws(() => scalar(value, type), "invalid_argument", new RegExp(type));
  }
});

test("functions, tensors and modules are arguments and results", (runtime, kernels) => {
  const adder = packed(runtime, (a) => (b) => a + b);
  const apply = packed(runtime, (f, x) => f(x));
  equal(apply(adder(2n), 3n), 5n);
  equal(apply((module) => module.functionNames().includes("add_one"), kernels), true);
  const x = runtime.zeros([2]);
  apply((same) => same, x).fill(4);
  equal(x.toArray(), Float32Array.of(4, 4));
  equal(apply((n) => handOver(runtime.empty([]).fill(n)), 7).item(), 7);
});

test("global functions are listed, overridden and removed", (runtime) => {
  runtime.registerFunction("größe", () => 1);
  const first = runtime.getFunction("größe");
  throws(() => runtime.registerFunction("größe", () => 2), "invalid_argument", /größe/);
  runtime.registerFunction("größe", () => 2, { override: true });
  runtime.registerFunction("alias", first);
  equal(runtime.listFunctions(), ["alias", "größe"]);
  equal([runtime.getFunction("alias")(), runtime.getFunction("größe")()], [1, 2]);
  runtime.removeFunction("größe");
  throws(() => runtime.getFunction("größe"), "not_found", /größe/);
  throws(() => runtime.getFunction("alias\0x"), "invalid_argument", /zero/);
  throws(() => runtime.registerFunction("x", 3), "invalid_argument", /a function/);
});

test("what a callback throws reaches the caller as it is, through any depth", (runtime) => {
  for (const thrown of [new RangeError("büst"), new KilnError("io", "a\0b"), 42, undefined, Object.create(null)]) {
    const dive = packed(runtime, (depth) => {
      if (depth === 0) throw thrown;
      return dive(depth - 1);
    });
    equal(thrownBy(() => dive(3)) === thrown, true);
  }
  const codeOf = packed(runtime, (name) => thrownBy(() => runtime.getFunction(name)).code);
  equal(codeOf("absent"), "not_found");
});

test("callbacks that nest without end are stopped, and the runtime goes on", (runtime) => {
  const again = packed(runtime, () => again());
  throws(again, "invalid_state", /nested/);
  equal(packed(runtime, () => 1)(), 1);
});
