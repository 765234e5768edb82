// `node:child_process`. Only `exec`, `execSync` and the option `shell` involve a shell.

import ChildProcess = require("node:internal/child_process/child");
import errors = require("node:internal/errors");
import native = require("node:native/child");
import plans = require("node:internal/child_process/plan");
import validate = require("node:internal/validate");

const MAX_BUFFER = 1024 * 1024;

function spawn(file: string, args?: unknown, given?: unknown): ChildProcess {
  const options = plans.normalize(file, args, given);
  const { signal, timeout } = options;
  const killSignal = plans.signalNumber(options.killSignal ?? "SIGTERM");
  const child = new ChildProcess();
  child.spawn(options);
  if (child.pid === undefined) return child;
  const timer = timeout > 0 ? setTimeout(() => child.kill(killSignal), timeout) : undefined;
  const onAbort = (): unknown => child.kill(killSignal) && child.emit("error", errors.aborted(signal));
  if (signal?.aborted) process.nextTick(onAbort);
  else signal?.addEventListener("abort", onAbort, { once: true });
  if (timer === undefined && !signal) return child;
  return child.once("exit", () => {
    if (timer) clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  });
}

/** The arguments, the options and the callback, any of which may be left out. */
function sort(operands: Untyped[]): [string[], Settings, AnyFunction | undefined] {
  const options = operands.find((operand) => typeof operand === "object" && operand !== null && !Array.isArray(operand));
  return [operands.find(Array.isArray) ?? [], options ?? {}, operands.find((operand) => typeof operand === "function")];
}

function execFile(file: string, ...operands: unknown[]): ChildProcess {
  const [args, options, callback] = sort(operands);
  const { encoding = "utf8", maxBuffer = MAX_BUFFER, timeout = 0, killSignal = "SIGTERM" } = options;
  const child = spawn(file, args, { ...options, stdio: undefined, timeout: undefined });
  const outputs = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const isText = encoding !== "buffer" && Buffer.isEncoding(encoding);
  let failure: Settings | undefined;
  let isDone = false;
  const abandon = (): void => {
    child.stdout.destroy();
    child.stderr.destroy();
    child.kill(killSignal);
  };
  const timer = validate.integer(timeout, "timeout", 0) > 0 ? setTimeout(abandon, timeout) : undefined;
  const finish = (code?: number, signal?: string): void => {
    if (timer) clearTimeout(timer);
    if (isDone) return;
    isDone = true;
    const [stdout, stderr] = Object.values(outputs).map((chunks) => (isText ? Buffer.concat(chunks).toString(encoding) : Buffer.concat(chunks)));
    const cmd = [file, ...args].join(" ");
    if (code !== 0) failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), { code, killed: child.killed, signal });
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  };
  for (const name of ["stdout", "stderr"] as const) {
    let room = maxBuffer;
    if (isText) child[name].setEncoding(encoding);
    child[name].on("data", (chunk: string | Buffer) => {
      const bytes = typeof chunk === "string" ? Buffer.from(chunk, child[name].readableEncoding) : chunk;
      outputs[name].push(bytes.subarray(0, Math.max(0, room)));
      room -= bytes.length;
      if (room >= 0) return;
      failure ??= errors.coded(new RangeError(`${name} maxBuffer length exceeded`), "ERR_CHILD_PROCESS_STDIO_MAXBUFFER");
      abandon();
    });
  }
  return child.on("close", finish).on("error", (error) => {
    failure = error;
    abandon();
    finish();
  });
}

const withShell = (options: Settings): Settings => ({ ...options, shell: typeof options.shell === "string" ? options.shell : true });

function exec(command: string, ...operands: unknown[]): ChildProcess {
  const [, options, callback] = sort(operands);
  return execFile(validate.string(command, "command"), withShell(options), callback);
}

for (const start of [exec, execFile]) {
  function value(file: string, ...operands: unknown[]): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers();
    const child = start(file, ...operands, (error: Error, stdout: unknown, stderr: unknown) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr })));
    return Object.assign(promise, { child });
  }
  Object.defineProperty(start, Symbol.for("nodejs.util.promisify.custom"), { value });
}

/** Starts this executable again, at another of its modules. */
function fork(path: unknown, ...operands: unknown[]): ChildProcess {
  const [args, options] = sort(operands);
  if (options.serialization === "advanced") throw new Error("The advanced serialization of node:child_process is not implemented");
  const kind = options.stdio ?? (options.silent ? "pipe" : "inherit");
  const stdio = Array.isArray(kind) ? kind : [kind, kind, kind, "ipc"];
  if (!stdio.includes("ipc")) throw errors.coded(new Error("Forked processes must have an IPC channel, missing value 'ipc' in options.stdio"), "ERR_CHILD_PROCESS_IPC_REQUIRED");
  const module = plans.toPath(path);
  if (options.execPath && options.execPath !== process.execPath) return spawn(options.execPath, [...(options.execArgv ?? []), module, ...args], { ...options, stdio, shell: false });
  const env = { ...(options.env ?? process.env), PERRY_ENTRY: module };
  return spawn(process.execPath, [...native.ownArguments(), ...args], { ...options, stdio, env, shell: false });
}

function spawnSync(file: string, args?: unknown, given?: unknown): Settings {
  const options = plans.normalize(file, args, given);
  const { encoding, input } = options;
  const isText = encoding && encoding !== "buffer";
  const plan = plans.toPlan(options);
  if (input) plan.stdio[0] = plans.PIPE;
  const bytes = typeof input === "string" ? Buffer.from(input, isText ? encoding : undefined) : input;
  const outcome = native.run(plan, bytes, options.timeout ?? 0, options.maxBuffer ?? MAX_BUFFER, plans.signalNumber(options.killSignal ?? "SIGTERM"));
  if (typeof outcome === "number") return { error: plans.failure(outcome, "spawnSync", options), status: null, signal: null, output: null, pid: 0, stdout: undefined, stderr: undefined };
  const [pid, status, signal, failure, ...outputs] = outcome;
  const output = outputs.map((each, position) => (position === 0 || each === null ? null : isText ? each.toString(encoding) : each));
  return { ...(failure < 0 && { error: plans.failure(failure, "spawnSync", options) }), status, signal: plans.signalName(signal), output, pid, stdout: output[1], stderr: output[2] };
}

function execFileSync(file: string, ...operands: unknown[]): unknown {
  const [args, options] = sort(operands);
  const result = spawnSync(file, args, options);
  if (!options.stdio && result.stderr?.length > 0) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  throw Object.assign(result.error ?? new Error(`Command failed: ${[options.argv0 ?? file, ...args].join(" ")}${result.stderr?.length > 0 ? `\n${result.stderr}` : ""}`), result);
}

const execSync = (command: string, options?: Settings): unknown => execFileSync(validate.string(command, "command"), withShell(options ?? {}));

export = { ChildProcess, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync };
