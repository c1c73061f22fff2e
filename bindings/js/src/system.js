// The few calls of WASI that the runtime's C library makes.

/** @import { Core } from "./core.js" */

const NOT_SUPPORTED = 52;
const REAL_TIME = 0;

/**
 * It has clocks, an empty environment, and no files.
 * @param {Core} core
 * @returns {WebAssembly.ModuleImports}
 */
export function systemCalls(core) {
  /** @type {Record<string, (...args: any[]) => number>} */
  const calls = {
    clock_time_get(clock, _precision, out) {
      const milliseconds = clock === REAL_TIME ? Date.now() : performance.now();
      core.view.setBigUint64(out, BigInt(Math.round(milliseconds * 1e6)), true);
      return 0;
    },
    environ_sizes_get(count, bytes) {
      core.view.setUint32(count, 0, true);
      core.view.setUint32(bytes, 0, true);
      return 0;
    },
    environ_get: () => 0,
    proc_exit(status) {
      throw new WebAssembly.RuntimeError(`it ended with status ${status}`);
    },
  };
  return new Proxy(calls, { get: (_, name) => calls[String(name)] ?? (() => NOT_SUPPORTED) });
}
