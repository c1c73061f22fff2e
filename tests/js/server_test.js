// The server against a scripted proxy, which can cut and refuse as TVM's cannot be made to.
import { equal, rejects, test } from "./check.js";

const MAGIC = 0xff271;
const URL = "ws://127.0.0.1:1/ws";

const i32 = (value) => new Uint8Array(Int32Array.of(value).buffer);
const u64 = (value) => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
const text = (value) => new TextEncoder().encode(value);
function join(...parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}
const sized = (bytes) => join(u64(bytes.length), bytes);
const frame = (opcode, ...parts) => sized(join(i32(opcode), ...parts));
const greeting = (words) => join(i32(MAGIC), i32(words.length), text(words));

const BEGIN = frame(2, sized(text("0.8.0")), i32(0));
const callOf = (name) =>
  join(frame(9, i32(1), i32(8), sized(text(name))), frame(3, u64(256), i32(0)));
const SHUTDOWN = frame(1);

/** A WebSocket class whose sockets each play the next script, in messages of `cut` bytes. */
function proxyOf(scripts, cut = Infinity) {
  const sockets = [];
  class Socket {
    readyState = 1;
    bufferedAmount = 0;
    sent = [];
    constructor() {
      const script = scripts[sockets.push(this) - 1];
      setTimeout(() => {
        this.onopen();
        for (let at = 0; at < script.length; at += cut) {
          this.onmessage({ data: script.slice(at, at + cut).buffer });
        }
      });
    }
    send(bytes) {
      this.sent.push(bytes);
      this.mostBuffered = Math.max(this.mostBuffered ?? 0, (this.bufferedAmount += bytes.length));
      setTimeout(() => (this.bufferedAmount -= bytes.length));
    }
    close() {
      this.readyState = 3;
      setTimeout(this.onclose);
    }
  }
  return { sockets, options: { url: URL, key: "k", WebSocket: Socket } };
}

const replyOf = (socket) => new TextDecoder().decode(join(...socket.sent));

test("message boundaries mean nothing", async (runtime) => {
  runtime.registerFunction("answer", () => "forty-two");
  const script = join(greeting("client:k"), BEGIN, callOf("answer"), SHUTDOWN);
  const replies = [];
  for (const cut of [1, 7, Infinity]) {
    const { sockets, options } = proxyOf([script], cut);
    await runtime.serve(options);
    replies.push(replyOf(sockets[0]));
  }
  equal([/server:k.*forty-two/s.test(replies[0]), new Set(replies).size], [true, 1]);
});

test("a large reply goes in pieces, as fast as they are taken", async (runtime) => {
  runtime.registerFunction("large", () => new Uint8Array(2 ** 24).fill(7));
  const { sockets, options } = proxyOf([join(greeting("client:k"), BEGIN, callOf("large"), SHUTDOWN)]);
  await runtime.serve(options);
  const [{ sent, mostBuffered }] = sockets;
  equal(join(...sent).slice(-(2 ** 24)).every((byte) => byte === 7), true);
  equal([sent.every((piece) => piece.length <= 2 ** 20), mostBuffered < 2 ** 23], [true, true]);
});

test("it serves exactly so many connections, and a wait in vain is none", async (runtime) => {
  const visit = join(greeting("client:k"), BEGIN, SHUTDOWN);
  const { sockets, options } = proxyOf([visit, i32(MAGIC + 2), visit, visit]);
  const events = [];
  await runtime.serve({ ...options, connections: 3, onEvent: (event) => events.push(event) });
  equal([sockets.length, events.filter((event) => event === "closed").length], [4, 3]);
});

test("sessions leave the heap flat, however they end", async (runtime) => {
  const warnings = [];
  runtime.setLogger((_, message) => warnings.push(message));
  const upload = join(
    frame(9, i32(1), i32(8), sized(text("tvm.rpc.server.upload"))),
    frame(3, u64(256), i32(2), i32(8), sized(text("file")), i32(9), sized(new Uint8Array(5000))),
  );
  const usedAfter = async (connections) => {
    const ending = (i) => (i % 2 === 0 ? SHUTDOWN : frame(99));
    const scripts = Array.from({ length: connections }, (_, i) => join(greeting("client:k"), BEGIN, upload, ending(i)));
    await runtime.serve({ ...proxyOf(scripts).options, connections });
    return runtime.memoryUsage().usedBytes;
  };
  const first = await usedAfter(2);
  equal(Math.abs((await usedAfter(100)) - first) < 1000, true);
  equal([warnings.length, /malformed/.test(warnings[0])], [51, true]);
});

test("a session ends at its time limit, and the server at a signal", async (runtime) => {
  const late = proxyOf([join(greeting("client:k -timeout=0.01"), BEGIN)]);
  await runtime.serve(late.options);
  equal(/RPCSessionTimeoutError.*0\.01 s/.test(replyOf(late.sockets[0])), true);

  const idle = proxyOf([greeting("client:k"), new Uint8Array()]);
  const stop = new AbortController();
  const onEvent = () => idle.sockets.length === 2 && stop.abort();
  await runtime.serve({ ...idle.options, connections: Infinity, signal: stop.signal, onEvent });
  equal(idle.sockets.map((socket) => socket.readyState), [3, 3]);
});

test("a callback's exception reaches the client, whose session goes on", async (runtime) => {
  runtime.registerFunction("fails", () => {
    throw new RangeError("büst");
  });
  const { sockets, options } = proxyOf([join(greeting("client:k"), BEGIN, callOf("fails"), frame(3, u64(256), i32(0)), SHUTDOWN)]);
  await runtime.serve(options);
  equal(replyOf(sockets[0]).match(/büst/g).length, 2);
});

test("a peer that stops reading cannot outlast the time limit", async (runtime) => {
  runtime.registerFunction("large", () => new Uint8Array(2 ** 24));
  const { sockets, options } = proxyOf([join(greeting("client:k"), BEGIN, callOf("large"), SHUTDOWN)]);
  options.WebSocket.prototype.send = function (bytes) {
    this.bufferedAmount += bytes.length;
  };
  await runtime.serve({ ...options, timeLimit: 0.01 });
  equal(sockets[0].readyState, 3);
});

test("releasing the runtime ends its server", async (runtime) => {
  const { sockets, options } = proxyOf([new Uint8Array()]);
  await runtime.serve({ ...options, onEvent: () => setTimeout(() => runtime.release()) });
  equal(sockets.map((socket) => socket.readyState), [3]);
});

test("refusals and bad options name their cause", async (runtime) => {
  await rejects(runtime.serve(proxyOf([i32(MAGIC + 1)]).options), "invalid_state", /already waiting/);
  await rejects(runtime.serve(proxyOf([text("HTTP")]).options), "device_lost", /no RPC server or proxy/);
  const { sockets, options } = proxyOf([]);
  for (const [change, reason] of [
    [{ url: "ws://example.invalid/ws" }, /trustedNetwork/],
    [{ url: "127.0.0.1:9090" }, /ws:\/\//],
    [{ url: "ws://[bad" }, /ws:\/\//],
    [{ WebSocket: 3 }, /a class/],
    [{ key: "two words" }, /no blank/],
    [{ connections: 1.5 }, /connections/],
  ]) {
    await rejects(runtime.serve({ ...options, ...change }), "invalid_argument", reason);
  }
  equal(sockets.length, 0);
});
