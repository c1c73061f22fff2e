// Bytes from wherever a caller names them.
import { KilnError, messageOf } from "./errors.js";
import { bytesOf } from "./scope.js";

/** @typedef {ArrayBuffer | ArrayBufferView | URL | string} Source Bytes, a URL, or a path in Node. */

export const IS_NODE = Boolean(Reflect.get(globalThis, "process")?.versions?.node);

/**
 * One of Node's modules, by a name that bundlers leave alone.
 * @param {string} name
 */
export const importFromNode = (name) =>
  import(/* webpackIgnore: true */ /* @vite-ignore */ `node:${name}`);

/** @param {URL | string} place */
async function readPlace(place) {
  const isUrl = /^([a-z][a-z\d+.-]+:\/\/|data:|blob:)/i.test(String(place));
  if (IS_NODE && (!isUrl || String(place).startsWith("file:"))) {
    return (await importFromNode("fs/promises")).readFile(isUrl ? new URL(place) : place);
  }
  const response = await fetch(place);
  if (response.ok) return response.arrayBuffer();
  throw Object.assign(new Error(`the server answered ${response.status}`), {
    code: response.status,
  });
}

/** @param {Source} source */
export async function readSource(source) {
  if (typeof source !== "string" && !(source instanceof URL)) {
    return { name: "the given bytes", bytes: bytesOf(source) };
  }
  const name = String(source).startsWith("data:") ? "a data URL" : String(source);
  try {
    return { name, bytes: bytesOf(await readPlace(source)) };
  } catch (cause) {
    const isMissing = ["ENOENT", 404].includes(Object(cause).code);
    const message = `cannot read '${name}': ${messageOf(cause)}`;
    throw new KilnError(isMissing ? "not_found" : "io", message, { cause });
  }
}
