// What the compiler calls to apply decorators. Like TypeScript's own output, it uses the global `Object` and `Reflect`.

type Key = string | symbol;
type Members = Record<Key, unknown>;
type LegacyDecorator = ((target: object, key?: Key, detail?: unknown) => unknown) | undefined;

interface Access {
  has(object: Members): boolean;
  get?(object: Members): unknown;
  set?(object: Members, value: unknown): void;
}

/** What the decorators of one class share. */
interface Decorating {
  class: Callback;
  metadata: object | undefined;
  instanceExtras: Callback[];
  staticExtras: Callback[];
  classExtras: Callback[];
}

/** What the decorators of one element asked for. */
interface Decorated {
  descriptor: Members;
  initializers: Callback[];
  extras: Callback[];
}

function metadataKey(): symbol | undefined {
  return (Symbol as { metadata?: symbol }).metadata;
}

export function beginDecorating(target: Callback): Decorating {
  const key = metadataKey();
  const metadata = key === undefined ? undefined : Object.create(Object.getPrototypeOf(target)[key] ?? null);
  return { class: target, metadata, instanceExtras: [], staticExtras: [], classExtras: [] };
}

function requireFunction(value: unknown): Callback {
  if (typeof value !== "function") $throwAbout("Function expected", value);
  return value as Callback;
}

function callDecorator(decorator: unknown, value: unknown, context: object, extras: Callback[]): unknown {
  let done = false;
  const addInitializer = (initializer: unknown): void => {
    if (done) $throwAbout("Cannot add initializers after decoration has completed", undefined);
    $appendElement(extras, requireFunction(initializer));
  };
  const result = $call(decorator, undefined, value, { ...context, addInitializer });
  done = true;
  return result;
}

/** A private element brings its own `access`, and its functions in `own`. */
export function decorateElement(
  shared: Decorating,
  decorators: unknown[],
  kind: "method" | "getter" | "setter" | "field" | "accessor",
  name: Key,
  isStatic: boolean,
  access: Access | undefined,
  own: Members,
): Decorated {
  const isPrivate = access !== undefined;
  const home = isPrivate || kind === "field" ? undefined : isStatic ? shared.class : shared.class.prototype;
  const descriptor = home === undefined ? own : (Object.getOwnPropertyDescriptor(home, name) as Members);
  const reach: Access = access ?? {
    has: (object) => name in object,
    get: (object) => object[name],
    set: (object, value) => void (object[name] = value),
  };
  const hasStorage = kind === "field" || kind === "accessor";
  if (kind === "setter") delete reach.get;
  else if (!hasStorage) delete reach.set;
  const slot = kind === "getter" ? "get" : kind === "setter" ? "set" : "value";
  const extras = hasStorage ? [] : isStatic ? shared.staticExtras : shared.instanceExtras;
  const initializers: Callback[] = [];
  for (let index = decorators.length - 1; index >= 0; index--) {
    const value = kind === "accessor" ? { get: descriptor.get, set: descriptor.set } : descriptor[slot];
    const context = { kind, name, static: isStatic, private: isPrivate, access: { ...reach }, metadata: shared.metadata };
    const result = callDecorator(decorators[index], value, context, extras);
    if (result === undefined) continue;
    if (kind === "field") {
      $appendElement(initializers, requireFunction(result));
    } else if (kind !== "accessor") {
      descriptor[slot] = requireFunction(result);
    } else {
      if (typeof result !== "object" || result === null) $throwAbout("Object expected", result);
      const { get, set, init } = result as Members;
      if (get !== undefined) descriptor.get = requireFunction(get);
      if (set !== undefined) descriptor.set = requireFunction(set);
      if (init !== undefined) $appendElement(initializers, requireFunction(init));
    }
  }
  if (home !== undefined) Object.defineProperty(home, name, descriptor);
  return { descriptor, initializers, extras };
}

export function decorateClass(shared: Decorating, decorators: unknown[]): Callback {
  let target = shared.class;
  const context = { kind: "class", name: target.name, metadata: shared.metadata };
  for (let index = decorators.length - 1; index >= 0; index--) {
    const result = callDecorator(decorators[index], target, context, shared.classExtras);
    if (result !== undefined) target = requireFunction(result);
  }
  const key = metadataKey();
  if (key !== undefined && shared.metadata !== undefined) $defineKeyed(target, key, shared.metadata);
  return target;
}

export function runInitializers(receiver: unknown, initializers: Callback[]): void {
  for (let index = 0; index < initializers.length; index++) $call(initializers[index], receiver);
}

/** Passes a field's first value through what its decorators returned, the outermost first. */
export function initialValue(receiver: unknown, element: Decorated, first: unknown): unknown {
  let value = first;
  for (let index = element.initializers.length - 1; index >= 0; index--) {
    value = $call(element.initializers[index], receiver, value);
  }
  return value;
}

export function decorateLegacyMember(decorators: LegacyDecorator[], target: object, key: Key, isField: boolean): void {
  let descriptor: unknown = isField ? undefined : Object.getOwnPropertyDescriptor(target, key);
  for (let index = decorators.length - 1; index >= 0; index--) {
    const decorator = decorators[index];
    if (decorator) descriptor = decorator(target, key, descriptor) || descriptor;
  }
  if (descriptor) Object.defineProperty(target, key, descriptor);
}

export function decorateLegacyClass(decorators: LegacyDecorator[], original: object): object {
  let target = original;
  for (let index = decorators.length - 1; index >= 0; index--) {
    const decorator = decorators[index];
    if (decorator) target = decorator(target) || target;
  }
  return target;
}

export function parameterDecorator(index: number, decorator: NonNullable<LegacyDecorator>): LegacyDecorator {
  return (target, key) => void decorator(target, key, index);
}

/** Metadata is kept only if a library such as reflect-metadata has supplied `Reflect.metadata`. */
export function metadataDecorator(key: string, value: unknown): unknown {
  const reflect = Reflect as { metadata?: Callback };
  return typeof reflect.metadata === "function" ? reflect.metadata(key, value) : undefined;
}

/** The constructor that stands for a named type, given the value of that name: a class, an enum, or nothing. */
export function designType(value: unknown): unknown {
  if (typeof value === "function") return value;
  if (typeof value !== "object" || value === null) return Object;
  const members = Object.values(value);
  if (members.length > 0 && members.every((member) => typeof member === "string")) return String;
  return members.length > 0 && members.every((member) => `${member}` in value) ? Number : Object;
}
