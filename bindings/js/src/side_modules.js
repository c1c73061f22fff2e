// Links kernels' code into the running runtime, for platform/wasm/library.cpp.
import { messageOf } from "./errors.js";

/** @import { Core } from "./core.js" */

/**
 * @typedef {object} Loaded
 * @property {WebAssembly.Exports} exports
 * @property {[first: number, count: number][]} entries Its places in the table of functions.
 * @property {Map<unknown, number>} addresses Of the functions that were given such a place.
 */

// Modules share one stack, apart from the runtime's.
const STACK_BYTES = 8 << 20;

/**
 * @param {number} value
 * @param {boolean} mutable
 */
const i32 = (value, mutable) => new WebAssembly.Global({ value: "i32", mutable }, value);

export class SideModules {
  #core;
  /** @type {Map<number, Loaded>} By the address of their data. */
  #loaded = new Map();
  /** @type {Map<number, number[]>} A table never shrinks, so its runs are reused, by length. */
  #vacant = new Map();
  #stack = i32(0, true);

  /** @param {Core} core */
  constructor(core) {
    this.#core = core;
    core.ending.signal.addEventListener("abort", () => this.#loaded.clear());
  }

  /** Call it once, when the runtime can allocate. */
  makeStack() {
    this.#stack.value = (this.#core.allocate(STACK_BYTES) + STACK_BYTES) & -16;
  }

  /** @returns {Record<string, (...args: number[]) => number | void>} */
  imports() {
    const core = this.#core;
    return {
      loadSideModule: (data, code, size, entries, bound, boundCount, reason, reasonSize) => {
        try {
          this.#load(data, core.read(code, size), entries, this.#functionsAt(bound, boundCount));
          return 1;
        } catch (error) {
          core.bytes.set(new TextEncoder().encode(messageOf(error)).subarray(0, reasonSize), reason);
          return 0;
        }
      },
      findSymbol: (data, name) => this.#find(data, core.text(name)),
      unloadSideModule: (data) => this.#unload(data),
    };
  }

  get #table() {
    return /** @type {WebAssembly.Table} */ (this.#core.exports.__indirect_function_table);
  }

  /**
   * @param {number} address Of pairs of a name and a function.
   * @param {number} count
   */
  #functionsAt(address, count) {
    const core = this.#core;
    /** @type {Map<string, Function>} */
    const functions = new Map();
    for (let at = address; at < address + 8 * count; at += 8) {
      functions.set(core.text(core.pointerAt(at)), this.#table.get(core.pointerAt(at + 4)));
    }
    return functions;
  }

  /**
   * @param {Loaded} module
   * @param {number} count
   */
  #takeEntries(module, count) {
    const first = this.#vacant.get(count)?.pop() ?? this.#table.grow(count);
    module.entries.push([first, count]);
    return first;
  }

  /**
   * @param {number} data
   * @param {string} name
   * @param {unknown} [outside] What the name means if the module does not define it.
   */
  #find(data, name, outside) {
    const module = /** @type {Loaded} */ (this.#loaded.get(data));
    const symbol = module.exports[name] ?? outside;
    if (symbol instanceof WebAssembly.Global) return data + symbol.value;
    if (typeof symbol !== "function") return 0;
    const address = module.addresses.get(symbol) ?? this.#takeEntries(module, 1);
    module.addresses.set(symbol, address);
    this.#table.set(address, symbol);
    return address;
  }

  /**
   * @param {number} data
   * @param {BufferSource} code
   * @param {number} entries
   * @param {Map<string, Function>} bound
   */
  #load(data, code, entries, bound) {
    /** @type {Loaded} */
    const module = { exports: {}, entries: [], addresses: new Map() };
    this.#loaded.set(data, module);
    const compiled = new WebAssembly.Module(code);
    const own = new Set(WebAssembly.Module.exports(compiled).map(({ name }) => name));
    /** @type {Record<string, unknown>} */
    const provided = {
      ...this.#core.exports,
      ...Object.fromEntries(bound),
      __stack_pointer: this.#stack,
      __memory_base: i32(data, false),
      __table_base: i32(this.#takeEntries(module, entries), false),
    };
    /** @type {Record<string, Record<string, any>>} */
    const imports = {};
    /** @type {[string, WebAssembly.Global][]} */
    const addresses = [];
    for (const { module: space, name } of WebAssembly.Module.imports(compiled)) {
      if (!own.has(name) && !Object.hasOwn(provided, name)) {
        throw new Error(`it needs '${name}', which the runtime does not have`);
      }
      imports[space] ??= {};
      if (space.startsWith("GOT.")) {
        addresses.push([name, (imports[space][name] = i32(0, true))]);
      } else if (own.has(name)) {
        imports[space][name] = (/** @type {unknown[]} */ ...args) =>
          /** @type {Function} */ (module.exports[name])(...args);
      } else {
        imports[space][name] = provided[name];
      }
    }
    module.exports = new WebAssembly.Instance(compiled, imports).exports;
    for (const [name, address] of addresses) address.value = this.#find(data, name, provided[name]);
    for (const start of ["__wasm_apply_data_relocs", "__wasm_call_ctors"]) {
      /** @type {Function | undefined} */ (module.exports[start])?.();
    }
  }

  /** @param {number} data */
  #unload(data) {
    for (const [first, count] of this.#loaded.get(data)?.entries ?? []) {
      for (let entry = first; entry < first + count; ++entry) this.#table.set(entry, null);
      const runs = this.#vacant.get(count) ?? [];
      runs.push(first);
      this.#vacant.set(count, runs);
    }
    this.#loaded.delete(data);
  }
}
