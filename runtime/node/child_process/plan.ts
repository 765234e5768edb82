// `node:internal/child_process/plan`: from the arguments of `spawn` and its kin to what the system is asked for.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import native = require("node:native/child");
import validate = require("node:internal/validate");

const [PIPE, NOTHING] = [-1, -2];
const SIGNALS = native.signals();

function signalNumber(signal: unknown): number {
  const number = typeof signal === "string" ? SIGNALS[signal.toUpperCase()] : Object.values(SIGNALS).find((known) => known === signal);
  if (typeof number !== "number") throw errors.coded(new TypeError(`Unknown signal: ${signal}`), "ERR_UNKNOWN_SIGNAL");
  return number;
}

const signalName = (number: number | null): string | null => Object.keys(SIGNALS).find((name) => SIGNALS[name] === number) ?? null;

function withoutNulls(text: string, name: string): string {
  return text.includes("\0") ? validate.invalid(name, text, "must be a string without null bytes") : text;
}

const toPath = (path: Untyped): string => (path.protocol === "file:" ? decodeURIComponent(path.pathname) : `${path}`);

/** The options of a child, with `file`, `args` (which start with its name) and `envPairs`. */
function normalize(file: string, givenArgs: Untyped, givenOptions: Untyped): Settings {
  if (withoutNulls(validate.string(file, "file"), "file") === "") validate.invalid("file", file, "cannot be empty");
  const hasArgs = Array.isArray(givenArgs) || givenArgs === undefined || givenArgs === null;
  if (!hasArgs && typeof givenArgs !== "object") binding.throwWrongType("args", "of type object", givenArgs);
  const options: Settings = validate.object((hasArgs ? givenOptions : givenArgs) ?? {}, "options");
  let args: string[] = ((hasArgs && givenArgs) || []).map((arg: unknown, index: number) => withoutNulls(`${arg}`, `args[${index}]`));
  if (options.timeout !== undefined && options.timeout !== null) validate.integer(options.timeout, "timeout", 0);
  if (options.shell) [file, args] = [typeof options.shell === "string" ? options.shell : "/bin/sh", ["-c", [file, ...args].join(" ")]];
  const environment = options.env ?? process.env;
  const envPairs = [];
  for (const name in environment) if (environment[name] !== undefined) envPairs.push(withoutNulls(`${name}=${environment[name]}`, `options.env['${name}']`));
  return { ...options, file, args: [options.argv0 ?? file, ...args], envPairs, cwd: options.cwd ? withoutNulls(toPath(options.cwd), "options.cwd") : undefined };
}

function toDescriptor(given: Untyped, position: number): number {
  const kind = given ?? (position < 3 ? "pipe" : "ignore");
  if (kind === "pipe" || kind === "overlapped" || kind === "ipc") return PIPE;
  if (kind === "ignore") return NOTHING;
  const descriptor = kind === "inherit" ? position : typeof kind === "number" ? kind : (kind.fd ?? kind._handle?.fd);
  return descriptor >= 0 ? descriptor : validate.invalid("stdio", given);
}

/** With one entry for each of the child's descriptors. */
function stdioOf({ stdio = "pipe" }: Settings): unknown[] {
  if (Array.isArray(stdio)) return Array.from({ length: Math.max(3, stdio.length) }, (_, position) => stdio[position]);
  return ["pipe", "ignore", "inherit", "overlapped"].includes(stdio ?? "pipe") ? [stdio, stdio, stdio] : validate.invalid("stdio", stdio);
}

function toPlan(options: Settings): SpawnPlan {
  const { file, args, cwd, uid, gid, detached } = options;
  const stdio = stdioOf(options);
  const pairs: string[] = [...(options.envPairs ?? []), ...(stdio.includes("ipc") ? [`NODE_CHANNEL_FD=${stdio.indexOf("ipc")}`] : [])];
  const env = pairs.flatMap((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]);
  return { file, args, env, stdio: stdio.map(toDescriptor), cwd, uid, gid, detached };
}

function failure(errno: number, call: string, { file, args }: Settings): Error {
  const code = errors.errnoName(errno);
  return Object.assign(new Error(`${call} ${file} ${code}`), { errno, code, syscall: `${call} ${file}`, path: file, spawnargs: args.slice(1) });
}

export = { PIPE, failure, normalize, signalName, signalNumber, stdioOf, toPath, toPlan };
