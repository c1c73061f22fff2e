// A test runner for both Node and the browser.
import { createRuntime } from "kiln";

const tests = [];

/** `body` gets a runtime of its own, and the module of kernels.cpp. */
export const test = (name, body) => tests.push({ name, body });

export const file = (name) => new URL(name, import.meta.url);
export const IS_NODE = typeof document === "undefined";

export async function bytesOf(name) {
  if (IS_NODE) return (await import("node:fs/promises")).readFile(file(name));
  return new Uint8Array(await (await fetch(file(name))).arrayBuffer());
}

function show(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : `${value}`;
  const parts = Object.entries(value).map(([key, part]) => `${key}: ${show(part)}`);
  return `${value.constructor.name} {${parts.join(", ")}}`;
}

export function equal(actual, expected) {
  if (show(actual) !== show(expected)) throw new Error(`${show(actual)} is not ${show(expected)}`);
}

function match(error, code, pattern) {
  if (error.code !== code || !pattern.test(error.message)) {
    throw new Error(`expected ${code} and ${pattern}, not ${error.code}: ${error.stack}`);
  }
}

export function thrownBy(body) {
  try {
    body();
  } catch (error) {
    return error;
  }
  throw new Error(`nothing was thrown by ${body}`);
}

export const throws = (body, code, pattern) => match(thrownBy(body), code, pattern);

export async function rejects(promise, code, pattern) {
  match(await promise.then(() => new Error("it was not rejected"), Object), code, pattern);
}

export async function runAll() {
  const lines = [];
  for (const { name, body } of tests) {
    try {
      const runtime = await createRuntime();
      const kernels = await runtime.load(file("kernels.kiln"));
      await body(runtime, kernels);
      kernels.release(); // Until here no finalizer may take it, and so change what a test measures.
      runtime.release();
      lines.push(`passed: ${name}`);
    } catch (error) {
      lines.push(`FAILED: ${name}\n${error.stack}`);
    }
  }
  return lines.join("\n");
}
