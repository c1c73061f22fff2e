// JavaScript's values as the C API's KilnValue and back, and packed functions in both directions.
// It and the classes of those values import each other, so none uses another while it loads.
import { KilnError, refuse } from "./errors.js";
import { SparseField } from "./field.js";
import { adopt, borrow, DISPOSE, isHandle, release, retain, withHandle } from "./handle.js";
import { Module } from "./module.js";
import { bytesOf, isBuffer, utf8 } from "./scope.js";
import { Tensor } from "./tensor.js";
import { DataType, DeviceId, Scalar } from "./types.js";

/** @import { Core } from "./core.js" */
/** @import { Scope } from "./scope.js" */

/**
 * A number is a float, and a BigInt an integer.
 * @typedef {null | boolean | number | bigint | string | Uint8Array | DataType | DeviceId | Opaque
 *   | Tensor | SparseField | Module} Data
 * @typedef {Data | PackedFunction} PackedValue
 * @typedef {Data | undefined | ArrayBuffer | ArrayBufferView | Scalar | Callback} PackedArgument
 * @typedef {(...args: any[]) => any} Callback Takes PackedValues, and returns an PackedArgument.
 * @typedef {{ (...args: PackedArgument[]): PackedValue, release(): void, retain(): PackedFunction }
 *   & Disposable} PackedFunction
 */

const VALUE_BYTES = 16;
const Kind = {
  none: 0,
  boolean: 1,
  integer: 2,
  floating: 3,
  device: 4,
  handle: 5,
  string: 6,
  bytes: 7,
  dataType: 8,
  tensor: 9,
  field: 10,
  function: 11,
  module: 12,
};

/** A pointer that Kiln passes on and never follows. */
export class Opaque {
  /** @param {number} address */
  constructor(address) {
    if (typeof address !== "number" || address >>> 0 !== address) refuse("an address of 32 bits", address);
    /** @readonly */
    this.address = address;
  }
}

/** @type {WeakSet<object>} */
const handedOver = new WeakSet();

/**
 * Marks what a callback is about to return, so that a handle is released once the caller has it.
 * @template T
 * @param {T} result
 */
export function handOver(result) {
  if (isHandle(Object(result))) handedOver.add(Object(result));
  return result;
}

/**
 * @param {Core} core
 * @param {number} handle
 * @returns {PackedFunction}
 */
export function packedFunction(core, handle) {
  /** @param {PackedArgument[]} args */
  const packed = (...args) => withHandle(packed, (_, own, scope) => call(scope, own, args));
  packed.release = () => release(packed);
  packed.retain = () => packedFunction(...retain(packed));
  adopt(packed, "function", core, handle);
  return Object.assign(packed, { [DISPOSE]: packed.release });
}

/**
 * A handle that lasts as long as the scope.
 * @param {Scope} scope
 * @param {Callback} callback
 */
export function functionHandle(scope, callback) {
  if (typeof callback !== "function") refuse("a function", callback);
  if (isHandle(callback)) return borrow(scope, callback);
  const { core } = scope;
  return scope.own(core.makeFunction((...raw) => callBack(core, callback, ...raw)));
}

/**
 * @param {Core} core
 * @param {Callback} callback
 * @param {number} values
 * @param {number} count
 * @param {number} out
 */
function callBack(core, callback, values, count, out) {
  /** @type {any[]} */
  const borrowed = [];
  try {
    for (let i = 0; i < count; ++i) borrowed.push(readValue(core, values + i * VALUE_BYTES));
    const result = callback(...borrowed);
    if (handedOver.delete(result)) borrowed.push(result);
    core.scope((scope) => core.check("kiln_result_set", out, writeValue(scope, result)));
  } finally {
    borrowed.forEach(release);
  }
}

/**
 * @param {Scope} scope
 * @param {number} handle
 * @param {readonly PackedArgument[]} args
 */
export function call(scope, handle, args) {
  const result = scope.defer("kiln_value_release", scope.zeros(VALUE_BYTES));
  scope.core.check("kiln_call", handle, writeValues(scope, args), args.length, result);
  return readValue(scope.core, result);
}

/**
 * Calls a function of native/helpers.cpp.
 * @param {Core} core
 * @param {string} name
 * @param {...PackedArgument} args
 */
export function callHelper(core, name, ...args) {
  return core.scope((scope) => {
    const helper = core.create("kiln_module_function", core.helpers, scope.text(name));
    return call(scope, scope.own(helper), args);
  });
}

/**
 * The names that such a function passes to its last argument.
 * @param {Core} core
 * @param {string} helper
 * @param {...PackedArgument} args
 */
export function listNames(core, helper, ...args) {
  /** @type {string[]} */
  const names = [];
  callHelper(core, helper, ...args, (name) => void names.push(name));
  return names;
}

/**
 * @param {Scope} scope
 * @param {readonly PackedArgument[]} values
 */
export function writeValues(scope, values) {
  const address = scope.zeros(VALUE_BYTES * values.length);
  for (const [i, value] of values.entries()) {
    try {
      writeValue(scope, value, address + i * VALUE_BYTES);
    } catch (error) {
      if (!(error instanceof KilnError) || error.code !== "invalid_argument") throw error;
      throw new KilnError(error.code, `argument ${i}: ${error.message}`);
    }
  }
  return address;
}

/**
 * @param {Scope} scope
 * @param {PackedArgument} value
 * @returns {[kind: number, low: number, high?: number]}
 */
function wordsOf(scope, value) {
  /** @type {(kind: number, bytes: Uint8Array) => [number, number, number]} */
  const text = (kind, bytes) => [kind, scope.copy(bytes), bytes.length];
  if (value === null || value === undefined) return [Kind.none, 0];
  if (typeof value === "boolean") return [Kind.boolean, Number(value)];
  if (typeof value === "string") return text(Kind.string, utf8(value));
  if (typeof value === "function") return [Kind.function, functionHandle(scope, value)];
  if (typeof value === "bigint") {
    if (BigInt.asIntN(64, value) !== value) refuse("a signed integer of 64 bits", value);
    return [Kind.integer, Number(BigInt.asIntN(32, value)), Number(value >> 32n)];
  }
  if (value instanceof Tensor) return [Kind.tensor, borrow(scope, value)];
  if (value instanceof SparseField) return [Kind.field, borrow(scope, value)];
  if (value instanceof Module) return [Kind.module, borrow(scope, value)];
  if (value instanceof DataType) return text(Kind.dataType, utf8(value.name));
  if (value instanceof DeviceId) return [Kind.device, value.type, value.ordinal];
  if (value instanceof Opaque) return [Kind.handle, value.address];
  if (isBuffer(value) || ArrayBuffer.isView(value)) {
    return text(Kind.bytes, bytesOf(value));
  }
  return refuse("a value that a packed function can take", value);
}

/**
 * @param {Scope} scope
 * @param {PackedArgument} value
 * @param {number} [address] By default, new room.
 */
export function writeValue(scope, value, address = scope.zeros(VALUE_BYTES)) {
  if (value instanceof Scalar) {
    const { dtype, value: held } = value;
    const isInteger = typeof held === "number" && dtype.scalar.includes("int");
    const isLarge = typeof held === "bigint" && held >= 2n ** 63n;
    value = isLarge ? BigUint64Array.of(held) : isInteger ? BigInt(held) : held;
  }
  const [kind, low, high = 0] = typeof value === "number" ? [Kind.floating, 0] : wordsOf(scope, value);
  const { view } = scope.core;
  view.setInt32(address, kind, true);
  view.setInt32(address + 8, low, true);
  view.setInt32(address + 12, high, true);
  if (typeof value === "number") view.setFloat64(address + 8, value, true);
  return address;
}

/**
 * A handle among them is a new reference.
 * @param {Core} core
 * @param {number} address
 * @returns {PackedValue}
 */
function readValue(core, address) {
  const { view } = core;
  const kind = view.getInt32(address, true);
  const low = view.getInt32(address + 8, true);
  const high = view.getInt32(address + 12, true);
  if (kind >= Kind.tensor) core.invoke("kiln_retain", low);
  switch (kind) {
    case Kind.boolean:
      return view.getUint8(address + 8) !== 0;
    case Kind.integer:
      return view.getBigInt64(address + 8, true);
    case Kind.floating:
      return view.getFloat64(address + 8, true);
    case Kind.device:
      return new DeviceId(low, high);
    case Kind.handle:
      return new Opaque(low >>> 0);
    case Kind.string:
      return core.text(low, high);
    case Kind.bytes:
      return core.read(low, high);
    case Kind.dataType:
      return new DataType(core.text(low, high));
    case Kind.tensor:
      return new Tensor(core, low);
    case Kind.field:
      return new SparseField(core, low);
    case Kind.function:
      return packedFunction(core, low);
    case Kind.module:
      return new Module(core, low);
    default:
      return null;
  }
}

/**
 * A value for a kernel's parameter or a cell, whose type says what a plain number or array is.
 * @param {PackedArgument | readonly any[]} value
 * @param {DataType | null} type
 * @returns {PackedArgument}
 */
export function typed(value, type) {
  if (type === null || type.scalar.startsWith("struct")) return /** @type {PackedArgument} */ (value);
  if (value instanceof Scalar) return new Scalar(value.value, type);
  // Past the signed integers it would travel as bytes, which any type of that size takes.
  const isLarge = typeof value === "bigint" && value >= 2n ** 63n;
  if (isLarge || Array.isArray(value) || ArrayBuffer.isView(value)) {
    return new Scalar(/** @type {any} */ (value), type);
  }
  const isInteger = Number.isSafeInteger(value) && !type.scalar.startsWith("float");
  return isInteger ? BigInt(/** @type {number} */ (value)) : /** @type {PackedArgument} */ (value);
}
