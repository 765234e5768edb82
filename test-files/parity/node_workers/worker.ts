import { isMainThread, parentPort, threadId, workerData } from "node:worker_threads";

const { task, counter, port } = workerData;
if (task === "describe") setTimeout(() => parentPort.postMessage([isMainThread, threadId > 0, process.env.MARK].join()), 1);
if (task === "throw") throw Object.assign(new TypeError("failed"), { code: "X" });
if (task === "exit") [1].forEach(() => process.exit(7));
if (task === "echo") port.on("message", (value) => port.postMessage(value));
if (task === "count") {
  Atomics.wait(counter, 1, 0);
  for (let turn = 0; turn < 20000; turn++) Atomics.add(counter, 0, 1);
}
if (task === "wait") {
  parentPort.postMessage("waiting");
  Atomics.wait(counter, 1, 1);
}
