import { Core } from "./core.js";
import { KilnError, messageOf, refuse } from "./errors.js";
import { SparseField, writeLayout } from "./field.js";
import { Graph } from "./graph.js";
import { borrow, DISPOSE, Handle, withHandle } from "./handle.js";
import { Module } from "./module.js";
import { integer, utf8 } from "./scope.js";
import { serve } from "./server.js";
import { readSource } from "./sources.js";
import { MAX_RANK, Tensor } from "./tensor.js";
import { DataType, DeviceId, typeOfArray } from "./types.js";
import { callHelper, functionHandle, listNames, Opaque, packedFunction } from "./values.js";

/** @import { Layout } from "./field.js" */
/** @import { ServerOptions } from "./server.js" */
/** @import { Source } from "./sources.js" */
/** @import { TypedArray } from "./types.js" */
/** @import { Callback } from "./values.js" */

/**
 * @typedef {(level: "debug" | "print" | "warning", message: string) => void} Logger
 * @typedef {object} RuntimeOptions
 * @property {Logger} [logger] By default, prints and warnings go to the console.
 * @property {Record<string, Source>} [systemLibrary] Module files, by name.
 * @property {Source | WebAssembly.Module} [wasm] The package's kiln.wasm, if it was moved.
 */

const LOG_LEVELS = /** @type {const} */ (["debug", "print", "warning"]);

/** @type {Logger} */
function logToConsole(level, message) {
  if (level === "print") console.log(message);
  if (level === "warning") console.warn(`kiln: ${message}`);
}

/**
 * Starts a runtime with a memory and global functions of its own.
 * @param {RuntimeOptions} [options]
 */
export async function createRuntime({ logger, systemLibrary = {}, wasm } = {}) {
  const source = wasm ?? new URL("kiln.wasm", import.meta.url);
  const code = source instanceof WebAssembly.Module ? source : (await readSource(source)).bytes;
  const core = await Core.create(code).catch((cause) => {
    throw new KilnError("invalid_file", `cannot start kiln.wasm: ${messageOf(cause)}`, { cause });
  });
  const runtime = new Runtime(core);
  runtime.setLogger(logger);
  for (const [name, file] of Object.entries(systemLibrary)) {
    callHelper(core, "embed", name, (await readSource(file)).bytes);
  }
  return runtime;
}

/** Commands that Runtime.record listed. */
export class Recording extends Handle {
  replay() {
    withHandle(this, (core, handle) => core.check("kiln_replay", handle));
  }
}

/** One executor on the "cpu" device, and all that is made from it. */
export class Runtime {
  #core;

  /**
   * Use createRuntime().
   * @param {Core} core
   */
  constructor(core) {
    if (!(core instanceof Core)) refuse("a call of createRuntime()", core);
    this.#core = core;
    /** @readonly */
    this.device = new DeviceId("cpu");
  }

  /** @param {Logger} [logger] With none, the default. */
  setLogger(logger = logToConsole) {
    if (typeof logger !== "function") refuse("a function", logger);
    callHelper(this.#core, "logTo", (level, message) => {
      try {
        logger(LOG_LEVELS[Number(level)], message);
      } catch (error) {
        console.error("kiln: the logger failed:", error);
      }
    });
  }

  /**
   * A tensor with unspecified contents. Lanes add their axes after `shape`.
   * @param {readonly number[]} shape
   * @param {string | DataType} [dtype]
   */
  empty(shape, dtype = "float32") {
    return this.#tensor("kiln_tensor_empty", shape, dtype);
  }

  /**
   * @param {readonly number[]} shape
   * @param {string | DataType} [dtype]
   */
  zeros(shape, dtype = "float32") {
    return this.#tensor("kiln_tensor_zeros", shape, dtype);
  }

  /**
   * A tensor that holds a copy of the array.
   * @param {TypedArray} array
   * @param {readonly number[]} [shape]
   */
  upload(array, shape) {
    const dtype = typeOfArray(array);
    const tensor = this.empty(shape ?? [array.length], dtype);
    try {
      return tensor.copyFrom(array);
    } catch (error) {
      tensor.release();
      throw error;
    }
  }

  /**
   * @param {Layout} layout
   * @param {string | DataType} [dtype]
   * @param {{ poolBytes?: number }} [options] What its pools take at first.
   */
  field(layout, dtype = "float32", { poolBytes = 0 } = {}) {
    const core = this.#core;
    if (poolBytes < 0) refuse("a number of bytes", poolBytes);
    return core.scope((scope) => {
      const args = [scope.text(String(dtype)), writeLayout(scope, layout), integer(poolBytes)];
      return new SparseField(core, core.create("kiln_field_create", core.executor, ...args));
    });
  }

  /**
   * Loads a module file with a wasm32 image, or a wasm32 library that TVM compiled.
   * @param {Source} source
   */
  async load(source) {
    const core = this.#core;
    const { name, bytes } = await readSource(source);
    return core.scope((scope) => {
      const args = [scope.copy(bytes), bytes.length, scope.text(name)];
      return new Module(core, core.create("kiln_load_bytes", core.executor, ...args));
    });
  }

  /** The kernels of every file that createRuntime() was given for it. */
  systemLibrary() {
    return new Module(this.#core, this.#core.create("kiln_system_library", this.#core.executor));
  }

  /**
   * A module for another to import, or for a graph.
   * @param {string} name
   * @param {Record<string, Callback>} functions
   */
  moduleFromFunctions(name, functions) {
    if (Object(functions) !== functions) refuse("an object of functions", functions);
    const core = this.#core;
    return core.scope((scope) => {
      const names = Object.keys(functions).map((key) => scope.text(key));
      const handles = Object.values(functions).map((each) => functionHandle(scope, each));
      const args = [scope.text(name), scope.pointers(names), scope.pointers(handles), names.length];
      return new Module(core, core.create("kiln_module_from_functions", ...args));
    });
  }

  /**
   * @param {string} json
   * @param {Module} operators
   */
  graph(json, operators) {
    const core = this.#core;
    const text = utf8(json);
    return core.scope((scope) => {
      const args = [scope.copy(text), text.length, borrow(scope, operators), 0n];
      return new Graph(core, core.create("kiln_graph_create", core.executor, ...args));
    });
  }

  /**
   * Lists the commands that `body` gives, and runs none.
   * @param {() => void} body
   */
  record(body) {
    if (typeof body !== "function") refuse("a function", body);
    const core = this.#core;
    const recording = callHelper(core, "record", new Opaque(core.executor), () => {
      const result = /** @type {unknown} */ (body());
      if (result instanceof Promise) refuse("a body that is not async", result);
    });
    return new Recording(core, /** @type {Opaque} */ (recording).address);
  }

  /** Delivers prints, and throws if a kernel has failed. The runtime then works again. */
  wait() {
    this.#core.check("kiln_wait", this.#core.executor);
  }

  /** @param {string} name */
  getFunction(name) {
    const core = this.#core;
    return core.scope((s) => packedFunction(core, core.create("kiln_get_function", s.text(name))));
  }

  /** The names of the global functions, sorted. */
  listFunctions() {
    return listNames(this.#core, "globalNames");
  }

  /**
   * @param {string} name
   * @param {Callback} callback
   * @param {{ override?: boolean }} [options]
   */
  registerFunction(name, callback, { override = false } = {}) {
    this.#core.scope((scope) => {
      const args = [scope.text(name), functionHandle(scope, callback), Boolean(override)];
      this.#core.check("kiln_register_function", ...args);
    });
  }

  /** @param {string} name */
  removeFunction(name) {
    this.#core.scope((scope) => this.#core.check("kiln_remove_function", scope.text(name)));
  }

  /**
   * Serves clients of a proxy. It resolves when the last of its connections has ended.
   * @param {ServerOptions} options
   */
  serve(options) {
    return serve(this.#core, options);
  }

  /**
   * The bytes that are allocated in the runtime's memory, its size, which never shrinks, and how many
   * JavaScript functions it holds.
   */
  memoryUsage() {
    const usedBytes = this.#core.invoke("kiln_js_used_bytes");
    return { usedBytes, totalBytes: this.#core.bytes.length, callbacks: this.#core.callbacks };
  }

  /** Delivers the last prints, and ends the runtime, its servers and all that was made from it. */
  release() {
    try {
      if (!this.#core.ending.signal.aborted) this.wait();
    } catch (error) {
      console.warn(`kiln: no wait reported this failure: ${messageOf(error)}`);
    } finally {
      this.#core.end();
    }
  }

  [DISPOSE]() {
    this.release();
  }

  /**
   * @param {string} create
   * @param {readonly number[]} shape
   * @param {string | DataType} dtype
   */
  #tensor(create, shape, dtype) {
    const core = this.#core;
    return core.scope((scope) => {
      const extents = scope.integers(shape, MAX_RANK);
      const name = scope.text(new DataType(dtype).name);
      return new Tensor(core, core.create(create, core.executor, name, shape.length, extents));
    });
  }
}
