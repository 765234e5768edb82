// `node:internal/child_process/child`.

import callable = require("node:internal/events/callable");
import channels = require("node:internal/net/channel");
import errors = require("node:internal/errors");
import EventEmitter = require("node:events");
import native = require("node:native/child");
import plans = require("node:internal/child_process/plan");

const REPORTED_LATER = ["EACCES", "EAGAIN", "EMFILE", "ENFILE", "ENOENT"];

class Methods extends EventEmitter {
  declare pid: number | undefined;
  declare exitCode: number | null;
  declare signalCode: string | null;
  declare killed: boolean;
  declare connected: boolean;
  declare spawnfile: string | null;
  declare spawnargs: string[];
  declare stdin: Untyped;
  declare stdout: Untyped;
  declare stderr: Untyped;
  declare stdio: Untyped[];

  spawn(options: Settings): number {
    // Loaded here, since many programs import this module and start nothing.
    const Socket: Untyped = require("node:internal/net/socket");
    const [plan, ipc] = [plans.toPlan(options), plans.stdioOf(options).indexOf("ipc")];
    let open = 1;
    const closed = (): unknown => --open === 0 && this.emit("close", this.exitCode, this.signalCode);
    const ended = (code: number | null, signal: number | null): void => {
      Object.assign(this, { exitCode: code, signalCode: plans.signalName(signal) });
      this.stdin?.destroy();
      if (code !== null && code < 0) this.emit("error", plans.failure(code, "spawn", options));
      else this.emit("exit", this.exitCode, this.signalCode);
      // Output that nobody reads must still end.
      process.nextTick(() => this.stdio.forEach((stream) => stream?.readable && stream.resume()));
      closed();
    };
    const outcome = native.spawn(plan, ended);
    if (typeof outcome === "number" && !REPORTED_LATER.includes(errors.errnoName(outcome))) throw channels.failure(outcome, "spawn");
    const [pid, ...descriptors] = typeof outcome === "number" ? [] : outcome;
    Object.assign(this, { pid, spawnfile: options.file, spawnargs: options.args });
    process.nextTick(() => (typeof outcome === "number" ? ended(outcome, null) : this.emit("spawn")));
    this.stdio = plan.stdio.map((kind, position) => {
      if (kind !== plans.PIPE) return null;
      const socket = new Socket({ fd: descriptors[position], readable: position > 0 });
      if (pid === undefined && position > 0) process.nextTick(() => socket.push(null));
      if (position === ipc) (require("node:internal/child_process/ipc") as Untyped).attach(this, socket);
      if (position > 0) socket.on("close", closed);
      open += Math.sign(position);
      return position === ipc ? null : socket;
    });
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    return typeof outcome === "number" ? outcome : 0;
  }

  kill(signal: unknown = "SIGTERM"): boolean {
    const number = signal === 0 ? 0 : plans.signalNumber(signal);
    if (this.pid === undefined || this.exitCode !== null || this.signalCode !== null) return false;
    const failure = native.kill(this.pid, number);
    if (failure === 0) return (this.killed = true);
    if (errors.errnoName(failure) !== "ESRCH") this.emit("error", channels.failure(failure, "kill"));
    return false;
  }

  ref(): void {
    if (this.pid !== undefined) native.ref(this.pid, true);
  }

  unref(): void {
    if (this.pid !== undefined) native.ref(this.pid, false);
  }

  [Symbol.dispose](): void {
    if (!this.killed) this.kill();
  }
}

const ChildProcess = callable(Methods, function ChildProcess(this: Methods): void {
  EventEmitter.call(this);
  Object.assign(this, { connected: false, signalCode: null, exitCode: null, killed: false, spawnfile: null });
});
type ChildProcess = Methods;

export = ChildProcess;
