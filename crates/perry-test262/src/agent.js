// `$262.agent`: each agent is a worker. The main agent blocks as it waits, so it polls its ports.
$262.agent = (({ MessageChannel, Worker, receiveMessageOnPort }) => {
  // How many agents have started, broadcasts have been received, and reports have been made.
  const counts = new Int32Array(new SharedArrayBuffer(12));
  const [workers, ports, reports] = [[], [], []];
  let [broadcasts, nextReport] = [0, 0];

  function common() {
    const never = new Int32Array(new SharedArrayBuffer(4));
    return { sleep: (time) => void Atomics.wait(never, 0, 0, time), monotonicNow: () => performance.now() };
  }

  function inside({ parentPort, workerData: { counts, port } }, common) {
    const count = (index) => (Atomics.add(counts, index, 1), Atomics.notify(counts, index));
    count(0);
    return {
      ...common,
      // The listener also keeps the agent alive while it waits asynchronously.
      receiveBroadcast: (callback) => void parentPort.on("message", (operands) => (count(1), callback(...operands))),
      report: (value) => port.postMessage([Atomics.add(counts, 2, 1), `${value}`]),
      leaving: () => parentPort.close(),
    };
  }

  function awaitCount(index, wanted) {
    for (let seen; (seen = Atomics.load(counts, index)) < wanted; ) Atomics.wait(counts, index, seen);
  }

  return {
    ...common(),
    start(source) {
      const { port1, port2 } = new MessageChannel();
      const host = `var $262 = { agent: (${inside})(require("node:worker_threads"), (${common})()) };`;
      const worker = new Worker(host + source, { eval: true, workerData: { counts, port: port2 }, transferList: [port2] });
      worker.unref();
      ports.push(port1);
      awaitCount(0, workers.push(worker));
    },
    broadcast(...operands) {
      for (const worker of workers) worker.postMessage(operands);
      awaitCount(1, (broadcasts += workers.length));
    },
    getReport() {
      for (const port of ports) for (let got; (got = receiveMessageOnPort(port)); ) reports[got.message[0]] = got.message[1];
      return nextReport in reports ? reports[nextReport++] : null;
    },
  };
})(process.getBuiltinModule("worker_threads"));
