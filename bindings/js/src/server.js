// Carries the RPC protocol over WebSockets to a proxy. native/connection.cpp speaks it.
import { KilnError, messageOf, refuse } from "./errors.js";
import { bytesOf } from "./scope.js";
import { importFromNode, IS_NODE } from "./sources.js";
import { callHelper } from "./values.js";

/** @import { Core } from "./core.js" */
/** @import { Module } from "./module.js" */

/**
 * @typedef {object} ServerOptions
 * @property {string | URL} url The proxy's, such as "ws://127.0.0.1:8888/ws".
 * @property {string} key The name that clients ask the proxy for. It is no secret.
 * @property {number} [connections] How many to serve: by default 1, and it can be Infinity.
 * @property {number} [timeLimit] Seconds for each session. It cannot stop a running call.
 * @property {boolean} [trustedNetwork] Needed for a proxy that is not on loopback.
 * @property {AbortSignal} [signal] Ends all connections, after which the call resolves.
 * @property {(event: "waiting" | "paired" | "closed") => void} [onEvent] Of each connection.
 * @property {new (url: string) => any} [WebSocket] By default the global one, or that of `ws`.
 */

// TVM's proxy drops a connection for a message of over 10 MiB.
const PIECE_BYTES = 256 << 10;
const MOST_BUFFERED_BYTES = 16 * PIECE_BYTES;
const LONGEST_TIMER = 2 ** 31 - 1;
const OPEN = 1;
// How long a peer has to take a session's last words, and the pause after a wait in vain.
const GRACE_MILLISECONDS = 1000;
const REDIAL_MILLISECONDS = 50;

/** Sends bytes in pieces, as fast as the socket takes them. */
class Outbox {
  #socket;
  /** @type {Uint8Array[]} */
  #queue = [];
  #closes = false;

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket;
  }

  /** @param {Uint8Array[]} parts */
  send(...parts) {
    const isIdle = this.#queue.length === 0;
    this.#queue.push(...parts.filter((part) => part.length > 0));
    if (isIdle) this.#pump();
  }

  /** After what is queued. */
  close() {
    this.#closes = true;
    this.send();
  }

  #pump() {
    const socket = this.#socket;
    while (this.#queue.length > 0 && socket.readyState === OPEN) {
      if (socket.bufferedAmount > MOST_BUFFERED_BYTES) {
        setTimeout(() => this.#pump(), 1);
        return;
      }
      const [bytes] = this.#queue;
      socket.send(bytes.subarray(0, PIECE_BYTES));
      this.#queue[0] = bytes.subarray(PIECE_BYTES);
      if (bytes.length <= PIECE_BYTES) this.#queue.shift();
    }
    if (this.#closes) socket.close();
  }
}

/**
 * One connection, from the dial to its close. It fails only if the proxy or the runtime does.
 * @param {Core} core
 * @param {WebSocket} socket
 * @param {ServerOptions} options
 * @param {Set<() => void>} enders While it lasts, it keeps a function here that ends it.
 * @param {() => void} onPaired
 * @returns {Promise<void>}
 */
function converse(core, socket, { url, key, timeLimit, onEvent }, enders, onPaired) {
  const outbox = new Outbox(socket);
  /** @type {Module | undefined} */
  let connection;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  let isPaired = false;
  let hasEnded = false;
  /** @type {unknown} */
  let failure;
  /** @type {(value?: unknown) => void} */
  let closed;

  const end = () => {
    hasEnded = true;
    outbox.close();
  };
  /** Also if the peer has stopped reading. */
  const abandon = () => {
    end();
    clearTimeout(timer);
    timer = setTimeout(() => {
      (Reflect.get(socket, "terminate") ?? socket.close).call(socket);
      closed();
    }, GRACE_MILLISECONDS);
  };
  /** @param {() => void} step */
  const attempt = (step) => {
    try {
      if (!hasEnded) step();
    } catch (error) {
      failure ??= error;
      abandon();
    }
  };
  /** @type {(name: string, argument: Uint8Array | number) => unknown} */
  const tell = (name, argument) => {
    const packed = /** @type {Module} */ (connection).function(name);
    try {
      return packed(argument);
    } finally {
      packed.release();
    }
  };
  /** @param {number} asked */
  const paired = (asked) => {
    isPaired = true;
    const seconds = Math.min(asked || Infinity, timeLimit ?? Infinity);
    const expire = () => {
      attempt(() => tell("expire", seconds));
      abandon();
    };
    if (seconds * 1000 <= LONGEST_TIMER) timer = setTimeout(expire, seconds * 1000);
    onPaired();
    onEvent?.("paired");
  };

  let trouble = "it closed the connection";
  enders.add(abandon);
  socket.binaryType = "arraybuffer";
  socket.onerror = (event) => (trouble = Reflect.get(event, "message") || "the socket failed");
  socket.onopen = () =>
    attempt(() => {
      const send = outbox.send.bind(outbox);
      connection = /** @type {Module} */ (callHelper(core, "connect", key, send, paired));
      onEvent?.("waiting");
    });
  socket.onmessage = ({ data }) => attempt(() => tell("receive", bytesOf(data)) || end());
  return new Promise((resolve) => (socket.onclose = closed = resolve)).then(() => {
    clearTimeout(timer);
    enders.delete(abandon);
    connection?.release();
    if (isPaired) onEvent?.("closed");
    if (failure === undefined && (isPaired || hasEnded)) return;
    if (failure !== undefined && !(failure instanceof KilnError)) throw failure;
    const message = `cannot serve at ${url}: ${messageOf(failure ?? trouble)}`;
    throw new KilnError(failure?.code ?? "device_unavailable", message, { cause: failure });
  });
}

/** @param {string | URL} url */
function hostOf(url) {
  try {
    return /^wss?:\/\/./.test(String(url)) ? new URL(url).hostname : undefined;
  } catch {
    return undefined;
  }
}

/** @param {ServerOptions} options */
function check({ url, key, connections = 1, timeLimit, trustedNetwork, WebSocket }) {
  const host = hostOf(url) ?? refuse("a proxy's ws:// or wss:// URL", url);
  if (WebSocket !== undefined && typeof WebSocket !== "function") refuse("a class", WebSocket);
  if (typeof key !== "string" || !/^[!-~]{1,200}$/.test(key)) {
    refuse("a key of 1 to 200 printable ASCII characters, with no blank", key);
  }
  if (connections !== Infinity && !(Number.isInteger(connections) && connections >= 0)) {
    refuse("a number of connections", connections);
  }
  if (timeLimit !== undefined && !(timeLimit > 0)) refuse("a time limit above 0", timeLimit);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);
  if (!isLoopback && trustedNetwork !== true) {
    throw new KilnError(
      "invalid_argument",
      "at a proxy a key is only a name, so anyone who reaches it can run code in this runtime; " +
        "off loopback, that needs trustedNetwork",
    );
  }
}

async function defaultSocket() {
  if (globalThis.WebSocket || !IS_NODE) return globalThis.WebSocket;
  try {
    // Unlike import, this also finds a copy that the system installed.
    return (await importFromNode("module")).createRequire(import.meta.url)("ws");
  } catch (cause) {
    throw new KilnError("unsupported", "this Node has no WebSocket: install 'ws'", { cause });
  }
}

/**
 * One connection at a time waits at the proxy, and the next dials as soon as it is paired.
 * @param {Core} core
 * @param {ServerOptions} options
 * @returns {Promise<void>}
 */
export async function serve(core, options) {
  check(options ?? refuse("a server's options", options));
  const Socket = options.WebSocket ?? (await defaultSocket());
  /** @type {Set<() => void>} */
  const enders = new Set();
  let isStopped = false;
  const abort = () => {
    isStopped = true;
    enders.forEach((end) => end());
  };
  const signals = [core.ending.signal, ...(options.signal ? [options.signal] : [])];
  for (const signal of signals) signal.addEventListener("abort", abort);
  if (signals.some((signal) => signal.aborted)) abort();
  /** @type {Set<Promise<unknown>>} */
  const open = new Set();
  /** @type {unknown[]} */
  const failures = [];
  let left = options.connections ?? 1;
  while (left > 0 && failures.length === 0 && !isStopped) {
    let isPaired = false;
    await new Promise((next) => {
      const onPaired = () => {
        isPaired = true;
        next(--left);
      };
      const socket = new Socket(String(options.url));
      const ended = converse(core, socket, options, enders, onPaired)
        .catch((error) => {
          failures.push(error);
          // Sessions outlive a proxy's refusal, but not a failure of the runtime.
          if (isPaired) abort();
        })
        .finally(() => next(open.delete(ended)));
      open.add(ended);
    });
    if (!isPaired) await new Promise((resume) => setTimeout(resume, REDIAL_MILLISECONDS));
  }
  await Promise.all(open);
  for (const signal of signals) signal.removeEventListener("abort", abort);
  if (failures.length > 0) throw failures[0];
  const { reason } = core.ending.signal;
  if (reason?.code === "device_lost") throw reason;
}
