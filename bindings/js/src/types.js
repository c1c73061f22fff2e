// Data types, devices, and numbers that carry a type.
import { KilnError, refuse } from "./errors.js";
import { bytesOf, int32 } from "./scope.js";

/**
 * @typedef {Int8Array | Int16Array | Int32Array | BigInt64Array | Uint8Array | Uint8ClampedArray
 *   | Uint16Array | Uint32Array | BigUint64Array | Float32Array | Float64Array} TypedArray
 * @typedef {number | bigint | boolean} Numeric
 */

/** @type {Record<string, { new (from: any): TypedArray, name: string }>} */
const ARRAYS = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
  bool: Uint8Array,
};

const TYPE_NAME =
  /^(bool|(?:u?int(?:8|16|32|64)|float(?:16|32|64))|struct:([1-9]\d*):[1-9]\d*)((?:x[1-9]\d*)*)$/;

/** Such as "float32", "float32x3" for a Vec, or "struct:36:4" for that size and alignment. */
export class DataType {
  /** @param {string | DataType} type */
  constructor(type) {
    const [name, scalar, structBytes, lanes] =
      TYPE_NAME.exec(String(type)) ?? refuse("the name of a data type", type);
    /** @readonly */
    this.name = name;
    /** @readonly The name without lanes. */
    this.scalar = scalar;
    /** @readonly @type {readonly number[]} Empty, or the extents of a Vec or Mat. */
    this.lanes = Object.freeze(lanes.split("x").slice(1).map(Number));
    const bytes = Number(structBytes ?? Number(/\d+/.exec(scalar)?.[0] ?? 8) / 8);
    /** @readonly With all lanes. */
    this.byteLength = this.lanes.reduce((total, extent) => total * extent, bytes);
    Object.freeze(this);
  }

  toString() {
    return this.name;
  }
}

/** @param {ArrayBufferView} array */
function classOf(array) {
  const name = Object.prototype.toString.call(array).slice(8, -1);
  return name === "Uint8ClampedArray" ? Uint8Array.name : name;
}

/** @param {unknown} array */
export function typeOfArray(array) {
  const name = ArrayBuffer.isView(array) && classOf(array);
  const found = Object.keys(ARRAYS).find((scalar) => ARRAYS[scalar].name === name);
  return new DataType(found ?? refuse("a typed array", array));
}

/** @param {DataType} type */
export function arrayClassOf({ scalar }) {
  if (scalar in ARRAYS) return ARRAYS[scalar];
  throw new KilnError("unsupported", `no typed array holds ${scalar}; use its bytes`);
}

/**
 * The same number, as an array of the type takes it.
 * @param {unknown} value
 * @param {DataType} type
 * @returns {number | bigint}
 */
function checked(value, { scalar }) {
  if (scalar.startsWith("float")) {
    if (typeof value !== "number" && typeof value !== "bigint") refuse(`a ${scalar}`, value);
    const number = scalar === "float32" ? Math.fround(Number(value)) : Number(value);
    if (Number.isFinite(number) || !Number.isFinite(Number(value))) return number;
  } else if (
    typeof value === "bigint" ||
    Number.isSafeInteger(value) ||
    (typeof value === "boolean" && scalar === "bool")
  ) {
    const exact = BigInt(/** @type {Numeric} */ (value));
    const bits = Number(/\d+/.exec(scalar)?.[0] ?? 1);
    const kept = scalar.startsWith("int") ? BigInt.asIntN(bits, exact) : BigInt.asUintN(bits, exact);
    if (kept === exact) return bits === 64 ? exact : Number(exact);
  }
  return refuse(`a number that ${scalar} can hold`, value);
}

/**
 * The numbers of an array that is flat, or else nested as `shape` says.
 * @param {readonly unknown[]} values
 * @param {readonly number[]} shape
 * @returns {unknown[]}
 */
function flattened(values, shape) {
  if (!values.some(Array.isArray)) return Array.from(values);
  if (values.length !== shape[0]) refuse(`arrays nested as [${shape}]`, values);
  const inner = shape.slice(1);
  const count = inner.reduce((total, extent) => total * extent, 1);
  return Array.from(values).flatMap((row) => {
    const numbers = Array.isArray(row) && inner.length > 0 ? flattened(row, inner) : undefined;
    return numbers?.length === count ? numbers : refuse(`arrays nested as [${shape}]`, values);
  });
}

/**
 * The bytes of a typed array of the right class, or of a plain one whose numbers all fit.
 * @param {unknown} values
 * @param {DataType} type
 * @param {readonly number[]} shape
 */
export function encode(values, type, shape) {
  const Class = arrayClassOf(type);
  if (Array.isArray(values)) {
    return bytesOf(new Class(flattened(values, shape).map((value) => checked(value, type))));
  }
  const bytes = bytesOfArray(values, type);
  if (type.scalar === "bool") checked(bytes.find((byte) => byte > 1) ?? 0, type);
  return bytes;
}

/**
 * The bytes of a typed array, which must be of the type's class.
 * @param {unknown} array
 * @param {DataType} type
 */
export function bytesOfArray(array, type) {
  const { name } = arrayClassOf(type);
  return ArrayBuffer.isView(array) && classOf(array) === name
    ? bytesOf(array)
    : refuse(`a ${name}`, array);
}

/**
 * A number, a bool, a typed array for a Vec or Mat, or the bytes of a struct.
 * @param {Uint8Array} bytes All of a buffer.
 * @param {DataType} type
 * @returns {Numeric | TypedArray}
 */
export function decode(bytes, type) {
  if (type.scalar.startsWith("struct")) return bytes;
  const array = new (arrayClassOf(type))(bytes.buffer);
  if (type.lanes.length > 0) return array;
  return type.scalar === "bool" ? array[0] !== 0 : array[0];
}

/** A number, Vec or Mat with its type. */
export class Scalar {
  /**
   * @param {Numeric | TypedArray | readonly any[]} value
   * @param {string | DataType} type
   */
  constructor(value, type) {
    /** @readonly */
    this.dtype = new DataType(type);
    const bytes = encode(typeof value === "object" ? value : [value], this.dtype, this.dtype.lanes);
    if (bytes.length !== this.dtype.byteLength) refuse(`all the numbers of one ${type}`, value);
    /** @readonly */
    this.value = decode(new Uint8Array(bytes), this.dtype);
  }
}

/**
 * Says what a number is for a packed function, and checks that it fits.
 * @param {Numeric | TypedArray | readonly any[]} value
 * @param {string | DataType} type
 */
export const scalar = (value, type) => new Scalar(value, type);

/** @type {Record<string, number>} DLPack's numbers. */
const DEVICE_TYPES = { cpu: 1, cuda: 2, vulkan: 7, amdgpu: 10 };

/** Names a device in calls. The runtime itself has only "cpu". */
export class DeviceId {
  /**
   * @param {string | number} type A back end's name, or DLPack's number.
   * @param {number} [ordinal]
   */
  constructor(type, ordinal = 0) {
    if (typeof type === "string" && !Object.hasOwn(DEVICE_TYPES, type)) {
      refuse(`one of ${Object.keys(DEVICE_TYPES).join(", ")}`, type);
    }
    /** @readonly DLPack's number. */
    this.type = typeof type === "string" ? DEVICE_TYPES[type] : int32(type);
    /** @readonly */
    this.ordinal = int32(ordinal);
    Object.freeze(this);
  }

  toString() {
    const name = Object.keys(DEVICE_TYPES).find((key) => DEVICE_TYPES[key] === this.type);
    return `${name ?? this.type}:${this.ordinal}`;
  }
}
