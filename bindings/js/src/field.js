import { refuse } from "./errors.js";
import { borrow, Handle, withHandle } from "./handle.js";
import { int32, integer } from "./scope.js";
import { Tensor } from "./tensor.js";
import { callHelper, typed, writeValue } from "./values.js";

/** @import { Scope } from "./scope.js" */
/** @import { DataType, Numeric, TypedArray } from "./types.js" */

export const MAX_AXES = 4;
const LAST_LEVEL = -1;
const LEVEL_BYTES = 40;
const COUNTS_BYTES = 24;
const Level = { dense: 0, pointer: 1, bitmasked: 2, dynamic: 3 };

/** @type {WeakMap<Layout, readonly { kind: number, extents: readonly number[] }[]>} */
const levelsOf = new WeakMap();
/** @type {WeakMap<ActiveRange, [field: SparseField, level: number]>} */
export const activeParts = new WeakMap();

/** What is active in a field when a launch's turn comes. */
export class ActiveRange {
  /** @readonly */
  [Symbol.toStringTag] = "ActiveRange";
}

/** The levels of a field, from the root down. Each call returns a new layout. */
export class Layout {
  /** @readonly @type {readonly number[]} */
  origin = [];

  /** @param {number} axes */
  constructor(axes) {
    /** @readonly */
    this.axes = int32(axes);
    if (axes < 0 || axes > MAX_AXES) refuse(`0 to ${MAX_AXES} axes`, axes);
  }

  /** @param {number | readonly number[]} extents One stands for every axis. */
  dense(extents) {
    return this.#add(Level.dense, this.#forEachAxis(extents));
  }

  /** @param {number | readonly number[]} extents */
  pointer(extents) {
    return this.#add(Level.pointer, this.#forEachAxis(extents));
  }

  /** @param {number | readonly number[]} extents */
  bitmasked(extents) {
    return this.#add(Level.bitmasked, this.#forEachAxis(extents));
  }

  /**
   * A list in each entry, as the last level.
   * @param {number} maxCells
   * @param {number} [chunk]
   */
  dynamic(maxCells, chunk = 0) {
    return this.#add(Level.dynamic, [maxCells, chunk]);
  }

  /**
   * @param {number | readonly number[]} origin The coordinates of the first cell.
   * @returns {Layout}
   */
  at(origin) {
    return Object.assign(this.#with([]), { origin: this.#forEachAxis(origin) });
  }

  /** @param {number | readonly number[]} values */
  #forEachAxis(values) {
    if (typeof values === "number") return Array(this.axes).fill(values);
    return values?.length === this.axes ? [...values] : refuse(`1 or ${this.axes} numbers`, values);
  }

  /**
   * @param {number} kind
   * @param {readonly number[]} extents
   * @returns {Layout}
   */
  #add(kind, extents) {
    return this.#with([{ kind, extents }]);
  }

  /**
   * @param {{ kind: number, extents: readonly number[] }[]} more
   * @returns {Layout}
   */
  #with(more) {
    const layout = Object.assign(new Layout(this.axes), this);
    levelsOf.set(layout, [...(levelsOf.get(this) ?? []), ...more]);
    return layout;
  }
}

/**
 * Writes a KilnLayout.
 * @param {Scope} scope
 * @param {Layout} layout
 */
export function writeLayout(scope, layout) {
  if (!(layout instanceof Layout)) refuse("a Layout", layout);
  const all = levelsOf.get(layout) ?? [];
  const levels = scope.zeros(LEVEL_BYTES * all.length);
  for (const [i, { kind, extents }] of all.entries()) {
    scope.integers([kind, ...extents], 1 + MAX_AXES, levels + i * LEVEL_BYTES);
  }
  const address = scope.integers([layout.axes, ...layout.origin], 2 + MAX_AXES);
  scope.core.view.setUint32(address + 40, levels, true);
  scope.core.view.setUint32(address + 44, all.length, true);
  return address;
}

/** A sparse field, which a kernel takes as a Field. */
export class SparseField extends Handle {
  /**
   * The range of a launch over a level's active entries. Those of the last are its cells.
   * @param {number} [level]
   * @returns {ActiveRange}
   */
  active(level = LAST_LEVEL) {
    const range = new ActiveRange();
    activeParts.set(range, [this, int32(level)]);
    return range;
  }

  deactivateAll() {
    withHandle(this, (core, handle) => core.check("kiln_field_deactivate_all", handle));
  }

  /**
   * Sets every active cell.
   * @param {Numeric | TypedArray | ArrayBuffer | readonly any[]} value
   */
  fill(value) {
    withHandle(this, (core, handle, scope) => {
      const type = /** @type {DataType} */ (callHelper(core, "cellType", this));
      core.check("kiln_field_fill", handle, writeValue(scope, typed(value, type)));
    });
  }

  /**
   * Makes room for this many active entries of a level, by default the last that has a pool.
   * @param {number} entries
   * @param {number} [level]
   */
  reserve(entries, level = LAST_LEVEL) {
    if (entries < 0) refuse("a count", entries);
    withHandle(this, (core, handle) => {
      core.check("kiln_field_reserve", handle, int32(level), integer(entries));
    });
  }

  /**
   * Waits, and counts a level's entries.
   * @param {number} [level]
   */
  counts(level = LAST_LEVEL) {
    return withHandle(this, (core, handle, scope) => {
      const out = scope.zeros(COUNTS_BYTES);
      core.check("kiln_field_counts", handle, int32(level), out);
      const [active, allocated, capacity] = core.integers(out, 3);
      return { active, allocated, capacity };
    });
  }

  /** A new tensor of all cells, with zeros for the inactive ones. */
  toDense() {
    return withHandle(this, (core) => /** @type {Tensor} */ (callHelper(core, "toDense", this)));
  }

  /**
   * Gives cells the tensor's values, from the field's origin on. It activates those that are not 0.
   * @param {Tensor} dense
   */
  copyFrom(dense) {
    withHandle(this, (core, handle, scope) => {
      core.check("kiln_field_copy_from", handle, borrow(scope, dense), 0);
    });
  }

  /** Waits, and returns the active cells as new tensors, in no particular order. */
  cells() {
    return withHandle(this, (core, handle, scope) => {
      const out = scope.zeros(8);
      core.check("kiln_field_cells", handle, out, out + 4);
      return {
        coordinates: new Tensor(core, core.pointerAt(out)),
        values: new Tensor(core, core.pointerAt(out + 4)),
      };
    });
  }
}
