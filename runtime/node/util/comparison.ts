// Deep equality, for `node:assert` and `util.isDeepStrictEqual`.

import binding = require("node:internal/binding");

type Indexed = Record<PropertyKey, unknown>;
type Collection = Map<unknown, unknown>;
/** `partial` asks whether the right is part of the left; `structural` is `strict` without prototypes. */
type Mode = "loose" | "strict" | "structural" | "partial";

const { propertyIsEnumerable, toString } = Object.prototype;
const WRAPPERS = ["Date", "number", "string", "boolean", "bigint", "symbol"];

const isObject = (value: unknown): value is Indexed => typeof value === "object" && value !== null;
const isIndex = (key: PropertyKey): boolean => typeof key === "string" && `${Number(key) >>> 0}` === key;

function kindOf(object: object): string {
  const kind = Array.isArray(object) ? "Array" : (binding.kindOf(object) ?? "");
  return kind === "Proxy" || kind === "Branded" ? "Object" : kind;
}

function bytesOf(object: object): Buffer {
  return ArrayBuffer.isView(object) ? Buffer.from(object.buffer, object.byteOffset, object.byteLength) : Buffer.from(object);
}

class Comparison {
  readonly #mode: Mode;
  /** The pairs that are being compared already, which count as equal. */
  readonly #open = new Map<object, object[]>();

  constructor(mode: Mode) {
    this.#mode = mode;
  }

  equal(left: unknown, right: unknown): boolean {
    if (Object.is(left, right)) return true;
    if (!isObject(left) || !isObject(right)) return this.#mode === "loose" && !isObject(left) && !isObject(right) && left == right;
    if (this.#mode === "strict" && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false;
    const kind = kindOf(left);
    if (kind !== kindOf(right) || toString.call(left) !== toString.call(right)) return false;
    const partners = this.#open.get(left) ?? [];
    this.#open.set(left, partners);
    if (partners.includes(right)) return true;
    partners.push(right);
    const result = this.#haveEqualContents(left, right, kind) && this.#haveEqualProperties(left, right, kind);
    partners.pop();
    return result;
  }

  #keys(object: object, kind: string): PropertyKey[] {
    // The elements of a typed array have been compared. Listing a long one would cost far more than that did.
    const length = kind === "TypedArray" ? (object as Uint8Array).length : 0;
    const names = length > 1024 ? [] : Object.keys(object).slice(length);
    if (this.#mode === "loose") return names;
    const symbols = Object.getOwnPropertySymbols(object).filter((key) => propertyIsEnumerable.call(object, key));
    return [...(this.#mode === "partial" && kind === "Array" ? names.filter((key) => !isIndex(key)) : names), ...symbols];
  }

  #haveEqualProperties(left: Indexed, right: Indexed, kind: string): boolean {
    const keys = this.#keys(right, kind);
    if (this.#mode !== "partial" && keys.length !== this.#keys(left, kind).length) return false;
    return keys.every((key) => propertyIsEnumerable.call(left, key) && this.equal(left[key], right[key]));
  }

  /** Compares what objects hold apart from their enumerable properties. */
  #haveEqualContents(left: Indexed, right: Indexed, kind: string): boolean {
    const isPartial = this.#mode === "partial";
    const agree = (...keys: string[]): boolean => keys.every((key) => (isPartial && !right[key]) || this.equal(left[key], right[key]));
    if (WRAPPERS.includes(kind)) return Object.is(left.valueOf(), right.valueOf());
    if (isPartial && (kind === "Array" || kind === "TypedArray")) return this.#hasInOrder(left as never, right as never);
    if (kind === "TypedArray" && this.#mode === "loose") return left.length === right.length && (left as unknown as number[]).every((it, index) => it === right[index]);
    if (kind.endsWith("ArrayBuffer") || kind === "TypedArray" || kind === "DataView") return bytesOf(left).equals(bytesOf(right));
    switch (kind) {
      case "Array":
        return agree("length");
      case "RegExp":
        return agree("source", "flags", "lastIndex");
      case "Error":
        return agree("name", "message", "cause", "errors") && (isPartial || "cause" in left === "cause" in right);
      case "Map":
      case "Set":
        return this.#haveEqualEntries(left as never, right as never);
      default:
        if (left[Symbol.toStringTag] === "KeyObject") return (left.equals as (other: unknown) => boolean)(right);
        return !kind.startsWith("Weak") && kind !== "Promise" && (left[Symbol.toStringTag] !== "URL" || agree("href"));
    }
  }

  #hasInOrder(all: unknown[], wanted: unknown[]): boolean {
    let found = 0;
    for (const element of all) if (found < wanted.length && this.equal(element, wanted[found])) found++;
    return found === wanted.length;
  }

  /** For two Maps or two Sets, in any order. */
  #haveEqualEntries(left: Collection, right: Collection): boolean {
    const unmatched = new Map(left.entries());
    const take = ([key, value]: [unknown, unknown]): boolean => {
      if (unmatched.has(key) && this.equal(unmatched.get(key), value)) return unmatched.delete(key);
      const match = unmatched.entries().find((other) => this.equal(other[0], key) && this.equal(other[1], value));
      return match !== undefined && unmatched.delete(match[0]);
    };
    return (this.#mode === "partial" || left.size === right.size) && right.entries().every(take);
  }
}

const areEqual = (left: unknown, right: unknown, mode: Mode): boolean => new Comparison(mode).equal(left, right);

export = {
  areEqual,
  isDeepStrictEqual: (left: unknown, right: unknown, skipPrototype?: boolean): boolean => areEqual(left, right, skipPrototype ? "structural" : "strict"),
};
