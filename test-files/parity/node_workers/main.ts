// Message channels, workers, and a child that is forked from another module.
import { fork } from "node:child_process";
import { once } from "node:events";
import { Worker, isMainThread, receiveMessageOnPort } from "node:worker_threads";

const { port1, port2 } = new MessageChannel();
const bytes = new Uint8Array([1, 2]);
const value: any = { map: new Map([[1n, new Set(["é😀"])]]), when: new Date(0), pattern: /a/g, bytes, holes: [1, , 3] };
value.self = value;
port1.postMessage(value, [bytes.buffer]);
console.log(receiveMessageOnPort(port2), bytes.length, isMainThread);
try { port1.postMessage(Symbol("no")); } catch (error) { console.log(error.name, error.message); }
port1.postMessage("last");
port1.close();
port2.onmessage = (event) => console.log(event.data);
await once(port2, "close");

const start = (workerData, transferList = []) => new Worker(new URL("./worker.ts", import.meta.url), { workerData, transferList, env: { MARK: "set" } });
const fate = (worker) => new Promise((resolve) => {
  const log = [];
  worker.on("online", () => log.push("online")).on("message", (it) => log.push(it)).on("error", (it) => log.push(`${it.name} ${it.message} ${it.code}`));
  worker.on("exit", (code) => resolve([...log, code]));
});
for (const task of ["describe", "throw", "exit"]) console.log(await fate(start({ task })));

const counter = new Int32Array(new SharedArrayBuffer(8));
const counting = [1, 2, 3].map(() => fate(start({ task: "count", counter })));
Atomics.store(counter, 1, 1);
Atomics.notify(counter, 1);
await Promise.all(counting);
console.log(counter[0]);

const line = new MessageChannel();
const echo = start({ task: "echo", port: line.port2 }, [line.port2]);
line.port1.postMessage(new RangeError("carried", { cause: 5 }));
const [carried] = await once(line.port1, "message");
console.log(carried instanceof RangeError, carried.message, carried.cause, await echo.terminate());

const waiter = start({ task: "wait", counter });
await once(waiter, "message");
console.log(await waiter.terminate(), waiter.threadId);

const child = fork(new URL("./child.ts", import.meta.url), ["given"]);
child.send({ n: 1 });
console.log((await once(child, "message"))[0]);
child.disconnect();
console.log(await once(child, "exit"));
