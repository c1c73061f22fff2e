// Scan, sort and compaction, as in <kiln/algorithms.hpp>.
import { borrow, withHandle } from "./handle.js";

/** @import { Tensor } from "./tensor.js" */

/**
 * @param {string} name
 * @param {...Tensor} tensors
 */
function run(name, ...tensors) {
  withHandle(tensors[0], (core, _, scope) => {
    core.check(name, ...tensors.map((tensor) => borrow(scope, tensor)));
  });
}

/**
 * Sets each element of `out` to the sum of those before it in `values`.
 * @param {Tensor} out
 * @param {Tensor} values
 */
export function exclusiveScan(out, values) {
  run("kiln_exclusive_scan", out, values);
}

/**
 * The same, with the element itself.
 * @param {Tensor} out
 * @param {Tensor} values
 */
export function inclusiveScan(out, values) {
  run("kiln_inclusive_scan", out, values);
}

/**
 * Sorts in place, and keeps the order of equal keys.
 * @param {Tensor} keys
 * @param {Tensor} [values] They move with the keys.
 */
export function sort(keys, values) {
  withHandle(keys, (core, handle, scope) => {
    core.check("kiln_sort", handle, values === undefined ? 0 : borrow(scope, values));
  });
}

/**
 * Copies the values whose mask is not zero to the start of `out`.
 * @param {Tensor} out
 * @param {Tensor} count A uint32 of rank 0, which gets their number.
 * @param {Tensor} values
 * @param {Tensor} mask
 */
export function compact(out, count, values, mask) {
  run("kiln_compact", out, count, values, mask);
}
