export { compact, exclusiveScan, inclusiveScan, sort } from "./algorithms.js";
export { KilnError } from "./errors.js";
export { Field, Layout } from "./field.js";
export { Graph } from "./graph.js";
export { Kernel, Module } from "./module.js";
export { createRuntime, Recording, Runtime } from "./runtime.js";
export { Tensor } from "./tensor.js";
export { DataType, Device, Scalar, scalar } from "./types.js";
export { handOver, Opaque } from "./values.js";

/** @typedef {import("./errors.js").ErrorCode} ErrorCode */
/** @typedef {import("./runtime.js").Logger} Logger */
/** @typedef {import("./runtime.js").RuntimeOptions} RuntimeOptions */
/** @typedef {import("./server.js").ServerOptions} ServerOptions */
/** @typedef {import("./values.js").Input} Input */
/** @typedef {import("./values.js").Output} Output */
/** @typedef {import("./values.js").PackedFunction} PackedFunction */
