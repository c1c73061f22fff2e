/** In the order of their numbers, from 1. */
export const ERROR_CODES = /** @type {const} */ ([
  "invalid_argument",
  "invalid_state",
  "not_found",
  "compile_failed",
  "kernel_failed",
  "out_of_memory",
  "device_unavailable",
  "device_lost",
  "unsupported",
  "invalid_file",
  "io",
  "internal",
  "call_failed",
]);

/** @typedef {(typeof ERROR_CODES)[number]} ErrorCode */

/** Every failure that Kiln reports. */
export class KilnError extends Error {
  /**
   * @param {ErrorCode} code
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.name = "KilnError";
    /** @readonly */
    this.code = code;
  }
}

/**
 * For a message: a number's digits, or the class of an object.
 * @param {unknown} value
 */
export function describe(value) {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  return `an object of class ${value.constructor?.name}`;
}

/**
 * @param {string} expected
 * @param {unknown} given
 * @returns {never}
 */
export function refuse(expected, given) {
  throw new KilnError("invalid_argument", `expected ${expected}, but was given ${describe(given)}`);
}

/**
 * Anything can be thrown, even what has no text.
 * @param {unknown} thrown
 */
export function messageOf(thrown) {
  try {
    return String(thrown instanceof Error ? thrown.message : thrown);
  } catch {
    return "a value with no text was thrown";
  }
}
