// What `perry:native` promises, in whichever configuration its arguments name.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { addressOf, createCallback, getWrapperLifetimeStats as stats, owned, wrap } from "perry:native";
import * as fixture from "./library.ts";

const { GObject, Thing, callLocked, callbacksOwned, collect, create, key, library, references, shelve, shelved, signals, thingsAlive, unary, unshelve, until } = fixture;
const { mode, scope, deathSignal } = stats();
assert.deepEqual([mode, scope, deathSignal], process.argv.slice(2));
const isCanary = mode === "canary";

class Widget extends Thing {
  #secret: unknown;

  constructor(value: number, secret?: unknown) {
    super(value);
    this.#secret = secret;
  }

  get secret() {
    return this.#secret;
  }
}

/** Each test must leave nothing behind. What it does in a plain function leaves no reference in its own frame. */
async function test(name: string, body: () => unknown, applies = true) {
  if (!applies) return;
  await body();
  unshelve();
  await collect();
  const { liveWrappers, canaryStates } = stats();
  assert.deepEqual({ name, things: thingsAlive(), callbacks: callbacksOwned(), liveWrappers, canaryStates }, { name, things: 0, callbacks: 0, liveWrappers: 0, canaryStates: 0 });
  console.log(name);
}

const apart = <Result>(action: () => Result): Result => Reflect.apply(action, undefined, []);
const start = (task: string) => new Worker(new URL("./worker.ts", import.meta.url), { workerData: task });

await test("one wrapper owns one reference", () => {
  const thing = new Thing(3);
  assert(thing instanceof GObject && thing.again() === thing && wrap(Thing, addressOf(thing)) === thing);
  assert.deepEqual([thing.value(), thing.count(), stats().liveWrappers, shelved()], [3, 1, 1, null]);
  library.function("shelve_owned", { arguments: [owned(Thing)] })(thing);
  assert.equal(thing.count(), 2);
});

await test("a wrapper becomes the most derived type that it is met as", () => {
  const object = library.function("thing_new", { arguments: ["int32"], return: owned(GObject) })(4);
  assert.throws(() => Thing.prototype.value.call(object), /The receiver must be a Thing/);
  shelve(object);
  assert(shelved() === object && shelved().value() === 4 && wrap(GObject, addressOf(object)) instanceof Thing);
});

await test("misuse is refused", () => {
  assert.throws(() => shelve({}), /Argument 0 must be a GObject/);
  assert.throws(() => Thing.prototype.value.call(null), /The receiver must be a Thing/);
  assert.throws(() => new Thing("1"), /Argument 0 must be an int32/);
  assert.throws(() => new GObject(), /GObject cannot be constructed/);
  assert.throws(() => library.defineType({ name: "T", ...references, cuont: 1 }), /unknown key "cuont"/);
  assert.throws(() => library.defineType({ name: "T", retain: "g_object_ref" }), /T.release/);
  assert.throws(() => library.function("absent"), /undefined symbol: absent/);
  const lacking = isCanary ? { count: "thing_count" } : signals;
  assert.throws(() => library.defineType({ name: "T", ...references, ...lacking }), isCanary ? /T needs a death signal/ : /T needs a count/);
  const Other = library.defineType({ name: "Other", ...references, ...signals, count: "thing_count" });
  const thing = new Thing(1);
  assert.throws(() => wrap(Other, addressOf(thing)), /cannot be both a Thing and a Other/);
});

await test("disposing releases at once", () => {
  const thing = new Widget(1);
  thing[Symbol.dispose]();
  thing[Symbol.dispose]();
  assert.equal(thingsAlive(), 0);
  assert.throws(() => thing.value(), /has not been released/);
});

await test("no release runs inside a collection", async () => {
  apart(() => void new Thing(1));
  gc();
  assert.equal(thingsAlive(), 1);
  await new Promise((resolve) => setImmediate(resolve));
  assert.equal(thingsAlive(), 0);
});

await test("a long loop releases as it goes", () => {
  const Heavy = library.defineType({ name: "Heavy", extends: Thing, create, size: 1 << 20 });
  for (let index = 0; index < 500; index++) new Heavy(index);
  assert(thingsAlive() < 250);
});

await test("every kind of state survives while native code owns the object", async () => {
  const [symbol, weakMap] = [Symbol("key"), new WeakMap()];
  const reference = apart(() => {
    const widget = Object.assign(new Widget(5, ["secret"]), { gone: 1, name: "a", 0: "first", [symbol]: 2 });
    Object.defineProperty(widget, "twice", { get() { return this.value() * 2; }, configurable: true });
    delete widget.gone;
    weakMap.set(widget, { other: new Thing(6) });
    shelve(Object.freeze(widget));
    return new WeakRef(widget);
  });
  await collect();
  assert.deepEqual([reference.deref() === undefined, stats().liveWrappers, stats().canaryStates], isCanary ? [true, 1, 1] : [false, 2, 0]);
  const widget = shelved();
  assert(widget instanceof Widget && Object.isFrozen(widget) && "name" in widget && !("gone" in widget));
  assert.deepEqual(Reflect.ownKeys(widget), ["0", "name", "twice", symbol]);
  assert.deepEqual(Object.getOwnPropertyDescriptor(widget, "name"), { value: "a", writable: false, enumerable: true, configurable: false });
  assert.deepEqual([widget.secret, widget[0], widget.twice, weakMap.get(widget).other.value(), widget.count()], [["secret"], "first", 10, 6, 2]);
});

await test("state survives collections of every kind, while objects come and go", () => {
  const queue = library.function("g_queue_new", { return: "pointer" })();
  const push = library.function("g_queue_push_tail", { arguments: ["pointer", owned(Thing)] });
  const pop = library.function("g_queue_pop_head", { arguments: ["pointer"], return: owned(Thing) });
  const [count, notes] = [200, new WeakMap()];
  for (let index = 0; index < count; index++) push(queue, new Widget(index, []));
  for (let turn = 0; turn < 4 * count; turn++) {
    const [widget, round] = [pop(queue), Math.floor(turn / count)];
    assert(widget.value() === turn % count && widget.secret.length === round && (round === 0 || notes.get(widget).value() === turn - count));
    widget.secret.push({ turn });
    notes.set(widget, new Thing(turn));
    if (round < 3) push(queue, widget);
  }
  library.function("g_queue_free", { arguments: ["pointer"] })(queue);
});

await test("the scope decides for a plain wrapper", async () => {
  const isCovered = !isCanary || scope === "all";
  apart(() => shelve(new Thing(1)));
  await collect();
  assert.equal(stats().canaryStates, 0);
  apart(() => void (shelved().note = "kept"));
  assert.equal(stats().canaryStates, Number(isCanary && isCovered));
  await collect();
  assert.equal(shelved().note, isCovered ? "kept" : undefined);
});

await test("state that refers to its own wrapper is collected", async () => {
  apart(() => {
    const widget = new Widget(1);
    shelve(Object.assign(widget, { self: widget }));
  });
  await collect();
  assert(apart(() => shelved().self === shelved() && shelved().self.value() === 1));
});

await test("a recycled address inherits nothing", async () => {
  const Phoenix = library.defineType({
    name: "Phoenix",
    retain: "phoenix_retain",
    release: "phoenix_release",
    count: { offset: 0, size: 8 },
    token: { set: "phoenix_set", get: "phoenix_get", key },
    weak: { size: 8, init: "phoenix_watch", get: "phoenix_upgrade", clear: "refuse" },
    create: { symbol: "phoenix_new" },
  });
  const address = apart(() => addressOf(new (class extends Phoenix { note = "old"; })()));
  library.function("phoenix_retain")();
  await collect();
  assert.equal(apart(() => wrap(Phoenix, address).note), "old");
  await collect();
  library.function("phoenix_release")();
  // Only in canary mode was that the last reference. There the state is not yet swept if the signal is weak.
  if (!isCanary) await collect();
  const next = new Phoenix();
  assert.deepEqual([addressOf(next), Object.getPrototypeOf(next), Object.keys(next)], [address, Phoenix.prototype, []]);
});

await test("a death is reported by the chosen signal, from any thread", async () => {
  const Uncounted = library.defineType({ name: "Uncounted", ...references, ...signals, create });
  const hasToken = apart(() => {
    const made = new (class extends Uncounted {})(1);
    library.function("shelve", { arguments: [Uncounted] })(made);
    stats();
    return library.function("g_object_get_qdata", { arguments: [Uncounted, "uint32"], return: "pointer" })(made, key) !== 0n;
  });
  await collect();
  const before = stats();
  fixture.unshelveElsewhere();
  assert.deepEqual([hasToken, before.canaryStates, thingsAlive(), stats().canaryStates], deathSignal === "token" ? [true, 1, 0, 0] : [false, 1, 0, 1]);
  await collect();
  assert.equal(stats().canaryNativeDeaths, before.canaryNativeDeaths + 1);
}, isCanary);

await test("a subclass reports its own death where the type allows", async () => {
  const Reporting = library.defineType({ name: "Reporting", extends: Thing, createExtended: { symbol: "thing_new_reporting", arguments: ["int32"] } });
  apart(() => shelve(new (class extends Reporting { note = "kept"; })(8)));
  await collect();
  assert.deepEqual(apart(() => [shelved().note, shelved().value(), shelved().getData(key)]), ["kept", 8, 0n]);
  await collect();
  unshelve();
  assert.equal(stats().canaryStates, 0);
});

await test("an object that refuses one signal gets the other, and else keeps its properties on the wrapper", async () => {
  const [token, weak] = [{ set: "refuse", get: "refuse", key }, { size: 8, init: "refuse", get: "refuse", clear: "refuse" }];
  for (const [refusal, expected] of [[{ token }, "kept"], [{ weak }, "kept"], [{ token, weak }, undefined]]) {
    const Refusing = library.defineType({ name: "Refusing", extends: Thing, create, ...refusal });
    apart(() => shelve(new (class extends Refusing { note = "kept"; })(1)));
    await collect();
    assert.equal(apart(() => shelved().note), expected);
    unshelve();
  }
}, isCanary);

await test("a token that is removed leaves no state", async () => {
  for (const [symbol, isHeld] of [["g_object_set_qdata", false], ["g_object_set_qdata", true], ["g_object_steal_qdata", false]]) {
    const address = apart(() => (shelve(new Widget(1)), addressOf(shelved())));
    assert.equal(stats().canaryStates, 1);
    if (!isHeld) await collect();
    library.function(symbol, { arguments: ["pointer", "uint32", "pointer"] })(address, key, null);
    await collect();
    assert.deepEqual([apart(() => shelved() instanceof Widget), stats().canaryStates], [false, 0]);
    unshelve();
  }
}, isCanary && deathSignal === "token");

await test("a death reaches each isolate, and one that has gone is not harmed", async () => {
  apart(() => shelve(Object.assign(new Thing(1), { note: "main's" })));
  const [staying, leaving] = [start("share"), start("share")];
  await Promise.all([once(staying, "message"), once(leaving, "message")]);
  await leaving.terminate();
  const ask = async () => (staying.postMessage("ask"), (await once(staying, "message"))[0]);
  assert.deepEqual([await ask(), apart(() => shelved().note)], [{ canaryStates: 1, canaryNativeDeaths: 0 }, "main's"]);
  await collect();
  unshelve();
  assert.deepEqual(await ask(), { canaryStates: 0, canaryNativeDeaths: 1 });
  await staying.terminate();
}, isCanary && scope === "all");

await test("a callback takes arguments of every kind", () => {
  const kinds = "i8 f64 u8 f32 i16 f64 u16 f64 i32 f64 u32 f64 i64 f64 string f64 f32 i8 f64".split(" ");
  const expected = [-1, 2.5, 255, 4.5, -5, 6.5, 65535, 8.5, -9, 10.5, 4294967295, 12.5, -13n, 14.5, "é", 16.5, 17.5, -18, 19.5];
  using callback = createCallback({ arguments: kinds, return: "f32" }, (...given) => (assert.deepEqual(given, expected), 0.25));
  assert.equal(library.function("call_many", { arguments: ["function"], return: "f32" })(callback.pointer), 0.25);
  assert.equal(library.function(callback.pointer, { arguments: kinds, return: "f32" })(...expected), 0.25);
});

await test("what a callback throws comes out of the native call", () => {
  using failing = createCallback(unary, (value) => (value === 1 ? assert.fail("thrown") : value === 2 ? "text" : value));
  assert.throws(() => callLocked(failing.pointer, 1), /thrown/);
  assert.throws(() => callLocked(failing.pointer, 2), /The result of a callback must be an int32/);
  assert.equal(callLocked(failing.pointer, 3), 3);
});

await test("a callback is freed when its native owner lets go", async () => {
  const [thing, heard] = [new Thing(1), []];
  const [handler, reference] = apart(() => {
    const listener = (sender, value) => void heard.push(sender === thing && value);
    const { pointer, destroy } = createCallback({ arguments: [Thing, "int32"] }, listener);
    return [thing.connect("poked", pointer, null, destroy, 0), new WeakRef(listener)];
  });
  await collect();
  thing.poke(9);
  thing.disconnect(handler);
  thing.poke(10);
  await collect();
  assert.deepEqual([heard, reference.deref()], [[9], undefined]);
});

await test("a callback with an owner may refer to it", async () => {
  apart(() => {
    const widget = new Widget(1, []);
    const { pointer, destroy } = createCallback({ arguments: ["pointer", "int32"] }, (_, value) => void widget.secret.push(value), { owner: widget });
    widget.connect("poked", pointer, null, destroy, 0);
    shelve(widget);
  });
  await collect();
  assert.deepEqual(apart(() => (shelved().poke(4), shelved().secret)), [4]);
});

await test("another thread's calls run on this one", async () => {
  const { pointer, destroy } = createCallback(unary, (turn) => (turn <= 100 ? turn : 0), { keepAlive: true });
  fixture.callElsewhere(pointer, destroy);
  await until(() => callbacksOwned() === 0);
  assert.equal(fixture.sumElsewhere(), 5050);
});

await test("a terminated worker releases an object that alone owns a callback", async () => {
  const worker = start("owner");
  await once(worker, "message");
  assert.deepEqual([thingsAlive(), callbacksOwned()], [1, 1]);
  await worker.terminate();
  assert.deepEqual([thingsAlive(), callbacksOwned(), fixture.lastWords()], [0, 0, 0]);
});

await test("a worker that ends in a callback lets the native frames finish", async () => {
  const spinning = start("spinInCallback");
  await once(spinning, "message");
  assert.equal(await spinning.terminate(), 1);
  assert.deepEqual(await once(start("exitInCallback"), "exit"), [7]);
  using callback = createCallback(unary, (value) => value);
  assert.equal(callLocked(callback.pointer, 2), 2);
});

// The process must end, though a thread is waiting in a callback.
const { pointer, destroy } = createCallback(unary, () => 1);
fixture.callElsewhere(pointer, destroy);
console.log(`passed as ${mode} ${scope} ${deathSignal}`);
