// Terminates workers while other threads call them back. Its argument is how many.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";
import { createCallback } from "perry:native";
import { Thing, callElsewhere, callbacksOwned, collect, library, thingsAlive, unary, until } from "./library.ts";

async function race(round: number) {
  const worker = new Worker(new URL("./race.ts", import.meta.url), { workerData: round });
  await once(worker, "message");
  for (const end = performance.now() + (round % 10) / 20; performance.now() < end; );
  assert.equal(await worker.terminate(), 1);
}

if (isMainThread) {
  const allocated = library.function("bytes_allocated", { return: "int32" });
  async function measure(first: number, end: number) {
    for (let round = first; round < end; round += 4) await Promise.all([0, 1, 2, 3].map((offset) => race(round + offset)));
    await until(() => callbacksOwned() === 0);
    await collect();
    return { descriptors: readdirSync("/proc/self/fd").length, bytes: allocated() };
  }
  const [count, figures] = [Number(process.argv[2]), []];
  for (let fifth = 0; fifth < 5; fifth++) figures.push(await measure((count / 5) * fifth, (count / 5) * (fifth + 1)));
  assert.deepEqual([figures[4].descriptors, thingsAlive()], [figures[0].descriptors, 0]);
  // A leak shows in every stretch, and a table that grows in only some.
  const growth = figures.slice(1).map(({ bytes }, index) => bytes - figures[index].bytes);
  assert(Math.min(...growth) < 512, `bytes leaked: ${growth}`);
  console.log(`${count} terminations`);
} else {
  // Some workers are idle when they are ended, some busy, and some inside a callback.
  const listener = (turn: number) => {
    while (workerData % 3 === 0 && turn === 3);
    return Array.from({ length: 20 }, () => ({ turn })).length;
  };
  const [joined, detached] = [createCallback(unary, listener, { keepAlive: true }), createCallback(unary, listener)];
  // Its release joins a thread that may be waiting in the callback.
  const thing = (globalThis.thing = new Thing(1));
  thing.own(joined.pointer, joined.destroy);
  thing.pump();
  callElsewhere(detached.pointer, detached.destroy);
  parentPort.postMessage("ready");
  while (workerData % 7 === 0);
}
