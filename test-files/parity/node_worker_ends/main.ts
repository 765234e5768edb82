// However a worker is busy, it can be ended.
import { once } from "node:events";
import { Worker } from "node:worker_threads";

const cells = new Int32Array(new SharedArrayBuffer(8));
const start = (task) => new Worker(new URL("./worker.ts", import.meta.url), { workerData: { task, cells } });

for (const task of ["empty", "arithmetic", "guarded", "library", "microtasks", "waiting", "nested"]) {
  const worker = start(task);
  await once(worker, "message");
  console.log(task, await worker.terminate());
}

// Neither the one that was waiting nor the one that another had started is still there.
const turns = Atomics.load(cells, 1);
await new Promise((resolve) => setTimeout(resolve, 20));
console.log(Atomics.notify(cells, 0), Atomics.load(cells, 1) - turns);

const source = `const { parentPort, workerData } = require("node:worker_threads");
parentPort.postMessage([workerData, __filename, process.argv[1], typeof module.exports]);
for (;;);`;
const evaluated = new Worker(source, { eval: true, workerData: 5 });
console.log(await once(evaluated, "message"), await evaluated.terminate());
console.log((await once(new Worker("throw new RangeError('failed')", { eval: true }), "error"))[0].message);
