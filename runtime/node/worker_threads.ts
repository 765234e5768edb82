// `node:worker_threads`. In a worker, this module runs before any other.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import EventEmitter = require("node:events");
import native = require("node:native/threads");
import ports = require("node:internal/web/ports");
import validate = require("node:internal/validate");

const { BroadcastChannel, MessageChannel, MessagePort, receiveMessageOnPort, untransferable } = ports;
type MessagePort = InstanceType<typeof MessagePort>;

const SHARE_ENV = Symbol.for("nodejs.worker_threads.SHARE_ENV");
const self: Untyped = process;
/** Carries what is for this module, and not for the program: first the worker's settings, and later its fate. */
const control = native.parent === undefined ? undefined : ports.adopt(native.parent);
const settings = ((control && receiveMessageOnPort(control)?.message) ?? {}) as Settings;
const environmentData: Map<unknown, unknown> = settings.environmentData ?? new Map();

function toPath(given: Untyped): string {
  if (given?.protocol === "file:") return decodeURIComponent(given.pathname);
  if (typeof given !== "string") binding.throwWrongType("filename", "of type string or an instance of URL", given);
  if (/^\.{0,2}\//.test(given)) return given;
  throw errors.coded(new TypeError(`The worker script or module filename must be an absolute path or a relative path starting with './' or '../'. Received "${given}"`), "ERR_WORKER_PATH");
}

const sourceRunner = (): AnyFunction | undefined => require("node:internal/worker_source?eval: true,eval:true,eval:!0").run;

/** A worker that runs source starts at this module, which then sees to it. */
function entryFor(source: unknown): string {
  if (typeof source !== "string") validate.invalid("options.eval", true, "must be false when 'filename' is not a string");
  if (sourceRunner() === undefined) throw new Error("The eval option of Worker was left out of this executable; compile with --whole-library to keep it");
  return "node:worker_threads";
}

class Worker extends EventEmitter {
  #id: number;
  #name: string;
  #port: MessagePort;
  #exitCode: number | undefined;

  constructor(filename: unknown, options: Settings = {}) {
    super();
    for (const name of ["stdin", "stdout", "stderr"]) if (options[name]) throw new Error(`The ${name} option of Worker is not implemented`);
    const [path, own, open] = [options.eval ? entryFor(filename) : toPath(filename), new MessageChannel(), new MessageChannel()];
    const { workerData, argv = [], env, name = "", transferList = [] } = options;
    const given = { source: options.eval ? filename : undefined, workerData, name, environmentData, port: open.port2, env: { ...(typeof env === "object" && env !== null ? env : process.env) }, argv: [self.argv[0], options.eval ? "[worker eval]" : path, ...argv.map(String)] };
    own.port1.postMessage(given, [open.port2, ...transferList]);
    let isOnline = false;
    // The two channels are not in step, so news on either may be the first.
    const comeOnline = (): void => {
      if (isOnline) return;
      isOnline = true;
      this.emit("online");
    };
    own.port1.on("message", ({ event, error, members }) => {
      comeOnline();
      if (event !== "error") return;
      ports.drain(open.port1);
      this.emit(event, members ? Object.assign(error, members) : error);
    });
    own.port1.unref();
    this.#name = name;
    this.#port = open.port1;
    const forward = (value: unknown): void => {
      comeOnline();
      this.emit("message", value);
    };
    this.on("newListener", (event) => event === "message" && open.port1.on(event, forward).unref());
    this.#id = native.start(path, ports.idOf(own.port2), (code) => {
      for (const port of [own.port1, open.port1]) {
        ports.drain(port);
        port.close();
      }
      this.#exitCode = code;
      this.emit("exit", code);
    });
  }

  get threadId(): number { return this.#exitCode === undefined ? this.#id : -1; }
  get threadName(): string | null { return this.#exitCode === undefined ? this.#name : null; }
  ref(): void { native.ref(this.#id, true); }
  unref(): void { native.ref(this.#id, false); }

  postMessage(value: unknown, moved?: unknown): void {
    this.#port.postMessage(value, moved);
  }

  async terminate(): Promise<number | undefined> {
    if (this.#exitCode !== undefined) return undefined;
    const retry = setInterval(() => native.terminate(this.#id), 1);
    native.terminate(this.#id);
    await new Promise((resolve) => this.once("exit", resolve));
    clearInterval(retry);
    return this.#exitCode;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }
}

if (control) {
  for (const name of Object.keys(self.env)) delete self.env[name];
  Object.assign(self.env, settings.env);
  self.argv = settings.argv;
  native.onFatal((error: Untyped) => {
    // A copy of an error lacks its own members, such as `code`, so those that can be copied go with it.
    const isPlain = ([, value]: [string, unknown]): boolean => value === null || !["function", "object", "symbol"].includes(typeof value);
    control.postMessage({ event: "error", error, members: error instanceof Error ? Object.fromEntries(Object.entries(error).filter(isPlain)) : undefined });
  });
  control.postMessage({ event: "online" });
  if (settings.source !== undefined) process.nextTick(sourceRunner()!, settings.source);
}

export = {
  isInternalThread: false,
  isMainThread: control === undefined,
  MessagePort, MessageChannel, BroadcastChannel, receiveMessageOnPort, SHARE_ENV, Worker,
  /** It matters only to objects of the host, and ours are refused whether or not they are marked. */
  markAsUncloneable(_value: unknown): void {},
  markAsUntransferable: (value: Untyped): void => void (Object(value) === value && untransferable.add(value)),
  isMarkedAsUntransferable: (value: Untyped): boolean => untransferable.has(value),
  resourceLimits: {},
  threadId: native.threadId,
  threadName: settings.name ?? "",
  parentPort: settings.port ?? null,
  workerData: control ? settings.workerData : null,
  setEnvironmentData: (key: unknown, value: unknown): void => void (value === undefined ? environmentData.delete(key) : environmentData.set(key, value)),
  getEnvironmentData: (key: unknown): unknown => environmentData.get(key),
};
