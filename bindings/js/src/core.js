// The WebAssembly instance: its memory, and calls into and out of it.
import { ERROR_CODES, KilnError, messageOf } from "./errors.js";
import { Scope } from "./scope.js";
import { SideModules } from "./side_modules.js";
import { systemCalls } from "./system.js";

/** @typedef {(values: number, count: number, result: number) => void} RawCallback */

// Well short of what fills an engine's stack, which would leave the runtime half way.
const MOST_NESTED_CALLBACKS = 128;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class Core {
  /** @type {WebAssembly.Exports} */
  exports = {};
  /** The C API's handles of the one executor, and of the module of helpers. */
  executor = 0;
  helpers = 0;
  /** Releases the handles that nobody else did. */
  finalizer = new FinalizationRegistry((/** @type {number} */ handle) => this.release(handle));

  /** Aborted once no more calls can be made. */
  ending = new AbortController();

  #bytes = new Uint8Array();
  #view = new DataView(this.#bytes.buffer);
  /** @type {Map<number, RawCallback>} */
  #callbacks = new Map();
  #lastId = 0;
  #depth = 0;
  /** @type {{ error: unknown, message: string } | undefined} By a callback of the running call. */
  #thrown;
  /** @type {KilnError | undefined} Why no more calls can be made. */
  #end;

  /** @param {BufferSource | WebAssembly.Module} code */
  static async create(code) {
    const core = new Core();
    const sideModules = new SideModules(core);
    const compiled = code instanceof WebAssembly.Module ? code : await WebAssembly.compile(code);
    const instance = await WebAssembly.instantiate(compiled, {
      env: { emscripten_notify_memory_growth() {} },
      wasi_snapshot_preview1: systemCalls(core),
      kiln: {
        ...sideModules.imports(),
        call: core.#callBack.bind(core),
        forget: (/** @type {number} */ id) => core.#callbacks.delete(id),
      },
    });
    core.exports = instance.exports;
    core.invoke("_initialize");
    sideModules.makeStack();
    core.executor = core.scope((s) => core.create("kiln_executor_create", s.text("cpu"), 0));
    core.helpers = core.create("kiln_js_helpers");
    return core;
  }

  /** Growth empties every view of the memory, so none may be kept across a call. */
  get bytes() {
    if (this.#bytes.length === 0) {
      this.#checkAlive();
      this.#bytes = new Uint8Array(/** @type {WebAssembly.Memory} */ (this.exports.memory).buffer);
      this.#view = new DataView(this.#bytes.buffer);
    }
    return this.#bytes;
  }

  get view() {
    void this.bytes;
    return this.#view;
  }

  /** @param {number} address */
  pointerAt(address) {
    return this.view.getUint32(address, true);
  }

  /**
   * A copy of some bytes.
   * @param {number} address
   * @param {number} size
   */
  read(address, size) {
    return this.bytes.slice(address, address + size);
  }

  /**
   * @param {number} address
   * @param {number} [size] By default, up to a zero.
   */
  text(address, size = this.bytes.indexOf(0, address) - address) {
    return decoder.decode(this.bytes.subarray(address, address + size));
  }

  /**
   * @param {number} address Of 64-bit integers.
   * @param {number} count
   */
  integers(address, count) {
    return Array.from({ length: count }, (_, i) =>
      Number(this.view.getBigInt64(address + 8 * i, true)),
    );
  }

  /**
   * Calls an export. Only a trap or a full stack comes out of one, and leaves it half way.
   * @param {string} name
   * @param {...(number | bigint | boolean)} args
   * @returns {number}
   */
  invoke(name, ...args) {
    this.#checkAlive();
    try {
      return /** @type {Function} */ (this.exports[name])(...args);
    } catch (cause) {
      const message = `the runtime crashed, and a new one is needed: ${messageOf(cause)}`;
      throw this.#stop(new KilnError("device_lost", message, { cause }));
    }
  }

  /**
   * Calls a function of the C API, and throws its failure.
   * @param {string} name
   * @param {...(number | bigint | boolean)} args
   */
  check(name, ...args) {
    const status = this.invoke(name, ...args);
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (status === 0) return;
    const message = this.text(this.invoke("kiln_last_error"));
    if (thrown && message.includes(thrown.message)) throw thrown.error;
    throw new KilnError(ERROR_CODES[status - 1], message);
  }

  /**
   * The same, for one whose last parameter receives a handle.
   * @param {string} name
   * @param {...(number | bigint | boolean)} args
   */
  create(name, ...args) {
    return this.scope((scope) => {
      const out = scope.zeros(4);
      this.check(name, ...args, out);
      return this.pointerAt(out);
    });
  }

  get callbacks() {
    return this.#callbacks.size;
  }

  /** @param {number} size */
  allocate(size) {
    const address = size < 2 ** 31 ? this.invoke("malloc", size || 1) : 0;
    if (address === 0) throw new KilnError("out_of_memory", `there is no room for ${size} bytes`);
    return address;
  }

  /** @param {number} handle */
  release(handle) {
    this.tidy("kiln_release", handle);
  }

  /**
   * Calls an export that frees something, unless the runtime has ended.
   * @param {string} name
   * @param {number} address
   */
  tidy(name, address) {
    if (!this.#end) this.invoke(name, address);
  }

  /**
   * @template T
   * @param {(scope: Scope) => T} body
   */
  scope(body) {
    const scope = new Scope(this);
    try {
      return body(scope);
    } finally {
      scope.close();
    }
  }

  /**
   * A handle of a packed function, which keeps `callback` for as long as it lives.
   * @param {RawCallback} callback
   */
  makeFunction(callback) {
    do this.#lastId = (this.#lastId + 1) | 0;
    while (this.#callbacks.has(this.#lastId));
    const id = this.#lastId;
    const handle = this.create("kiln_js_function", id);
    this.#callbacks.set(id, callback);
    return handle;
  }

  /** Refuses all further calls, and lets the memory go. */
  end() {
    this.#stop(new KilnError("invalid_state", "this runtime was released"));
  }

  /** @param {KilnError} reason */
  #stop(reason) {
    this.#end ??= reason;
    this.#callbacks.clear();
    this.exports = {};
    this.#bytes = new Uint8Array();
    this.#view = new DataView(this.#bytes.buffer);
    this.ending.abort(this.#end);
    return this.#end;
  }

  #checkAlive() {
    if (this.#end) throw new KilnError(this.#end.code, this.#end.message, { cause: this.#end });
  }

  /**
   * No exception may pass through the runtime, so one waits here while a status goes in its place.
   * @param {number} id
   * @param {Parameters<RawCallback>} args
   */
  #callBack(id, ...args) {
    try {
      if (++this.#depth > MOST_NESTED_CALLBACKS) {
        throw new KilnError("invalid_state", `callbacks are nested over ${MOST_NESTED_CALLBACKS} deep`);
      }
      /** @type {RawCallback} */ (this.#callbacks.get(id))(...args);
      return 0;
    } catch (error) {
      const code = error instanceof KilnError ? error.code : "call_failed";
      const message = messageOf(error).replace(/[\0\p{Surrogate}]/gu, "?");
      this.#thrown = { error, message };
      const status = ERROR_CODES.indexOf(code) + 1 || ERROR_CODES.length;
      return this.scope((scope) => this.invoke("kiln_fail", status, scope.text(message)));
    } finally {
      --this.#depth;
    }
  }
}
