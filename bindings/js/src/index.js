/// <reference lib="dom" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />
export { compact, exclusiveScan, inclusiveScan, sort } from "./algorithms.js";
export { KilnError } from "./errors.js";
export { Layout, SparseField } from "./field.js";
export { Graph } from "./graph.js";
export { Kernel, Module } from "./module.js";
export { createRuntime, Recording, Runtime } from "./runtime.js";
export { Tensor } from "./tensor.js";
export { DataType, DeviceId, scalar } from "./types.js";
export { handOver, Opaque } from "./values.js";

/** @typedef {import("./errors.js").ErrorCode} ErrorCode */
/** @typedef {import("./runtime.js").Logger} Logger */
/** @typedef {import("./runtime.js").RuntimeOptions} RuntimeOptions */
/** @typedef {import("./server.js").ServerOptions} ServerOptions */
/** @typedef {import("./values.js").PackedArgument} PackedArgument */
/** @typedef {import("./values.js").PackedValue} PackedValue */
/** @typedef {import("./values.js").PackedFunction} PackedFunction */
/** @typedef {import("./field.js").ActiveRange} ActiveRange */
/** @typedef {import("./module.js").Argument} Argument */
/** @typedef {import("./values.js").Callback} Callback */
/** @typedef {import("./handle.js").Handle} Handle */
/** @typedef {import("./module.js").Range} Range */
/** @typedef {import("./types.js").Scalar} Scalar */
/** @typedef {import("./sources.js").Source} Source */
/** @typedef {import("./types.js").TypedArray} TypedArray */
