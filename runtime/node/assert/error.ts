// `AssertionError`, and the messages that it makes.

import binding = require("node:internal/binding");
import differ = require("node:internal/util/diff");
import validate = require("node:internal/validate");

interface Options {
  message?: unknown;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  stackStartFn?: unknown;
}

const HEADINGS: Record<string, string> = {
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  partialDeepStrictEqual: "Expected values to be partially and strictly deep-equal:",
  strictEqual: "Expected values to be strictly equal:",
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
};
/** Values that are this short together share a line. */
const SHORT = 12;
/** How many unchanged lines in a row are always shown. */
const CONTEXT = 5;

const isObject = (value: unknown): boolean => (typeof value === "object" && value !== null) || typeof value === "function";
const clip = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most - 3)}...` : text);

function show(value: unknown): string {
  // Two errors would always differ in their stacks.
  const shown = value instanceof Error ? Object.create(Object.getPrototypeOf(value), { ...Object.getOwnPropertyDescriptors(value), stack: { value: undefined } }) : value;
  return binding.inspect(shown, { compact: false, customInspect: false, depth: 1000, maxArrayLength: Infinity, sorted: true, getters: true });
}

function showChanges(actual: string[], expected: string[], isNested: boolean): string {
  const areSame = (left: string, right: string): boolean => left === right || (isNested && (`${left},` === right || left === `${right},`));
  const lines: string[] = [];
  let [same, hasSkipped]: [string[], boolean] = [[], false];
  for (const [change, line] of differ.edits(actual, expected, areSame)) {
    if (change === 0) {
      same.push(`  ${line}`);
      continue;
    }
    hasSkipped ||= same.length > CONTEXT + 2;
    lines.push(...(same.length > CONTEXT + 2 ? [...same.slice(0, CONTEXT), "...", ...same.slice(-1)] : same), `${change > 0 ? "+" : "-"} ${line}`);
    same = [];
  }
  return `+ actual - expected${hasSkipped ? "\n... Skipped lines" : ""}\n\n${[...lines, ...same.slice(0, CONTEXT)].join("\n")}`;
}

function showDifference(actual: unknown, expected: unknown, operator: string, custom: string | undefined): string {
  const [left, right] = [show(actual), show(expected)];
  const byReference = operator === "strictEqual" && typeof actual === typeof expected && isObject(actual) && isObject(expected);
  const heading = custom ?? (byReference ? 'Expected "actual" to be reference-equal to "expected":' : HEADINGS[operator]);
  const isNested = typeof actual === "object" && actual !== null;
  if (!left.includes("\n") && !right.includes("\n") && !(isNested && typeof expected === "object" && expected !== null)) {
    const quotes = 2 * [actual, expected].filter((value) => typeof value === "string").length;
    if (left.length + right.length - quotes <= SHORT && (actual !== 0 || expected !== 0)) return `${heading}\n\n${left} !== ${right}\n`;
    const at = quotes === 4 && left.length + right.length <= 80 ? left.split("").findIndex((it, index) => it !== right[index]) : -1;
    return `${heading}\n+ actual - expected\n\n+ ${left}\n- ${right}${at >= 3 ? `\n${" ".repeat(at + 2)}^` : ""}\n`;
  }
  if (left === right) return `${custom ?? "Values have same structure but are not reference-equal:"}\n\n${left}\n`;
  return `${heading}\n${showChanges(left.split("\n"), right.split("\n"), isNested)}\n`;
}

function describe({ actual, expected, operator = "" }: Options, custom: string | undefined): string {
  if (operator in HEADINGS && !operator.startsWith("not")) return showDifference(actual, expected, operator, custom);
  if (custom !== undefined) return custom;
  const [left, right] = [show(actual), show(expected)];
  if (operator in HEADINGS) {
    const heading = operator === "notStrictEqual" && isObject(actual) ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
    return left.includes("\n") ? `${heading}\n\n${left}\n` : `${heading}${left.length > 5 ? "\n\n" : " "}${left}`;
  }
  if (operator === "deepEqual") return `Expected values to be loosely deep-equal:\n\n${clip(left, 512)}\n\nshould loosely deep-equal\n\n${clip(right, 512)}`;
  if (operator !== "notDeepEqual") return `${clip(left, 512)} ${operator} ${clip(right, 512)}`;
  if (left === right) return `Expected "actual" not to be loosely deep-equal to:\n\n${clip(left, 1024)}`;
  return `Expected values not to be loosely deep-equal:\n\n${clip(left, 512)}\n\nshould not loosely deep-equal\n\n${clip(right, 512)}`;
}

class AssertionError extends Error {
  declare generatedMessage: boolean;

  constructor(options: Options) {
    const { message, actual, expected, operator, stackStartFn } = validate.object(options, "options");
    super(describe(options, message === undefined || message === null ? undefined : String(message)));
    Object.assign(this, { generatedMessage: !message, code: "ERR_ASSERTION", actual, expected, operator, diff: "simple" });
    Object.defineProperty(this, "name", { value: "AssertionError [ERR_ASSERTION]", writable: true, configurable: true });
    Error.captureStackTrace(this, stackStartFn ?? AssertionError);
    // The stack's first line keeps the code.
    void this.stack;
    this.name = "AssertionError";
  }

  override toString(): string {
    return `${this.name} [ERR_ASSERTION]: ${this.message}`;
  }
}

export = { AssertionError };
