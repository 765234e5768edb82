// Times a worker from `new Worker` to its first message. It also runs under Node.
import { once } from "node:events";
import { Worker, isMainThread, parentPort } from "node:worker_threads";

if (isMainThread) {
  const times = [];
  for (let round = 0; round < 41; round++) {
    const start = performance.now();
    const worker = new Worker(new URL("./time_workers.ts", import.meta.url));
    const exit = once(worker, "exit");
    await once(worker, "message");
    times.push(performance.now() - start);
    await exit;
  }
  console.log(`a worker's first message\t${times.sort((left, right) => left - right)[20].toFixed(2)} ms`);
} else {
  parentPort.postMessage("started");
}
