import { createRuntime, handOver } from "kiln";

import { equal, file, rejects, test, thrownBy, throws } from "./check.js";

test("use after release is an error", async (runtime, kernels) => {
  const [x, addOne] = [runtime.zeros([2]), kernels.function("add_one")];
  const kept = x.retain();
  x.release();
  x.release();
  throws(() => x.toArray(), "invalid_state", /Tensor was released/);
  throws(() => x.shape, "invalid_state", /released/);
  throws(() => addOne(x, kept), "invalid_state", /released/);
  kernels.release();
  addOne(kept, kept);
  equal(kept.toArray(), Float32Array.of(1, 1));
  addOne[Symbol.dispose ?? Symbol.for("Symbol.dispose")]();
  throws(() => addOne(kept, kept), "invalid_state", /function was released/);

  const other = await createRuntime();
  throws(() => other.zeros([2]).copyFrom(kept), "invalid_argument", /another runtime/);
  runtime.release();
  throws(() => kept.toArray(), "invalid_state", /runtime was released/);
  kept.release();
});

test("a callback borrows its arguments, and may release its caller's", (runtime) => {
  const x = runtime.empty([]).fill(3);
  const seen = [];
  runtime.registerFunction("once", (tensor) => {
    runtime.removeFunction("once");
    [once, x].forEach((object) => object.release());
    seen.push(tensor, tensor.retain());
    return tensor;
  });
  const once = runtime.getFunction("once");
  equal(once(x).item(), 3);
  throws(() => seen[0].item(), "invalid_state", /released/);
  equal(seen[1].item(), 3);
});

test("100,000 calls, half of them failing, leave the heap flat", (runtime, kernels) => {
  runtime.registerFunction("apply", (f, ...args) => handOver(f(...args)));
  runtime.registerFunction("make", (text) => handOver(runtime.zeros([text.length])));
  const [apply, make] = ["apply", "make"].map((name) => runtime.getFunction(name));
  const [x, negative] = [runtime.zeros([4]), runtime.upload(Int32Array.of(-1))];
  const [addOne, check] = ["add_one", "check"].map((name) => kernels.kernel(name));
  const fail = () => {
    throw new Error("a message too long to lie inside a string");
  };
  const round = () => {
    apply((text) => text, "ünïcödé".repeat(9));
    apply((tensor) => tensor, x).release();
    apply(() => () => 1).release();
    make("abc").release();
    addOne.launch(4, x, x);
    thrownBy(() => apply(fail, x, "text", new Uint8Array(100)));
    thrownBy(() => apply(fail, x, "text", Symbol()));
    thrownBy(() => apply(() => ({}), x));
    thrownBy(() => addOne.launch(4, x, "text"));
    check.launch(1, negative);
    thrownBy(() => runtime.wait());
  };
  for (let i = 0; i < 1000; ++i) round();
  const before = runtime.memoryUsage();
  for (let i = 0; i < 10_000; ++i) round();
  const after = runtime.memoryUsage();
  equal([Math.abs(after.usedBytes - before.usedBytes) < 1000, after.totalBytes], [true, before.totalBytes]);
  equal(after.callbacks, before.callbacks);
});

test("loading and releasing modules leaves the heap flat", async (runtime) => {
  const round = async () => {
    const module = await runtime.load(file("current.wasm"));
    module.release();
    await rejects(runtime.load(file("current.o")), "invalid_file", /wasm-ld -shared/);
    return runtime.memoryUsage().usedBytes;
  };
  const first = await round();
  for (let i = 0; i < 50; ++i) await round();
  equal(Math.abs((await round()) - first) < 200, true);
});

test("the finalizer releases what is dropped", async (runtime) => {
  runtime.zeros([1]).release();
  const used = () => runtime.memoryUsage().usedBytes;
  const before = used();
  for (let i = 0; i < 1000; ++i) runtime.zeros([1]);
  const held = used() - before;
  for (let round = 0; round < 2000 && used() - before > held / 2; ++round) {
    new Uint8Array(2 ** 25).fill(1, 0, 1); // Hurries the collector.
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  equal([held > 100_000, used() - before <= held / 2], [true, true]);
});

test("a crash ends its runtime with a clear error", async (runtime) => {
  const poke = (await runtime.load(file("unchecked.kiln"))).kernel("poke");
  const x = runtime.zeros([2], "int32");
  poke.launch([], x, 1);
  equal(x.toArray(), Int32Array.of(0, 1));
  throws(() => poke.launch([], x, 2 ** 28), "device_lost", /crashed.*out of bounds/);
  throws(() => x.toArray(), "device_lost", /crashed/);
});
