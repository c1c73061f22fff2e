// node main.js [--quick]
// Prints a JSON line for each workload, with Kiln's time over that of plain JavaScript.
import { createRuntime } from "kiln";

import { WORKLOADS } from "./workloads.js";

/** As in kiln-bench. JavaScript computes in double, and the kernels in float. */
const TOLERANCE = 1e-3;

const isQuick = Reflect.get(globalThis, "process").argv.includes("--quick");

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** @param {ArrayLike<number | bigint>} values */
function meanSquare(values) {
  let sum = 0;
  for (let i = 0; i < values.length; ++i) sum += Number(values[i]) ** 2;
  return sum / values.length;
}

/** @param {() => void} body */
function secondsOf(body) {
  const start = performance.now();
  body();
  return (performance.now() - start) / 1000;
}

let logSum = 0;
for (const { name, file, prepare, full, quick } of WORKLOADS) {
  const [n, runs] = isQuick ? quick : full;
  const runtime = await createRuntime();
  const kernels = await runtime.load(new URL(`${file}.kiln`, import.meta.url));
  const sides = prepare(runtime, kernels, n);
  /** @type {number[][]} */
  const [kilnTimes, plainTimes] = [[], []];
  // They take turns, so that both meet the same noise. The first run of each warms up.
  for (let run = 0; run <= runs; ++run) {
    kilnTimes.push(secondsOf(() => (sides.kiln.run(), runtime.wait())));
    plainTimes.push(secondsOf(sides.plain.run));
  }
  const [check, expected] = [sides.kiln, sides.plain].map((side) => meanSquare(side.output()));
  if (!(Math.abs(check / expected - 1) <= TOLERANCE)) {
    throw new Error(`${name}: Kiln's check is ${check}, and that of the plain loops ${expected}`);
  }
  const [seconds, plainSeconds] = [kilnTimes, plainTimes].map((times) => median(times.slice(1)));
  const ratio = seconds / plainSeconds;
  logSum += Math.log(ratio);
  console.log(JSON.stringify({ workload: name, seconds, plainSeconds, ratio, check }));
  runtime.release();
}
console.log(JSON.stringify({ geometricMean: Math.exp(logSum / WORKLOADS.length) }));
