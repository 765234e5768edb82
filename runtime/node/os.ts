// `node:os`.

import validate = require("node:internal/validate");
import codes = require("node:native/codes");

const machine = require("node:native/machine") as unknown as {
  /** The fields of `uname`. */
  identity(): string[];
  memory(free: boolean): number;
  parallelism(): number;
  processors(): [model: string, speed: number, times: number[]][];
  home(): string;
  load(): number[];
  uptime(): number;
  user(): [uid: number, gid: number, ...texts: string[]];
  interfaces(): [name: string, address: string, netmask: string, bits: number, scope: number | undefined, mac: string, internal: boolean][];
  priority(pid: number): number;
  setPriority(pid: number, priority: number): void;
  otherErrors(): [string, number][];
  loaderFlags(): [string, number][];
};

const PRIORITIES = { PRIORITY_LOW: 19, PRIORITY_BELOW_NORMAL: 10, PRIORITY_NORMAL: 0, PRIORITY_ABOVE_NORMAL: -7, PRIORITY_HIGH: -14, PRIORITY_HIGHEST: -20 };

function tmpdir(): string {
  const folder = process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp";
  return folder.length > 1 && folder.endsWith("/") ? folder.slice(0, -1) : folder;
}

function cpus(): object[] {
  return machine.processors().map(([model, speed, [user = 0, nice = 0, sys = 0, idle = 0, , irq = 0]]) => ({ model, speed, times: { user, nice, sys, idle, irq } }));
}

function networkInterfaces(): Record<string, object[]> {
  const all: Record<string, object[]> = {};
  for (const [name, address, netmask, bits, scopeid, mac, internal] of machine.interfaces()) {
    const entry = { address, netmask, family: scopeid === undefined ? "IPv4" : "IPv6", mac, internal, cidr: `${address}/${bits}` };
    (all[name] ??= []).push(scopeid === undefined ? entry : { ...entry, scopeid });
  }
  return all;
}

function userInfo(options?: { encoding?: string }): object {
  const [uid, gid, ...texts] = machine.user();
  const [username, homedir, shell] = texts.map((text) => (options?.encoding === "buffer" ? Buffer.from(text) : text));
  return { __proto__: null, uid, gid, username, homedir, shell };
}

function setPriority(first: number, second?: number): void {
  const [pid, priority] = second === undefined ? [0, first] : [first, second];
  machine.setPriority(validate.integer(pid, "pid"), validate.integer(priority, "priority", -20, 19));
}

function table(entries: (readonly [string, number, ...unknown[]])[]): Record<string, number> {
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}

let constants: Record<string, unknown> | undefined;

export = {
  arch: (): string => process.arch,
  availableParallelism: (): number => machine.parallelism(),
  cpus,
  endianness: (): string => "LE",
  freemem: (): number => machine.memory(true),
  getPriority: (pid = 0): number => machine.priority(validate.integer(pid, "pid")),
  homedir: (): string => process.env.HOME || machine.home(),
  hostname: (): string => machine.identity()[1],
  loadavg: (): number[] => machine.load(),
  networkInterfaces,
  platform: (): string => process.platform,
  release: (): string => machine.identity()[2],
  setPriority,
  tmpdir,
  totalmem: (): number => machine.memory(false),
  type: (): string => machine.identity()[0],
  userInfo,
  uptime: (): number => machine.uptime(),
  version: (): string => machine.identity()[3],
  machine: (): string => machine.identity()[4],
  get constants(): Record<string, unknown> {
    if (constants !== undefined) return constants;
    const [dlopen, errno, signals, priority] = [machine.loaderFlags(), [...codes.errors(), ...machine.otherErrors()], codes.signals(), Object.entries(PRIORITIES)].map(table);
    return (constants = { __proto__: null, UV_UDP_REUSEADDR: 4, dlopen, errno, signals, priority });
  },
  EOL: "\n",
  devNull: "/dev/null",
};
