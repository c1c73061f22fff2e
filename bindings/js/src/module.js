import { KilnError, refuse } from "./errors.js";
import { activeParts, ActiveRange, MAX_AXES } from "./field.js";
import { borrow, Handle, withHandle } from "./handle.js";
import { decode, Scalar } from "./types.js";
import { call, callHelper, listNames, Opaque, packedFunction, typed, writeValues } from "./values.js";

/** @import { Scope } from "./scope.js" */
/** @import { Tensor } from "./tensor.js" */
/** @import { DataType, Numeric, TypedArray } from "./types.js" */
/** @import { PackedArgument } from "./values.js" */

/**
 * @typedef {readonly (number | bigint)[]} Indices
 * @typedef {number | bigint | Indices | { begin: Indices, end: Indices }} Box
 * @typedef {Box | ActiveRange | { count: Tensor }} Range
 * @typedef {PackedArgument | readonly any[]} Argument
 */

/**
 * Writes a KilnRange.
 * @param {Scope} scope
 * @param {Box} range
 */
function writeRange(scope, range) {
  const { begin, end } =
    typeof range === "object" && "end" in range
      ? range
      : { begin: undefined, end: typeof range === "object" ? range : [range] };
  if (begin && begin.length !== end?.length) refuse("a range whose ends have one rank", range);
  const address = scope.zeros(8 * (1 + 2 * MAX_AXES));
  scope.integers(end, MAX_AXES, address + 8 * (1 + MAX_AXES));
  scope.integers(begin ?? [], MAX_AXES, address + 8);
  scope.core.view.setInt32(address, end.length, true);
  return address;
}

/**
 * Its arguments are tensors, fields, numbers, arrays for a Vec or Mat, and the bytes of structs. A
 * struct of views takes one for each member.
 */
export class Kernel extends Handle {
  /** @type {[string, DataType | null][] | undefined} The whole and its result, then each part. */
  #parts;

  get #described() {
    return withHandle(this, (core, handle) => {
      if (this.#parts) return this.#parts;
      /** @type {[string, DataType | null][]} */
      const parts = [];
      callHelper(core, "describeKernel", new Opaque(handle), (text, type) => {
        parts.push([text, type]);
      });
      return (this.#parts = parts);
    });
  }

  /** Such as "scale(Index<1>, View<float32> y, float32 a)". */
  get signature() {
    return this.#described[0][0];
  }

  /**
   * Runs it over a range: a count, one for each axis, both ends, a field's active(), or a tensor's
   * count. A failure is thrown by the next wait or read.
   * @param {Range} range
   * @param {...Argument} args
   */
  launch(range, ...args) {
    if (range === null || range === undefined) refuse("a range", range);
    withHandle(this, (core, handle, scope) => {
      const values = [writeValues(scope, this.#typed(args)), args.length];
      if (range instanceof ActiveRange) {
        const [field, level] = activeParts.get(range) ?? refuse("a field's active()", range);
        core.check("kiln_launch_active", handle, borrow(scope, field), level, ...values);
      } else if (typeof range === "object" && "count" in range) {
        core.check("kiln_launch_counted", handle, borrow(scope, range.count), ...values);
      } else {
        core.check("kiln_launch", handle, writeRange(scope, range), ...values);
      }
    });
  }

  /**
   * Runs a kernel that has no index, waits, and returns its value.
   * @param {...Argument} args
   * @returns {Numeric | TypedArray}
   */
  call(...args) {
    const [signature, type] = this.#described[0];
    if (type === null) throw new KilnError("invalid_argument", `${signature} returns no value`);
    return withHandle(this, (core, handle, scope) => {
      const packed = scope.own(core.create("kiln_kernel_function", handle, 0));
      const result = call(scope, packed, this.#typed(args));
      if (result instanceof Uint8Array) return decode(result, type);
      return new Scalar(/** @type {Numeric} */ (result), type).value;
    });
  }

  /** @param {Argument[]} args */
  #typed(args) {
    const parts = this.#described;
    return args.map((value, i) => {
      const [name, type] = parts[i + 1] ?? ["", null];
      try {
        return typed(value, type);
      } catch (error) {
        if (!(error instanceof KilnError)) throw error;
        throw new KilnError(error.code, `parameter '${name}' of ${parts[0][0]}: ${error.message}`);
      }
    });
  }
}

/** Kernels, a library that TVM compiled, or any other named functions. */
export class Module extends Handle {
  /** @param {string} name Such as "smooth", "sim::step" or "axpy<float>". */
  kernel(name) {
    return withHandle(
      this,
      (core, handle, scope) =>
        new Kernel(core, core.create("kiln_module_kernel", handle, scope.text(name))),
    );
  }

  /**
   * A function or kernel of this module, or else of its imports.
   * @param {string} name
   */
  function(name) {
    return withHandle(this, (core, handle, scope) =>
      packedFunction(core, core.create("kiln_module_function", handle, scope.text(name))),
    );
  }

  /** Its own, without those of its imports. */
  functionNames() {
    return withHandle(this, (core) => listNames(core, "functionNames", this));
  }

  /** @param {Module} other */
  import(other) {
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_module_import", handle, borrow(scope, other));
    });
  }
}
