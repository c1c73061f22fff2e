import { refuse } from "./errors.js";
import { borrow, Handle, withHandle } from "./handle.js";
import { bytesOf, int32, integer } from "./scope.js";
import { arrayClassOf, bytesOfArray, DataType, decode, DeviceId, encode } from "./types.js";
import { typed, writeValue } from "./values.js";

/** @import { Numeric, TypedArray } from "./types.js" */

export const MAX_RANK = 8;
/** A copy passes through the runtime's memory, which never shrinks, in pieces of this size. */
const PIECE_BYTES = 16 << 20;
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
    return withHandle(this, () => new DeviceId("cpu"));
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
    if (!(source instanceof Tensor)) return this.copyFromBytes(encode(source, this.dtype, this.shape));
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_tensor_copy", handle, borrow(scope, source));
    });
    return this;
  }

  /** @param {ArrayBuffer | ArrayBufferView} data */
  copyFromBytes(data) {
    this.#inPieces(bytesOf(data), (piece, bytes) =>
      withHandle(piece, (core, handle, scope) => {
        core.check("kiln_tensor_write", handle, scope.copy(bytes), bytes.length);
      }),
    );
    return this;
  }

  /**
   * Waits, and fills a typed array of its type and size.
   * @template {TypedArray} T
   * @param {T} array
   */
  copyTo(array) {
    this.#read(bytesOfArray(array, this.dtype));
    return array;
  }

  /**
   * Waits, and returns a new typed array.
   * @template {TypedArray} [T=TypedArray]
   * @param {new (length: number) => T} [Class] Which it must be, so that its type is known.
   * @returns {T}
   */
  toArray(Class) {
    return this.copyTo(/** @type {T} */ (new (Class ?? arrayClassOf(this.dtype))(this.size)));
  }

  /** Waits, and returns the elements' bytes. */
  toBytes() {
    const bytes = new Uint8Array(this.byteLength);
    this.#read(bytes);
    return bytes;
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

  /** @param {Uint8Array} all */
  #read(all) {
    this.#inPieces(all, (piece, bytes) =>
      withHandle(piece, (core, handle, scope) => {
        const address = scope.room(bytes.length);
        core.check("kiln_tensor_read", handle, address, bytes.length);
        bytes.set(core.bytes.subarray(address, address + bytes.length));
      }),
    );
  }

  /**
   * @param {Uint8Array} bytes If their number is wrong they go whole, for the runtime to refuse.
   * @param {(piece: Tensor, bytes: Uint8Array) => void} copy
   */
  #inPieces(bytes, copy) {
    const axis = bytes.length > PIECE_BYTES ? this.shape.findIndex((extent) => extent > 1) : -1;
    if (axis < 0 || bytes.length !== this.byteLength) return copy(this, bytes);
    const rows = this.shape[axis];
    const rowBytes = bytes.length / rows;
    const step = Math.max(1, Math.floor(PIECE_BYTES / rowBytes));
    for (let row = 0; row < rows; row += step) {
      const piece = this.slice(axis, row, Math.min(row + step, rows));
      try {
        piece.#inPieces(bytes.subarray(row * rowBytes, (row + step) * rowBytes), copy);
      } finally {
        piece.release();
      }
    }
  }
}
