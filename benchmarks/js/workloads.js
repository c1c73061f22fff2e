// Four workloads of kiln-bench, with its kernels, inputs and sizes, each beside its plain loops.
import * as plain from "./plain.js";

/** @import { Module, Runtime } from "kiln" */

/**
 * @typedef {{ run(): void, output(): ArrayLike<number | bigint> }} Side
 * @typedef {(runtime: Runtime, kernels: Module, n: number) => { kiln: Side, plain: Side }} Prepare
 */

const ESCAPE_LIMIT = 256;

/**
 * Element i of input stream `salt`, as in problem.hpp.
 * @param {number} i
 * @param {number} salt
 */
function uniform(i, salt) {
  let x = Math.imul(i, 0x9e3779b1) + Math.imul(salt, 0x85ebca77);
  x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d);
  x = Math.imul(x ^ (x >>> 12), 0x297a2d39);
  return ((x ^ (x >>> 15)) >>> 8) / 2 ** 24;
}

/** @type {(count: number, salt: number) => Float32Array} */
const stream = (count, salt) => new Float32Array(count).map((_, i) => uniform(i, salt));

/** @type {Prepare} */
function triad(runtime, kernels, n) {
  const [a, b, c] = [new Float32Array(n), stream(n, 1), stream(n, 2)];
  const tensors = [a, b, c].map((array) => runtime.upload(array));
  const kernel = kernels.kernel("triad");
  return {
    kiln: { run: () => kernel.launch(n, ...tensors), output: () => tensors[0].toArray() },
    plain: { run: () => plain.triad(a, b, c), output: () => a },
  };
}

/** @type {Prepare} */
function nbody(runtime, kernels, n) {
  const [acceleration, bodies] = [new Float32Array(3 * n), stream(4 * n, 4)];
  const tensors = [runtime.zeros([n, 3]), runtime.upload(bodies, [n, 4])];
  const kernel = kernels.kernel("nbody");
  return {
    kiln: { run: () => kernel.launch(n, ...tensors, n), output: () => tensors[0].toArray() },
    plain: { run: () => plain.nbody(acceleration, bodies, n), output: () => acceleration },
  };
}

/** @type {Prepare} */
function mandelbrot(runtime, kernels, n) {
  const count = new Int32Array(n * n);
  const tensor = runtime.zeros([n, n], "int32");
  const kernel = kernels.kernel("mandelbrot");
  return {
    kiln: {
      run: () => kernel.launch([n, n], tensor, n, ESCAPE_LIMIT),
      output: () => tensor.toArray(),
    },
    plain: { run: () => plain.mandelbrot(count, n, ESCAPE_LIMIT), output: () => count },
  };
}

/** @type {Prepare} */
function mpm(runtime, kernels, side) {
  const n = side * side;
  const dt = (1e-4 * 256) / side;
  const state = {
    position: new Float32Array(2 * n).map((_, i) =>
      i % 2 === 0 ? 0.2 + 0.5 * uniform(i >> 1, 7) : 0.03 + 0.5 * uniform(i >> 1, 8),
    ),
    velocity: new Float32Array(2 * n).map((_, i) => (i % 2 === 0 ? 0 : -2)),
    gradient: new Float32Array(4 * n),
    volume: new Float32Array(n).fill(1),
    grid: new Float32Array(3 * n),
  };
  const grid = runtime.empty([side, side, 3]);
  const particles = [
    runtime.upload(state.position, [n, 2]),
    runtime.upload(state.velocity, [n, 2]),
    runtime.upload(state.gradient, [n, 2, 2]),
    runtime.upload(state.volume),
  ];
  const step = runtime.record(() => {
    grid.fill(0);
    kernels.kernel("scatter").launch(n, grid, ...particles, side, dt);
    kernels.kernel("update_grid").launch([side, side], grid, side, dt);
    kernels.kernel("gather").launch(n, grid, ...particles, side, dt);
  });
  return {
    kiln: { run: () => step.replay(), output: () => particles[0].toArray() },
    plain: { run: () => plain.mpm(state, side, dt), output: () => state.position },
  };
}

/** `full` and `quick` are each a size, and a number of timed runs. */
export const WORKLOADS = [
  { name: "triad", file: "arrays", prepare: triad, full: [2 ** 25, 21], quick: [4099, 3] },
  { name: "nbody", file: "arrays", prepare: nbody, full: [8192, 11], quick: [131, 3] },
  { name: "mandelbrot", file: "arrays", prepare: mandelbrot, full: [2048, 7], quick: [21, 3] },
  { name: "mpm", file: "mpm", prepare: mpm, full: [256, 301], quick: [30, 31] },
];
