import { Worker, parentPort, workerData } from "node:worker_threads";

const { task, cells } = workerData;
if (task === "nested") new Worker(new URL("./worker.ts", import.meta.url), { workerData: { task: "counting", cells } }).on("message", () => parentPort.postMessage("busy"));
else parentPort.postMessage("busy");

if (task === "empty") for (;;);
if (task === "arithmetic") for (let value = 1; value !== 0; ) value = Math.imul(value, 3);
if (task === "guarded") {
  try {
    for (;;);
  } finally {
    console.log("never");
  }
}
if (task === "library") for (const text = "x".repeat(1e7); text.lastIndexOf("y") < 0; );
if (task === "microtasks") for (;;) await 0;
if (task === "waiting") Atomics.wait(cells, 0, 0);
if (task === "counting") for (;;) Atomics.add(cells, 1, 1);
