// `node:assert`, with `node:assert/strict` as its `strict`. What only a failure needs is loaded by one.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import validate = require("node:internal/validate");

type Indexed = Record<string, unknown>;
type Check = (actual: unknown, expected: unknown, message?: unknown, ...values: unknown[]) => void;
type Outcome = { error: unknown } | undefined;

const { inspect } = binding;
const failures = (): typeof import("node:internal/assert/error") => require("node:internal/assert/error") as never;
const areEqual = (left: unknown, right: unknown, mode: string): boolean => require("node:internal/util/comparison").areEqual(left, right, mode) as boolean;

/** `generated` is the message if the caller gave none. */
function raise(stackStartFn: unknown, operator: string, actual: unknown, expected: unknown, message: unknown, generated?: string): never {
  if (message instanceof Error) throw message;
  const error = new (failures().AssertionError)({ message: message ?? generated, actual, expected, operator, stackStartFn });
  throw Object.assign(error, { generatedMessage: !message });
}

/** A message may be a function of the two values, or a format with values of its own. */
function spell(message: unknown, values: unknown[], actual: unknown, expected: unknown): unknown {
  if (typeof message === "function") return message(actual, expected);
  return typeof message === "string" && values.length > 0 ? binding.format(message, ...values) : message;
}

function comparing(operator: string, holds: (actual: unknown, expected: unknown) => boolean): Check {
  return function check(...operands): void {
    const [actual, expected, message, ...values] = operands;
    if (operands.length < 2) throw errors.coded(new TypeError('The "actual" and "expected" arguments must be specified'), "ERR_MISSING_ARGS");
    if (!holds(actual, expected)) raise(check, operator, actual, expected, spell(message, values, actual, expected));
  };
}

function matching(operator: string, wanted: boolean): Check {
  return function check(text, pattern, message): void {
    if (!(pattern instanceof RegExp)) binding.throwWrongType("regexp", "an instance of RegExp", pattern);
    if (typeof text === "string" && (pattern.exec(text) !== null) === wanted) return;
    const complaint = `The input ${wanted ? "did not match" : "was expected to not match"} the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`;
    raise(check, operator, text, pattern, message, typeof text === "string" ? complaint : `The "string" argument must be of type string. Received type ${typeof text} (${inspect(text)})`);
  };
}

/** Quotes the call of `callee` that is running, if the compiler kept its text. */
function quote(callee: unknown): string | undefined {
  const [site] = require("node:internal/util/call_sites").above(callee, 1) as { scriptName: string; lineNumber: number; column: number }[];
  const calls = require("node:internal/assert/calls") as unknown as typeof import("node:internal/assert/calls");
  const path = site?.scriptName.startsWith("file://") ? decodeURIComponent(site.scriptName.slice(7)) : site?.scriptName;
  const text = calls[`${path}:${site?.lineNumber}`]?.find(([column, call]) => column <= site.column && site.column < column + call.length)?.[1];
  return text && `The expression evaluated to a falsy value:\n\n  ${text}\n`;
}

function truthy(): (...operands: unknown[]) => void {
  return function ok(...operands): void {
    if (operands[0]) return;
    const [value, message, ...values] = operands;
    raise(ok, "==", value, true, spell(message, values, value, true), operands.length === 0 ? "No value argument passed to `assert.ok()`" : quote(ok));
  };
}

function ifError(value: unknown): void {
  if (value === undefined || value === null) return;
  const { message, constructor } = value as Partial<Error>;
  raise(ifError, "ifError", value, null, `ifError got unwanted exception: ${typeof value === "object" && typeof message === "string" ? message || constructor?.name : inspect(value)}`);
}

/** Holds the compared properties of an error, for the message. */
class Comparison {
  constructor(source: Indexed, keys: string[], matched?: Indexed) {
    for (const key of keys.filter((it) => it in source)) (this as Indexed)[key] = matched && matchesText(matched[key], source[key]) ? matched[key] : source[key];
  }
}

const matchesText = (text: unknown, pattern: unknown): boolean => typeof text === "string" && pattern instanceof RegExp && pattern.exec(text) !== null;
const isErrorClass = (value: unknown): boolean => value === Error || Object.prototype.isPrototypeOf.call(Error, value as object);
const differences = (actual: unknown, expected: unknown): string => new (failures().AssertionError)({ actual, expected, operator: "deepStrictEqual" }).message;

/** What is wrong with an error, if it is not what was expected. */
function mismatch(actual: unknown, expected: unknown): string | undefined {
  if (expected instanceof RegExp) {
    return matchesText(String(actual), expected) ? undefined : `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(String(actual))}\n`;
  }
  if (typeof expected !== "function") {
    const [found, wanted] = [actual, expected] as Indexed[];
    if (typeof actual !== "object" || actual === null) return differences(actual, expected);
    const keys = [...Object.keys(wanted), ...(expected instanceof Error ? ["name", "message"] : [])];
    if (keys.length === 0) validate.invalid("error", expected, "may not be an empty object");
    const agrees = (key: string): boolean => matchesText(found[key], wanted[key]) || (key in found && areEqual(found[key], wanted[key], "strict"));
    return keys.every(agrees) ? undefined : differences(new Comparison(found, keys), new Comparison(wanted, keys, found));
  }
  if (expected.prototype !== undefined && actual instanceof expected) return undefined;
  if (isErrorClass(expected)) {
    const received = actual instanceof Error ? `"${actual.constructor.name}"${actual.message ? `\n\nError message:\n\n${actual.message}` : ""}` : `"${inspect(actual, { depth: -1 })}"`;
    return `The error is expected to be an instance of "${expected.name}". Received ${received}`;
  }
  const verdict = expected.call({}, actual);
  if (verdict === true) return undefined;
  const caught = actual instanceof Error ? `\n\nCaught error:\n\n${actual}` : "";
  return `The ${expected.name ? `"${expected.name}" ` : ""}validation function is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

function expectFailure(caller: { name: string }, outcome: Outcome, second: unknown, third: unknown): void {
  const [expected, message] = typeof second === "string" ? [undefined, second] : [second, third];
  if (expected !== undefined && typeof expected !== "object" && typeof expected !== "function") {
    binding.throwWrongType("error", "of type function or an instance of Error, RegExp, or Object", expected);
  }
  if (outcome === undefined) {
    const name = (expected as Indexed | undefined)?.name;
    const detail = `${name ? ` (${name})` : ""}${message ? `: ${message}` : "."}`;
    raise(caller, caller.name, undefined, expected, `Missing expected ${caller === rejects ? "rejection" : "exception"}${detail}`);
  }
  const problem = expected ? mismatch(outcome.error, expected) : undefined;
  if (problem !== undefined) raise(caller, caller.name, outcome.error, expected, message, problem);
}

function expectSuccess(caller: { name: string }, outcome: Outcome, second: unknown, third: unknown): void {
  if (outcome === undefined) return;
  const [expected, message] = typeof second === "string" ? [undefined, second] : [second, third];
  if (expected && mismatch(outcome.error, expected) !== undefined) throw outcome.error;
  const detail = `${message ? `: ${message}` : "."}\nActual message: "${(outcome.error as Error | undefined)?.message}"`;
  raise(caller, caller.name, outcome.error, expected, `Got unwanted ${caller === doesNotReject ? "rejection" : "exception"}${detail}`);
}

function attempt(action: () => unknown): Outcome {
  validate.func(action, "fn");
  try {
    action();
  } catch (error) {
    return { error };
  }
  return undefined;
}

async function settle(given: unknown): Promise<Outcome> {
  const promise = typeof given === "function" ? given() : given;
  if (typeof promise?.then !== "function") {
    if (promise === given) binding.throwWrongType("promiseFn", "of type function or an instance of Promise", given);
    const got = promise === undefined ? "undefined" : `type ${typeof promise} (${inspect(promise)})`;
    throw errors.coded(new TypeError(`Expected instance of Promise to be returned from the "promiseFn" function but got ${got}.`), "ERR_INVALID_RETURN_VALUE");
  }
  return promise.then(() => undefined, (error: unknown) => ({ error }));
}

function throws(action: () => unknown, expected?: unknown, message?: unknown): void {
  expectFailure(throws, attempt(action), expected, message);
}

function doesNotThrow(action: () => unknown, expected?: unknown, message?: unknown): void {
  expectSuccess(doesNotThrow, attempt(action), expected, message);
}

async function rejects(action: unknown, expected?: unknown, message?: unknown): Promise<void> {
  expectFailure(rejects, await settle(action), expected, message);
}

async function doesNotReject(action: unknown, expected?: unknown, message?: unknown): Promise<void> {
  expectSuccess(doesNotReject, await settle(action), expected, message);
}

function fail(message?: unknown): never {
  raise(fail, "fail", undefined, undefined, message, "Failed");
}

const isLooselyEqual = (left: unknown, right: unknown): boolean => left == right || Object.is(left, right);
const members = {
  fail,
  equal: comparing("==", isLooselyEqual),
  notEqual: comparing("!=", (left, right) => !isLooselyEqual(left, right)),
  deepEqual: comparing("deepEqual", (left, right) => areEqual(left, right, "loose")),
  notDeepEqual: comparing("notDeepEqual", (left, right) => !areEqual(left, right, "loose")),
  deepStrictEqual: comparing("deepStrictEqual", (left, right) => areEqual(left, right, "strict")),
  notDeepStrictEqual: comparing("notDeepStrictEqual", (left, right) => !areEqual(left, right, "strict")),
  strictEqual: comparing("strictEqual", Object.is),
  notStrictEqual: comparing("notStrictEqual", (left, right) => !Object.is(left, right)),
  partialDeepStrictEqual: comparing("partialDeepStrictEqual", (left, right) => areEqual(left, right, "partial")),
  match: matching("match", true),
  doesNotMatch: matching("doesNotMatch", false),
  throws,
  rejects,
  doesNotThrow,
  doesNotReject,
  ifError,
};
const [assert, strict] = [truthy(), truthy()];
const { strictEqual: equal, notStrictEqual: notEqual, deepStrictEqual: deepEqual, notDeepStrictEqual: notDeepEqual } = members;
Object.assign(strict, members, { ok: assert, strict, equal, notEqual, deepEqual, notDeepEqual });
for (const target of [assert, strict]) exporting.lazy(target, "AssertionError", failures);

export = Object.assign(assert, members, { ok: assert, strict });
