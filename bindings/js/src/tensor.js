import { refuse } from "./errors.js";
import { borrow, Handle, withHandle } from "./handle.js";
import { bytesOf, int32, integer } from "./scope.js";
import { arrayClassOf, DataType, decode, Device, encode } from "./types.js";
import { typed, writeValue } from "./values.js";

/** @import { Numeric, TypedArray } from "./types.js" */

export const MAX_RANK = 8;
/** The offsets in a KilnTensorInfo. */
const INFO = { rank: 32, shape: 40, size: 184 };

/** A strided array in the runtime's memory. What is read from it is a copy, in row-major order. */
export class Tensor extends Handle {
  /** @type {{ dtype: DataType, shape: readonly number[] } | undefined} */
  #known;

  get #info() {
    return withHandle(this, (core, handle, scope) => {
      if (this.#known) return this.#known;
      const info = scope.zeros(INFO.size);
      core.check("kiln_tensor_info", handle, info);
      const shape = core.integers(info + INFO.shape, core.view.getInt32(info + INFO.rank, true));
      return (this.#known = { dtype: new DataType(core.text(info)), shape: Object.freeze(shape) });
    });
  }

  /** Lanes are its last axes. */
  get shape() {
    return this.#info.shape;
  }

  get dtype() {
    return this.#info.dtype;
  }

  get device() {
    return withHandle(this, () => new Device("cpu"));
  }

  get size() {
    return this.shape.reduce((count, extent) => count * extent, 1);
  }

  get byteLength() {
    return this.size * this.dtype.byteLength;
  }

  /**
   * Copies a tensor of the same shape and type, a typed array of its type, or numbers that fit.
   * @param {Tensor | TypedArray | readonly any[]} source
   */
  copyFrom(source) {
    if (!(source instanceof Tensor)) return this.copyFromBytes(encode(source, this.dtype));
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_tensor_copy", handle, borrow(scope, source));
    });
    return this;
  }

  /** @param {ArrayBuffer | ArrayBufferView} data */
  copyFromBytes(data) {
    const bytes = bytesOf(data);
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_tensor_write", handle, scope.copy(bytes), bytes.length);
    });
    return this;
  }

  /**
   * Waits, and fills a typed array of its type and size.
   * @template {TypedArray} T
   * @param {T} array
   */
  copyTo(array) {
    if (!ArrayBuffer.isView(array)) refuse("a typed array", array);
    this.#read(encode(array, this.dtype));
    return array;
  }

  /** Waits, and returns a new typed array. */
  toArray() {
    return new (arrayClassOf(this.dtype))(this.toBytes().buffer);
  }

  /** Waits, and returns the elements' bytes. */
  toBytes() {
    return this.#read(new Uint8Array(this.byteLength));
  }

  /** Waits, and returns the only element. */
  item() {
    if (this.size !== 1) refuse("a tensor of one element", `[${this.shape}]`);
    return decode(this.toBytes(), this.dtype);
  }

  /** @param {Numeric | ArrayBuffer | ArrayBufferView} value A number, or a struct's bytes. */
  fill(value) {
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_tensor_fill", handle, writeValue(scope, typed(value, this.dtype)));
    });
    return this;
  }

  /**
   * Shares the indices from `begin` up to, but without, `end` on one axis.
   * @param {number} axis
   * @param {number} begin
   * @param {number} end
   * @param {number} [step]
   */
  slice(axis, begin, end, step = 1) {
    const range = [int32(axis), integer(begin), integer(end), integer(step)];
    return withHandle(
      this,
      (core, handle) => new Tensor(core, core.create("kiln_tensor_slice", handle, ...range)),
    );
  }

  /**
   * Shares the same elements in another shape.
   * @param {readonly number[]} shape
   */
  reshape(shape) {
    return withHandle(this, (core, handle, scope) => {
      const extents = scope.integers(shape, MAX_RANK);
      return new Tensor(core, core.create("kiln_tensor_reshape", handle, shape.length, extents));
    });
  }

  /** @param {Uint8Array} bytes */
  #read(bytes) {
    withHandle(this, (core, handle, scope) => {
      const address = scope.room(bytes.length);
      core.check("kiln_tensor_read", handle, address, bytes.length);
      bytes.set(core.bytes.subarray(address, address + bytes.length));
    });
    return bytes;
  }
}
