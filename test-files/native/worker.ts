import { DynamicLibrary } from "node:ffi";
import { parentPort, workerData } from "node:worker_threads";
import { createCallback, getWrapperLifetimeStats } from "perry:native";
import { Thing, callLocked, collect, shelved, unary } from "./library.ts";

const ready = () => parentPort.postMessage("ready");
const spin = () => {
  for (;;);
};
const kept = [];

const tasks = {
  // The thing is the callback's only owner, and other things know the function too.
  owner() {
    const listener = () => 5;
    const { pointer, destroy } = createCallback(unary, listener);
    kept.push(new Thing(1), new FinalizationRegistry(() => {}));
    kept[0].own(pointer, destroy);
    kept[1].register(listener, kept[0]);
    new DynamicLibrary(null).registerCallback(unary, listener);
    ready();
    spin();
  },
  spinInCallback: () => callLocked(createCallback(unary, () => (ready(), spin())).pointer, 1),
  exitInCallback: () => callLocked(createCallback(unary, () => (ready(), process.exit(7))).pointer, 1),
  async share() {
    (() => (shelved().note = "worker's"))();
    await collect();
    parentPort.on("message", async () => {
      await collect();
      const { canaryStates, canaryNativeDeaths } = getWrapperLifetimeStats();
      parentPort.postMessage({ canaryStates, canaryNativeDeaths });
    });
    ready();
  },
};

tasks[workerData]();
