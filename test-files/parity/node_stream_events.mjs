// The order of a stream's events, its failures, and the ways of joining streams.
import stream, { Readable, Writable, Duplex, Transform, PassThrough, compose, finished, addAbortSignal, duplexPair } from "node:stream";
import { pipeline, finished as whenFinished } from "node:stream/promises";
import { text, json, buffer } from "node:stream/consumers";
import EventEmitter, { on, once, getEventListeners, setMaxListeners, getMaxListeners, addAbortListener } from "node:events";
import diagnostics from "node:diagnostics_channel";
import { AsyncLocalStorage } from "node:async_hooks";
import { inherits } from "node:util";

const settle = () => new Promise((resolve) => setTimeout(resolve, 2));
const code = (error) => error?.code ?? error?.message;
async function trace(title, act) {
  const log = [];
  const watch = (it, name = "") => {
    const emit = it.emit;
    it.on("error", () => {}).emit = (event, value, ...rest) => {
      if (typeof event === "string") log.push(name + event + (event === "data" ? `:${value}` : event === "error" ? `:${code(value)}` : ""));
      return emit.call(it, event, value, ...rest);
    };
    return it;
  };
  try {
    await act(watch, (note) => log.push(`(${note})`));
  } catch (error) {
    log.push(`threw ${code(error)}`);
  }
  await settle();
  console.log(`${title}: ${log.join(" ")}`);
}
const source = (chunks, options) => new Readable({ read() { this.push(chunks.shift() ?? null); }, ...options });
const slowSink = (note, options) => new Writable({ write: (chunk, _, done) => (note(chunk), process.nextTick(done)), ...options });

await trace("flow", (watch) => watch(source(["a", "b"])).on("data", () => {}));
await trace("readable", (watch, note) => watch(source(["abc", "de"])).on("readable", function () { for (let it; (it = this.read(2)); ) note(it); }));
await trace("unshift", (watch, note) => { const it = watch(source(["abc"])); it.once("readable", () => { it.unshift(it.read().subarray(1)); note(it.read()); it.resume(); }); });
await trace("decoder", (watch) => watch(source([Buffer.from([0xe2, 0x82]), Buffer.from([0xac, 0xe2])], { encoding: "utf8" })).resume());
await trace("push after end", (watch) => { const it = watch(new Readable({ read() {} })); it.push(null); it.push("x"); });
await trace("bad chunk", (watch) => watch(new Readable({ read() {} })).push(5));
await trace("no _read", (watch) => watch(new Readable()).resume());
await trace("pipe", (watch, note) => watch(source(["a", "b", "c"]), "r.").pipe(watch(slowSink(note, { highWaterMark: 1 }), "w.")));
await trace("unpipe", (watch, note) => { const [from, to] = [watch(source(["a"]), "r."), watch(slowSink(note), "w.")]; from.pipe(to); from.unpipe(to); note(from.readableFlowing); });
await trace("cork", (watch, note) => {
  const it = watch(new Writable({ writev: (writes, done) => (note(writes.length), done()), final: (done) => (note("final"), done()) }));
  it.cork(); it.write("a", () => note(1)); it.write("b", () => note(2)); note(it.writableLength); it.end("c", () => note("ended"));
});
await trace("write after end", (watch, note) => watch(slowSink(note)).end("a").write("b", (error) => note(code(error))));
await trace("write fails", (watch, note) => { const it = watch(new Writable({ write: (_c, _e, done) => done(new Error("full")) })); for (const n of "ab") it.write(n, (error) => note(n + code(error))); it.end((error) => note(code(error))); });
await trace("write null", (watch) => watch(slowSink(() => {})).write(null));
await trace("destroy", (watch, note) => { const it = watch(slowSink(note)); it.write("a"); it.write("b", (error) => note(code(error))); it.destroy(); note([it.destroyed, it.writableAborted, it.writable]); });
await trace("construct", (watch, note) => watch(slowSink(note, { construct: (done) => (note("open"), done()), destroy: (error, done) => (note("shut"), done(error)) })).end("a"));
await trace("construct fails", (watch) => watch(source([], { construct: (done) => done(new Error("no")) })).resume());
await trace("transform", (watch) => watch(new Transform({ transform: (chunk, _, done) => done(null, `<${chunk}>`), flush: (done) => done(null, "!") })).resume().end("a"));
await trace("half open", (watch) => watch(new Duplex({ allowHalfOpen: false, read() { this.push(null); }, write() {} })).resume());
await trace("premature", (watch, note) => { const it = watch(new PassThrough()); finished(it, (error) => note(code(error))); it.destroy(); });
await trace("signal", (watch) => { const controller = new AbortController(); addAbortSignal(controller.signal, watch(new PassThrough())); controller.abort(); });
await trace("break", async (watch, note) => { for await (const chunk of watch(source(["a", "b"], { objectMode: true }))) { note(chunk); break; } });
await trace("pipeline", async (_, note) => note(await pipeline(["a", "b"], async function* (all) { for await (const it of all) yield it + it; }, new PassThrough(), text)));
await trace("pipeline fails", async (_, note) => {
  const stages = [source(["a", "b"]), new Transform({ transform: (_c, _e, done) => done(new Error("bad")) }), slowSink(note)];
  await pipeline(stages).catch((error) => note(code(error)));
  note(stages.map((stage) => stage.destroyed));
});
await trace("pipeline aborted", () => pipeline(new PassThrough(), new PassThrough(), { signal: AbortSignal.abort() }));
await trace("pipeline of one", () => pipeline(new PassThrough()));
await trace("compose", async (_, note) => {
  const shout = compose(new PassThrough(), async function* (all) { for await (const it of all) yield `${it}`.toUpperCase(); });
  note(await text(shout.end("quiet")));
  note(await source(["x"]).compose(async function* (all) { yield* all; yield "y"; }).toArray());
  await whenFinished(Duplex.from(async (all) => void note(await text(all))).end("sunk"));
});
await trace("operators", async (_, note) => {
  const numbers = () => Readable.from([1, 2, 3, 4, 5]);
  note(await numbers().map(async (n) => n * 2, { concurrency: 3 }).filter((n) => n > 2).drop(1).take(2).flatMap((n) => [n, -n]).toArray());
  note([await numbers().reduce((a, b) => a + b), await numbers().some((n) => n > 4), await numbers().every((n) => n > 4), await numbers().find((n) => n > 2)]);
  await numbers().forEach(note);
  await numbers().map(() => Promise.reject(new Error("mapped"))).toArray();
});
await trace("pair", async (_, note) => { const [one, other] = duplexPair(); one.end('{"a":1}'); note((await json(other)).a); note((await buffer(source(["ab"]))).length); });
await trace("old style", (watch, note) => {
  function Old() { stream.call(this); this.readable = true; }
  function Both() { Readable.call(this); Writable.call(this); }
  inherits(Old, stream);
  inherits(Both, Duplex);
  const old = new Old();
  old.pipe(watch(slowSink(note)));
  old.emit("data", "x");
  old.emit("end");
  note([new Both() instanceof Readable, new Duplex() instanceof Writable, Transform() instanceof stream, Object.keys(Writable.prototype).includes("write"), process.stdout instanceof Writable]);
});
await pipeline(source(["piped to stdout\n"]), process.stdout, { end: false });

const emitter = new EventEmitter({ captureRejections: true }).on("go", async () => { throw new Error("rejected"); });
emitter.emit("go");
console.log((await once(emitter, "error"))[0].message, new EventEmitter());
process.nextTick(() => ["a", "b", "stop"].forEach((name) => emitter.emit(name === "stop" ? name : "item", name)));
console.log(await Array.fromAsync(on(emitter, "item", { close: ["stop"] })), emitter.eventNames());
const controller = new AbortController();
const follower = AbortSignal.any([controller.signal]);
addAbortListener(follower, () => console.log("follower", follower.reason));
setMaxListeners(3, follower);
console.log(getEventListeners(follower, "abort").length, getMaxListeners(follower), controller);
const waiting = once(emitter, "never", { signal: controller.signal });
controller.abort("why");
await waiting.catch((error) => console.log(error.name, error.cause, emitter.listenerCount("never")));

const storage = new AsyncLocalStorage();
const tracing = diagnostics.tracingChannel("work");
tracing.subscribe(Object.fromEntries(["start", "end", "asyncStart", "asyncEnd", "error"].map((phase) => [phase, (it) => console.log(phase, it)])));
tracing.start.bindStore(storage, (it) => it.id);
await tracing.tracePromise(async () => storage.getStore(), { id: 7 });
