// `perry:native`: reference-counted C types as classes. Its typings are `runtime/types/native.d.ts`.

import lifetime = require("node:internal/ffi/lifetime");
import native = require("node:native/ffi");
import objects = require("node:native/objects");
import signatures = require("node:internal/ffi/signatures");
import validate = require("node:internal/validate");

const { isRecord, wrongValue } = signatures;
const RICHER_KINDS = new Map([["bool", "boolean"], ["string", "text"], ["str", "text"]]);
const TYPE_KEYS = ["name", "extends", "retain", "release", "count", "token", "weak", "size", "create", "createExtended", "methods"];

/** The id and the description of each class that `defineType` has made. */
const defined = new Map<unknown, { id: number; record: TypeRecord }>();

objects.configure(lifetime.mode, lifetime.scope, lifetime.deathSignal);

/** In a signature, an object that comes with a reference. */
class Owned {
  type: unknown;

  constructor(type: unknown) {
    this.type = type;
  }
}

function owned(type: unknown): Owned {
  return new Owned(type);
}

/** A class that extends a native one stands for that. */
function typeId(type: unknown, subject: string): number {
  for (let each = type; typeof each === "function"; each = Object.getPrototypeOf(each)) {
    const known = defined.get(each);
    if (known) return known.id;
  }
  return wrongValue(`${subject} must be a class that defineType made`);
}

/** `self` is what the type `"this"` stands for. */
function kindsOf(name: string, signature: Settings, self?: unknown): string[] {
  const idOf = (type: unknown, subject: string): number => typeId(type === "this" ? self : type, subject);
  return signatures.kindsOf(name, signature, (type, subject) => {
    if (type instanceof Owned) return `owned ${idOf(type.type, subject)}`;
    if (type === "this" || typeof type === "function") return `borrowed ${idOf(type, subject)}`;
    return RICHER_KINDS.get(type as string) ?? signatures.scalarKind(type, subject);
  });
}

/** A misspelt key would otherwise change what C is given. */
function shaped(value: unknown, name: string, keys: string[]): Settings {
  const stray = Object.keys(validate.object(value, name)).find((key) => !keys.includes(key));
  return stray === undefined ? (value as Settings) : wrongValue(`${name} has the unknown key "${stray}"; it may have ${keys.join(", ")}`);
}

function word(value: unknown, name: string): bigint {
  if (typeof value !== "bigint") return BigInt(validate.integer(value, name, 0));
  return BigInt.asUintN(64, value) === value ? value : validate.outOfRange(name, ">= 0 && < 2 ** 64", value);
}

function requireWhatTheModeNeeds(record: TypeRecord, reportsItself: boolean): void {
  const { mode, scope } = lifetime;
  const lack = (what: string): never => wrongValue(`The type ${record.name} needs ${what}, because wrapperLifetime has the mode "${mode}"`);
  if (mode !== "canary" && (record.count ?? record.count32 ?? record.count64) === undefined) lack("a count");
  const hasSignal = record.tokenSet !== undefined || record.weakInit !== undefined || (reportsItself && scope === "extended");
  if (mode === "canary" && !hasSignal) lack("a death signal (token or weak)");
}

/** It is never unloaded, since its objects and their threads may outlast the isolate. */
class Library {
  #handle: bigint;

  constructor(path: unknown) {
    this.#handle = signatures.open(path);
  }

  symbol(name: unknown): bigint {
    return native.find(this.#handle, signatures.text(name, "Symbol name"));
  }

  #address(symbol: unknown, name: string): bigint {
    if (typeof symbol === "bigint" && symbol !== 0n) return word(symbol, name);
    return typeof symbol === "string" ? this.symbol(symbol) : validate.invalid(name, symbol, "must be the name or the address of a function");
  }

  function(symbol: unknown, signature: unknown = {}): AnyFunction {
    return signatures.bind(`${symbol}`, this.#address(symbol, "symbol"), kindsOf(`${symbol}`, shaped(signature, "signature", ["arguments", "return"])));
  }

  /** What the description adds to that of its parent. */
  #read({ name, retain, release, count, token, weak, size, extends: parent }: Settings): Partial<TypeRecord> {
    const record: Partial<TypeRecord> = {};
    const address = (symbol: unknown, key: string): bigint => this.#address(symbol, `${name}.${key}`);
    if (retain !== undefined || !parent) record.retain = address(retain, "retain");
    if (release !== undefined || !parent) record.release = address(release, "release");
    if (size !== undefined) record.size = word(size, `${name}.size`);
    if (count !== undefined) Object.assign(record, { count: undefined, count32: undefined, count64: undefined });
    if (isRecord(count)) {
      const bytes = validate.oneOf(shaped(count, `${name}.count`, ["offset", "size"]).size ?? 4, `${name}.count.size`, [4, 8]);
      if (count.offset % bytes > 0) validate.invalid(`${name}.count.offset`, count.offset, `must be a multiple of ${bytes}`);
      record[bytes === 4 ? "count32" : "count64"] = word(count.offset, `${name}.count.offset`);
    } else if (count !== undefined) record.count = address(count, "count");
    if (token !== undefined) {
      const { set, get, key } = shaped(token, `${name}.token`, ["set", "get", "key"]);
      Object.assign(record, { tokenSet: address(set, "token.set"), tokenGet: address(get, "token.get"), tokenKey: word(key, `${name}.token.key`) });
    }
    if (weak !== undefined) {
      const { init, get, clear } = shaped(weak, `${name}.weak`, ["size", "init", "get", "clear"]);
      const weakSize = BigInt(validate.integer(weak.size, `${name}.weak.size`, 1, 4096));
      Object.assign(record, { weakSize, weakInit: address(init, "weak.init"), weakGet: address(get, "weak.get"), weakClear: address(clear, "weak.clear") });
    }
    return record;
  }

  defineType(given: unknown): unknown {
    const description = shaped(given, "description", TYPE_KEYS);
    const name = validate.string(description.name, "description.name");
    const parent = description.extends === undefined ? undefined : (defined.get(description.extends) ?? wrongValue(`${name}.extends must be a class that defineType made`));
    const creators: Record<string, AnyFunction | undefined> = {};
    const Type = class {
      constructor(...operands: unknown[]) {
        const reports = new.target !== Type && creators.createExtended !== undefined;
        const create = reports ? creators.createExtended : creators.create;
        if (create === undefined) throw new TypeError(`${name} cannot be constructed, since its description has no "create"`);
        return objects.construct(create, new.target.prototype, reports, ...operands);
      }
    };
    Object.defineProperty(Type, "name", { value: name });
    if (parent) {
      Object.setPrototypeOf(Type, description.extends);
      Object.setPrototypeOf(Type.prototype, parent.record.prototype);
    } else {
      Object.defineProperty(Type.prototype, Symbol.dispose, { value: dispose, writable: true, configurable: true });
    }
    const record = { ...parent?.record, ...this.#read(description), name, prototype: Type.prototype, parent: parent && BigInt(parent.id) };
    requireWhatTheModeNeeds(record, description.createExtended !== undefined);
    defined.set(Type, { id: objects.define(record), record });

    const bind = (key: string, definition: Settings, adjust: (kinds: string[]) => void, isMethod: boolean): AnyFunction => {
      const kinds = kindsOf(`${name}.${key}`, definition, Type);
      adjust(kinds);
      return signatures.bind(key, this.#address(definition.symbol, `${name}.${key}.symbol`), kinds, isMethod);
    };
    const id = typeId(Type, name);
    for (const [key, ...leading] of [["create"], ["createExtended", "pointer"]]) {
      if (description[key] === undefined) continue;
      const definition = shaped(description[key], `${name}.${key}`, ["symbol", "arguments"]);
      creators[key] = bind(key, definition, (kinds) => kinds.splice(0, 1, `owned ${id}`, ...leading), leading.length > 0);
    }
    for (const [key, method] of Object.entries(validate.object(description.methods ?? {}, `${name}.methods`))) {
      const definition = shaped(method, `${name}.${key}`, ["symbol", "arguments", "return"]);
      const value = bind(key, definition, (kinds) => kinds.splice(1, 0, `borrowed ${id}`), true);
      Object.defineProperty(Type.prototype, key, { value, writable: true, configurable: true });
    }
    return Type;
  }
}

function dispose(this: object): void {
  objects.release(this);
}

function open(path: unknown): Library {
  return new Library(path);
}

function wrap(type: unknown, address: unknown): object | null {
  const isOwned = type instanceof Owned;
  if (typeof address !== "bigint") signatures.wrongType("The address must be a bigint");
  return objects.wrap(typeId(isOwned ? type.type : type, "The type"), word(address, "address"), isOwned);
}

function createCallback(signature: unknown, callback: AnyFunction, options: unknown = {}): object {
  const kinds = kindsOf("<callback>", shaped(signature, "signature", ["arguments", "return"]));
  const { keepAlive = false, owner } = shaped(options, "options", ["keepAlive", "owner"]);
  return handleOf(native.register(kinds.join(), validate.func(callback, "callback"), false, validate.boolean(keepAlive, "options.keepAlive"), owner));
}

/** Apart from `createCallback`, so that it captures neither the function nor its owner. */
function handleOf([id, pointer, destroy]: [number, bigint, bigint]): object {
  return { pointer, destroy, [Symbol.dispose]: (): void => native.unregister(id) };
}

function getWrapperLifetimeStats(): object {
  return { ...lifetime, ...objects.stats() };
}

export = { addressOf: objects.addressOf, createCallback, getWrapperLifetimeStats, open, owned, wrap };
