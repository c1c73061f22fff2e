import { createRuntime, scalar } from "kiln";

import { bytesOf, equal, file, IS_NODE, rejects, test, thrownBy, throws } from "./check.js";

test("a module loads from bytes, a path and a URL", async (runtime) => {
  const bytes = await bytesOf("kernels.kiln");
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const sources = [bytes, "kernels.kiln", file("kernels.kiln"), `data:;base64,${base64}`];
  if (IS_NODE) sources.push(`${process.argv[2]}/kernels.kiln`);
  for (const source of sources) equal((await runtime.load(source)).kernel("echo<double>").call(2), 2);

  await rejects(runtime.load("absent.kiln"), "not_found", /absent\.kiln/);
  await rejects(runtime.load(bytes.subarray(0, 100)), "invalid_file", /truncated/);
  await rejects(runtime.load(file("native.kiln")), "unsupported", /--target wasm32/);
  await rejects(runtime.load(Uint8Array.of(127, 69, 76, 70)), "invalid_file", /native code/);
  await rejects(runtime.load((await bytesOf("current.wasm")).subarray(0, 500)), "invalid_file", /truncated/);
  await rejects(runtime.load(3), "invalid_argument", /ArrayBuffer/);
  await rejects(createRuntime({ wasm: bytes }), "invalid_file", /kiln\.wasm/);
});

test("the system library holds what the runtime was given", async (runtime) => {
  throws(() => runtime.systemLibrary().kernel("add_one"), "not_found", /none/);
  const other = await createRuntime({ systemLibrary: { kernels: file("kernels.kiln") } });
  equal(other.systemLibrary().kernel("echo<bool>").call(true), true);
  await rejects(createRuntime({ systemLibrary: { bad: new Uint8Array(9) } }), "invalid_file", /'bad'/);
});

test("a launch takes any form of range, and checks its arguments", (runtime, kernels) => {
  const scale = kernels.kernel("scale");
  const x = runtime.empty([2, 3]).fill(1);
  scale.launch([2, 3], x, 2, 1);
  scale.launch({ begin: [1, 1], end: [2n, 3n] }, x, 0.5, 0n);
  equal(x.toArray(), Float32Array.of(3, 3, 3, 3, 1.5, 1.5));
  equal(scale.signature.startsWith("scale(Index<2>, View<float32, 2> x"), true);
  throws(() => scale.launch([2, 3], x, 2, 0.5), "invalid_argument", /offset.*0\.5/);
  throws(() => scale.launch([2, 3], x, 2), "invalid_argument", /takes 3 arguments/);
  throws(() => scale.launch(2, x, 2, 1), "invalid_argument", /rank/);
  throws(() => scale.launch(x, 2, 1), "invalid_argument", /integers/);
  throws(() => scale.call(x, 2, 1), "invalid_argument", /returns no value/);
});

test("a kernel takes and returns each type exactly", (_, kernels) => {
  const echo = (type, value) => kernels.kernel(`echo<${type}>`).call(value);
  equal([echo("bool", false), echo("int8_t", -128), echo("double", -0)], [false, -128, -0]);
  equal([echo("int64_t", 5), echo("int64_t", -(2n ** 63n))], [5n, -(2n ** 63n)]);
  equal([echo("uint64_t", 5), echo("uint64_t", 2n ** 64n - 1n)], [5n, 2n ** 64n - 1n]);
  equal(echo("kiln::Vec<float, 3>", [1, 2, 3]), Float32Array.of(1, 2, 3));
  throws(() => echo("int8_t", 128), "invalid_argument", /128/);
  throws(() => echo("int64_t", 2n ** 63n), "invalid_argument", /9223372036854775808/);
  equal([2n ** 63n, scalar(2n ** 63n, "uint64")].map((large) => echo("double", large)), [2 ** 63, 2 ** 63]);
  throws(() => echo("int64_t", scalar(2n ** 63n, "uint64")), "invalid_argument", /9223372036854775808/);
  throws(() => echo("double", scalar([1, 2], "float32x2")), "invalid_argument", /Float64Array/);
  throws(() => echo("kiln::Vec<float, 3>", scalar([1, 2, 3], "int32x3")), "invalid_argument", /Float32Array/);
  throws(() => echo("kiln::Vec<float, 3>", [1, 2]), "invalid_argument", /'value'.*float32x3/);
});

test("pointers and long are as on a 64-bit device", (runtime, kernels) => {
  const out = runtime.zeros([4], "int64");
  kernels.kernel("follow").launch(4, out, runtime.upload(Int32Array.of(2)), runtime.upload(Int32Array.of(7)));
  const common = (24n << 32n) + 350_000_000_000n;
  const own = [8 + 11600 + 2, 6 + 10100 + 7, 9 + 11100 + 2, 9 + 11100 + 7];
  equal(out.toArray(), BigInt64Array.from(own, (part) => common + BigInt(part)));
});

test("asserts and bounds checks name their line, and the runtime goes on", (runtime, kernels) => {
  const x = runtime.upload(Int32Array.of(1, -5));
  kernels.kernel("check").launch(2, x);
  throws(() => runtime.wait(), "kernel_failed", /kernels\.cpp:11.*élément 1 is -5/s);
  kernels.kernel("check").launch({ begin: [2 ** 32], end: [2 ** 32 + 1] }, x);
  throws(() => x.toArray(), "kernel_failed", /index 4294967296 is outside axis 0 of 'x'/);
  equal(x.toArray(), Int32Array.of(1, -5));
});

test("prints go to the logger, which can be replaced", async () => {
  const lines = [];
  const runtime = await createRuntime({ logger: (...line) => lines.push(line) });
  const greet = (await runtime.load(file("kernels.kiln"))).kernel("greet");
  greet.launch([], 1);
  runtime.wait();
  runtime.setLogger((_, message) => lines.push(message));
  greet.launch([], 2);
  runtime.release();
  equal(lines, [["print", "héllo 1"], "héllo 2"]);
});

test("a library of TVM's runs, fails and calls out", async (runtime) => {
  const library = await runtime.load(file("current.wasm"));
  const apply = (name, input) => {
    const output = runtime.zeros([input.length]);
    library.function(name)(runtime.upload(input), output);
    return output.toArray();
  };
  const ramp = (n) => Float32Array.from({ length: n }, (_, i) => i);
  equal(apply("add_one", ramp(1024)), ramp(1024).map((x) => x + 1));
  equal(apply("reversed_squares", ramp(4096)), ramp(4096).map((x) => (4095 - x) ** 2));
  equal(Math.abs(apply("soften", Float32Array.of(0.5))[0] - Math.tanh(0.5)) < 1e-6, true);
  equal(library.function("weigh")(scalar(3, "int64"), 0.5), 1.5);
  throws(() => apply("add_one", ramp(3)), "call_failed", /ValueError.*1024/s);

  const [callOut, x] = [library.function("call_out"), runtime.zeros([4])];
  throws(() => callOut(x, 1n), "not_found", /test\.callee/);
  const refusal = new Error("no");
  const callee = (tensor, code, text) => {
    if (code < 0n) throw refusal;
    tensor.fill(text.length);
    return code >> 50n;
  };
  const imported = runtime.moduleFromFunctions("imported", { "test.callee": callee });
  library.import(imported);
  equal([callOut(x, 2n ** 60n), x.toArray()[3]], [1024n, 5]);
  equal(thrownBy(() => callOut(x, -1n)) === refusal, true);
  throws(() => imported.import(library), "invalid_argument", /cycle/);
});

test("a graph runs kernels, TVM's functions and callbacks, on parameters", async (runtime, kernels) => {
  const call = (name, ...inputs) => ({
    op: "tvm_op",
    name,
    attrs: { func_name: name, num_inputs: `${inputs.length}`, num_outputs: "1", flatten_data: "1" },
    inputs: inputs.map((node) => [node, 0, 0]),
  });
  const nodes = [
    ...["x", "weight"].map((name) => ({ op: "null", name, inputs: [] })),
    ...[call("add_one", 0), call("add", 2, 1), call("negate", 3)],
  ];
  const json = JSON.stringify({
    nodes,
    arg_nodes: [0, 1],
    node_row_ptr: [0, 1, 2, 3, 4, 5],
    heads: [[4, 0, 0]],
    attrs: {
      dltype: ["list_str", nodes.map(() => "float32")],
      shape: ["list_shape", nodes.map(() => [2, 3])],
      storage_id: ["list_int", [0, 1, 2, 3, 2]],
    },
  });
  const negate = (input, output) => void output.copyFrom(input.toArray().map((x) => -x));
  kernels.import(await runtime.load(file("current.wasm")));
  kernels.import(runtime.moduleFromFunctions("scripts", { negate }));
  const warnings = [];
  runtime.setLogger((_, message) => warnings.push(message));

  const blob = await bytesOf("params.bin");
  for (const params of [blob, btoa(String.fromCharCode(...blob))]) {
    const graph = runtime.graph(json, kernels);
    equal(graph.inputs.map(({ name, dtype, shape }) => `${name} ${dtype} ${shape}`), ["x float32 2,3", "weight float32 2,3"]);
    graph.setInput("x", runtime.empty([2, 3]).fill(9));
    throws(() => graph.run(), "invalid_state", /weight/);
    graph.loadParams(params);
    graph.run();
    equal(graph.getOutput(0).toArray(), Float32Array.of(-10, -11, -12, -13, -14, -15));
    const bound = runtime.zeros([2, 3]);
    graph.bindInput(0, graph.getInput("weight"));
    graph.bindOutput(graph.outputs[0].name, bound);
    graph.run();
    equal(bound.toArray(), Float32Array.of(-1, -3, -5, -7, -9, -11));
    throws(() => graph.loadParams("n*t base64"), "invalid_file", /base64/);
  }
  equal(/mask/.test(warnings[0]), true);
  throws(() => runtime.graph("{", kernels), "invalid_file", /JSON/);
});
