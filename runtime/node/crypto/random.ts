// Random bytes, integers and UUIDs, from the system's generator.

import binding = require("node:internal/binding");
import common = require("node:internal/crypto/common");
import validate = require("node:internal/validate");
import hashes = require("node:native/hashes");

type Callback<Result> = (error: Error | null, result: Result) => void;

const MAX_SIZE = 2 ** 31 - 1;
const MAX_RANGE = 2 ** 48 - 1;
/** Small requests share one call of the system. */
let [spare, used] = [Buffer.alloc(0), 0];

function take(count: number): Buffer {
  if (used + count > spare.length) [spare, used] = [hashes.random(2048), 0];
  return spare.subarray(used, (used += count));
}

function sized(size: unknown, name: string, most = MAX_SIZE): number {
  const given = validate.number(size, name);
  return given >= 0 && given <= most ? Math.trunc(given) : validate.outOfRange(name, `>= 0 && <= ${most}`, given);
}

function randomBytes(size: number, callback?: Callback<Buffer>): Buffer | void {
  return callback === undefined ? hashes.random(sized(size, "size")) : hashes.random(sized(size, "size"), validate.func(callback, "callback"));
}

function randomFillSync<Target>(target: Target, offset = 0, size?: number): Target {
  if (!common.isBytes(target)) binding.throwWrongType("buf", "an instance of ArrayBuffer or ArrayBufferView", target);
  const [bytes, unit] = [common.toBuffer(target, "buf"), (target as { BYTES_PER_ELEMENT?: number }).BYTES_PER_ELEMENT ?? 1];
  const start = sized(validate.number(offset, "offset") * unit, "offset", bytes.length);
  const count = size === undefined ? bytes.length - start : sized(validate.number(size, "size") * unit, "size");
  if (start + count > bytes.length) validate.outOfRange("size + offset", `<= ${bytes.length}`, start + count);
  bytes.set(count <= 64 ? take(count) : hashes.random(count), start);
  return target;
}

function randomFill(target: unknown, ...rest: unknown[]): void {
  const callback = validate.func(rest.pop(), "callback") as Callback<unknown>;
  randomFillSync(target, ...(rest as number[]));
  setImmediate(() => callback(null, target));
}

function randomInt(...operands: unknown[]): number | void {
  const callback = typeof operands.at(-1) === "function" ? (operands.pop() as (error: undefined, result: number) => void) : undefined;
  const [min, max] = (operands[1] === undefined ? [0, operands[0]] : operands) as number[];
  if (!Number.isSafeInteger(min)) binding.throwWrongType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) binding.throwWrongType("max", "a safe integer", max);
  if (max <= min) validate.outOfRange("max", `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range > MAX_RANGE) validate.outOfRange(min === 0 ? "max" : "max - min", `<= ${MAX_RANGE}`, range);
  let draw: number;
  // A draw from the last, partial run of the range would favour small results.
  do draw = take(6).readUIntBE(0, 6);
  while (draw >= 2 ** 48 - (2 ** 48 % range));
  return callback ? process.nextTick(callback, undefined, min + (draw % range)) : min + (draw % range);
}

function uuid(bytes: Buffer, version: number): string {
  bytes[6] = (bytes[6] & 0x0f) | (version << 4);
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = bytes.toString("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

export = {
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID: (): string => uuid(take(16), 4),
  randomUUIDv7: (): string => uuid(Buffer.concat([Buffer.from(Date.now().toString(16).padStart(12, "0"), "hex"), take(10)]), 7),
};
