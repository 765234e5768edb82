// `node:assert`, with `node:assert/strict` as its `strict`. A generated message shows the two values, not a diff.

import binding = require("node:internal/binding");
import util = require("node:util");

type Message = string | Error | undefined;
interface Details {
  message?: string;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
}

class AssertionError extends Error {
  generatedMessage: boolean;
  code = "ERR_ASSERTION";
  actual: unknown;
  expected: unknown;
  operator: string | undefined;

  constructor({ message, actual, expected, operator }: Details) {
    super(message ?? `${binding.inspect(actual)} ${operator} ${binding.inspect(expected)}`);
    Object.defineProperty(this, "name", { value: "AssertionError", writable: true, configurable: true });
    [this.generatedMessage, this.actual, this.expected, this.operator] = [message === undefined, actual, expected, operator];
  }
}

function failure(message: Message, fallback: string | undefined, details: Details): never {
  if (message instanceof Error) throw message;
  const error = new AssertionError({ ...details, message: message ?? fallback });
  error.generatedMessage = message === undefined;
  throw error;
}

function ok(actual: unknown, message?: Message): void {
  if (!actual) failure(message, "The expression evaluated to a falsy value", { actual, expected: true, operator: "==" });
}

function areLooselyEqual(left: unknown, right: unknown): boolean {
  if (typeof left !== "object" || typeof right !== "object" || left === null || right === null) {
    return (typeof left !== "object" || left === null) === (typeof right !== "object" || right === null) && looseEqual(left, right);
  }
  const kind = binding.kindOf(left);
  if (kind !== binding.kindOf(right)) return false;
  if (kind !== "Object" && kind !== "Array") return util.isDeepStrictEqual(left, right);
  const keys = Object.keys(left);
  const matches = (key: string): boolean => Object.hasOwn(right, key) && areLooselyEqual(Reflect.get(left, key), Reflect.get(right, key));
  return left === right || (keys.length === Object.keys(right).length && keys.every(matches));
}

const looseEqual = (left: unknown, right: unknown): boolean => left == right || Object.is(left, right);

type Comparison = (actual: unknown, expected: unknown, message?: Message) => void;

function comparison(operator: string, holds: (left: unknown, right: unknown) => boolean, wanted: boolean, heading?: string): Comparison {
  return (actual, expected, message) => {
    if (holds(actual, expected) === wanted) return;
    const shown = wanted ? `\n\n${binding.inspect(actual)} !== ${binding.inspect(expected)}\n` : ` ${binding.inspect(actual)}`;
    failure(message, heading && heading + shown, { actual, expected, operator });
  };
}

function isExpected(error: unknown, expected: unknown): boolean {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && error instanceof expected) return true;
    return expected !== Error && !Object.prototype.isPrototypeOf.call(Error, expected) && expected(error) === true;
  }
  const keys = [...Object.keys(expected as object), ...(expected instanceof Error ? ["name", "message"] : [])];
  return keys.every((key) => {
    const [found, wanted] = [Reflect.get(Object(error), key), Reflect.get(expected as object, key)];
    return typeof found === "string" && wanted instanceof RegExp ? wanted.test(found) : util.isDeepStrictEqual(found, wanted);
  });
}

/** `thrown` has the error, if there was one. */
function judge(operator: string, noun: string, thrown: unknown[], expectation: unknown, given: Message): void {
  const [expected, message] = typeof expectation === "string" ? [undefined, expectation] : [expectation, given];
  const details = { actual: thrown[0], expected, operator };
  const matches = thrown.length > 0 && (expected === undefined || isExpected(thrown[0], expected));
  if (operator.startsWith("doesNot")) {
    if (matches) failure(undefined, `Got unwanted ${noun}${message ? `: ${message}` : "."}\nActual message: "${Object(thrown[0]).message}"`, details);
    if (thrown.length > 0) throw thrown[0];
  } else if (thrown.length === 0) {
    const name = Object(expected).name;
    failure(undefined, `Missing expected ${noun}${name ? ` (${name})` : ""}${message ? `: ${message}` : "."}`, details);
  } else if (!matches) {
    failure(message, `The error did not match. Received:\n\n${binding.inspect(thrown[0])}\n`, details);
  }
}

const throwing = (operator: string) => (action: () => unknown, expected?: unknown, message?: Message): void => {
  if (typeof action !== "function") binding.throwWrongType("fn", "of type function", action);
  const thrown: unknown[] = [];
  try {
    action();
  } catch (error) {
    thrown.push(error);
  }
  judge(operator, "exception", thrown, expected, message);
};

const rejecting = (operator: string) => async (action: unknown, expected?: unknown, message?: Message): Promise<void> => {
  const settled = Promise.resolve(typeof action === "function" ? action() : action);
  judge(operator, "rejection", await settled.then(() => [], (error: unknown) => [error]), expected, message);
};

const matching = (operator: string, wanted: boolean) => (actual: string, expected: RegExp, message?: Message): void => {
  if (typeof actual === "string" && expected.test(actual) === wanted) return;
  const problem = `The input ${wanted ? "did not match" : "was expected to not match"} the regular expression ${expected}.`;
  failure(message, `${problem} Input:\n\n${binding.inspect(actual)}\n`, { actual, expected, operator });
};

const shared = {
  AssertionError,
  fail: (message?: Message): never => failure(message, "Failed", { operator: "fail" }),
  ok,
  strictEqual: comparison("strictEqual", Object.is, true, "Expected values to be strictly equal:"),
  notStrictEqual: comparison("notStrictEqual", Object.is, false, 'Expected "actual" to be strictly unequal to:'),
  deepStrictEqual: comparison("deepStrictEqual", util.isDeepStrictEqual, true, "Expected values to be strictly deep-equal:"),
  notDeepStrictEqual: comparison("notDeepStrictEqual", util.isDeepStrictEqual, false, 'Expected "actual" not to be strictly deep-equal to:'),
  throws: throwing("throws"),
  doesNotThrow: throwing("doesNotThrow"),
  rejects: rejecting("rejects"),
  doesNotReject: rejecting("doesNotReject"),
  match: matching("match", true),
  doesNotMatch: matching("doesNotMatch", false),
  ifError(actual: unknown): void {
    if (actual === null || actual === undefined) return;
    const shown = actual instanceof Error ? actual.message : binding.inspect(actual);
    failure(undefined, `ifError got unwanted exception: ${shown}`, { actual, expected: null, operator: "ifError" });
  },
};

const strict = Object.assign((value: unknown, message?: Message) => ok(value, message), shared, {
  equal: shared.strictEqual,
  notEqual: shared.notStrictEqual,
  deepEqual: shared.deepStrictEqual,
  notDeepEqual: shared.notDeepStrictEqual,
});

export = Object.assign(ok, shared, {
  equal: comparison("==", looseEqual, true),
  notEqual: comparison("!=", looseEqual, false),
  deepEqual: comparison("deepEqual", areLooselyEqual, true, "Expected values to be loosely deep-equal:"),
  notDeepEqual: comparison("notDeepEqual", areLooselyEqual, false, 'Expected "actual" not to be loosely deep-equal to:'),
  strict: Object.assign(strict, { strict }),
});
