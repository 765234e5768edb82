// `node:internal/validate`: checks of arguments, with Node's codes and messages. A name with a dot is a property.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");

function outOfRange(name: string, expected: string, actual: unknown): never {
  const isLong = typeof actual === "bigint" ? actual > 2n ** 32n || actual < -(2n ** 32n) : Number.isInteger(actual) && Math.abs(actual as number) > 2 ** 32;
  const shown = binding.inspect(actual, { numericSeparator: isLong });
  throw errors.coded(new RangeError(`The value of "${name}" is out of range. It must be ${expected}. Received ${shown}`), "ERR_OUT_OF_RANGE");
}

function invalid(name: string, actual: unknown, reason = "is invalid"): never {
  const shown = binding.inspect(actual);
  const message = `The ${name.includes(".") ? "property" : "argument"} '${name}' ${reason}. Received ${shown.length > 128 ? `${shown.slice(0, 128)}...` : shown}`;
  throw errors.coded(new TypeError(message), "ERR_INVALID_ARG_VALUE");
}

function string(value: unknown, name: string): string {
  return typeof value === "string" ? value : binding.throwWrongType(name, "of type string", value);
}

function number(value: unknown, name: string): number {
  return typeof value === "number" ? value : binding.throwWrongType(name, "of type number", value);
}

function boolean(value: unknown, name: string): boolean {
  return typeof value === "boolean" ? value : binding.throwWrongType(name, "of type boolean", value);
}

function func<Given>(value: Given, name: string): NonNullable<Given> {
  return typeof value === "function" ? value : binding.throwWrongType(name, "of type function", value);
}

function object<Given>(value: Given, name: string): NonNullable<Given> {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? value : binding.throwWrongType(name, "of type object", value);
}

function array<Given>(value: Given, name: string): NonNullable<Given> {
  return Array.isArray(value) ? value : binding.throwWrongType(name, "an instance of Array", value);
}

function integer(value: unknown, name: string, least = Number.MIN_SAFE_INTEGER, most = Number.MAX_SAFE_INTEGER): number {
  const given = number(value, name);
  if (!Number.isInteger(given)) outOfRange(name, "an integer", given);
  return given >= least && given <= most ? given : outOfRange(name, `>= ${least} && <= ${most}`, given);
}

function oneOf<Given>(value: Given, name: string, allowed: readonly unknown[]): Given {
  return allowed.includes(value) ? value : invalid(name, value, `must be one of: ${allowed.map((it) => binding.inspect(it)).join(", ")}`);
}

export = { array, boolean, func, integer, invalid, number, object, oneOf, outOfRange, string };
