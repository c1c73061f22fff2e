// Objects that each hold one reference to something in the runtime.
import { KilnError, refuse } from "./errors.js";

/** @import { Core } from "./core.js" */
/** @import { Scope } from "./scope.js" */

/** @type {typeof Symbol.dispose} Where an engine lacks it, compilers of `using` look for this. */
export const DISPOSE = Symbol.dispose ?? Symbol.for("Symbol.dispose");

/** @type {WeakMap<object, { core: Core, handle: number, name: string }>} */
const states = new WeakMap();

/**
 * Makes `object` the owner of a handle of the C API.
 * @param {object} object
 * @param {string} name What messages call it.
 * @param {Core} core
 * @param {number} handle
 */
export function adopt(object, name, core, handle) {
  states.set(object, { core, handle, name });
  core.finalizer.register(object, handle, object);
}

/** @param {object} object */
export const isHandle = (object) => states.has(object);

/** @param {object} object */
export function release(object) {
  const state = states.get(object);
  if (!state?.handle) return;
  const { core, handle } = state;
  state.handle = 0;
  core.finalizer.unregister(object);
  core.release(handle);
}

/** @param {object} object */
function stateOf(object) {
  const state = states.get(object) ?? refuse("an object of Kiln's", object);
  if (state.handle === 0) throw new KilnError("invalid_state", `this ${state.name} was released`);
  return state;
}

/**
 * A new reference to what an object holds.
 * @param {object} object
 * @returns {[Core, number]}
 */
export function retain(object) {
  const { core, handle } = stateOf(object);
  core.invoke("kiln_retain", handle);
  return [core, handle];
}

/**
 * An object's handle, which lasts as long as the scope even if a callback releases the object.
 * @param {Scope} scope
 * @param {object} object
 */
export function borrow(scope, object) {
  const { core, name } = stateOf(object);
  if (core !== scope.core) {
    throw new KilnError("invalid_argument", `this ${name} belongs to another runtime`);
  }
  return scope.own(retain(object)[1]);
}

/**
 * @template T
 * @param {object} object
 * @param {(core: Core, handle: number, scope: Scope) => T} body
 */
export function withHandle(object, body) {
  const { core } = stateOf(object);
  return core.scope((scope) => body(core, borrow(scope, object), scope));
}

/** Release it when done. Otherwise that happens some time after it is collected. */
export class Handle {
  /**
   * Only a Runtime makes these.
   * @param {Core} core
   * @param {number} handle
   */
  constructor(core, handle) {
    if (typeof handle !== "number") {
      throw new KilnError("invalid_argument", `a ${new.target.name} is made by a Runtime`);
    }
    adopt(this, new.target.name, core, handle);
  }

  /** Using it afterwards is an error, and releasing it again does nothing. */
  release() {
    release(this);
  }

  [DISPOSE]() {
    release(this);
  }

  /**
   * Another handle of the same thing, which is released on its own.
   * @returns {this}
   */
  retain() {
    return Reflect.construct(this.constructor, retain(this));
  }
}
