// What one call borrows of the runtime, and gives back however it ends.
import { refuse } from "./errors.js";

/** @import { Core } from "./core.js" */

const encoder = new TextEncoder();

/** @param {unknown} text */
export function utf8(text) {
  if (typeof text !== "string") refuse("a string", text);
  if (/\p{Surrogate}/u.test(text)) refuse("a string with no lone surrogate", text);
  return encoder.encode(text);
}

/**
 * Also for one of another realm, or a shared one.
 * @param {unknown} data
 * @returns {data is ArrayBufferLike}
 */
export const isBuffer = (data) => /ArrayBuffer]$/.test(Object.prototype.toString.call(data));

/**
 * The bytes of a buffer, or of any view of one.
 * @param {unknown} data
 */
export function bytesOf(data) {
  try {
    if (isBuffer(data)) return new Uint8Array(data);
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  } catch {
    refuse("a buffer that is not detached", data);
  }
  return refuse("an ArrayBuffer or a view of one", data);
}

/**
 * @param {unknown} value
 * @param {number} [bits] Of the signed integer that must hold it.
 */
export function integer(value, bits = 64) {
  if (typeof value !== "bigint" && !Number.isSafeInteger(value)) refuse("an integer", value);
  const exact = BigInt(/** @type {number | bigint} */ (value));
  if (BigInt.asIntN(bits, exact) !== exact) refuse(`an integer of ${bits} bits`, value);
  return exact;
}

/** @param {unknown} value */
export const int32 = (value) => Number(integer(value, 32));

export class Scope {
  /** @type {[free: string, address: number][]} */
  #borrowed = [];

  /** @param {Core} core */
  constructor(core) {
    this.core = core;
  }

  /**
   * @param {string} free The export that frees it.
   * @param {number} address
   */
  defer(free, address) {
    this.#borrowed.push([free, address]);
    return address;
  }

  /** @param {number} handle */
  own(handle) {
    return this.defer("kiln_release", handle);
  }

  /** @param {number} size */
  room(size) {
    return this.defer("free", this.core.allocate(size));
  }

  /** @param {number} size */
  zeros(size) {
    const address = this.room(size);
    this.core.bytes.fill(0, address, address + size);
    return address;
  }

  /**
   * A copy, followed by a zero.
   * @param {Uint8Array} bytes
   */
  copy(bytes) {
    const address = this.room(bytes.length + 1);
    this.core.bytes.set(bytes, address);
    this.core.bytes[address + bytes.length] = 0;
    return address;
  }

  /** @param {string} text */
  text(text) {
    const bytes = utf8(text);
    if (bytes.includes(0)) refuse("a name with no zero in it", text);
    return this.copy(bytes);
  }

  /**
   * Writes 64-bit integers.
   * @param {readonly (number | bigint)[]} values
   * @param {number} most
   * @param {number} [address] By default, new room.
   */
  integers(values, most, address = this.zeros(8 * most)) {
    if (!Array.isArray(values) || values.length > most) {
      refuse(`an array of up to ${most} integers`, values);
    }
    for (const [i, value] of values.entries()) {
      this.core.view.setBigInt64(address + 8 * i, integer(value), true);
    }
    return address;
  }

  /** @param {number[]} addresses */
  pointers(addresses) {
    return this.copy(bytesOf(Uint32Array.from(addresses)));
  }

  close() {
    for (const [free, address] of this.#borrowed.reverse()) this.core.tidy(free, address);
  }
}
