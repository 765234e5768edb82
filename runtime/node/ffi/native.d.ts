// A signature is the kind of the result and then of each parameter, with commas between them.

declare module "node:native/ffi" {
  const native: {
    /** Gives a handle. `null` is the process itself. */
    open(path: string | null): bigint;
    find(library: bigint, symbol: string): bigint;
    close(library: bigint): void;
    /** A method passes `this` as its first argument. */
    bind(address: bigint, signature: string, isMethod: boolean): AnyFunction;
    /** Has what `bind` gave throw from now on. */
    revoke(bound: AnyFunction): void;
    /** A strict callback ends the process if it is misused. */
    register(signature: string, callback: AnyFunction, isStrict: boolean, holdsLoop?: boolean, owner?: object): [id: number, pointer: bigint, dispose: bigint];
    unregister(id: number): void;
    /** Says whether the callback still has its function. */
    setStrong(id: number, isStrong: boolean): boolean;
    memory: Record<string, AnyFunction>;
    copyOut(bytes: unknown, pointer: unknown): void;
  };
  export = native;
}

/** What `objects/types.rs` reads: addresses, offsets and sizes. */
type TypeRecord = { name: string; prototype: object } & Partial<
  Record<"parent" | "retain" | "release" | "size" | `count${"" | 32 | 64}` | `token${"Set" | "Get" | "Key"}` | `weak${"Size" | "Init" | "Get" | "Clear"}`, bigint>
>;

declare module "node:native/objects" {
  const objects: {
    configure(mode: string, scope: string, deathSignal: string): void;
    define(record: TypeRecord): number;
    /** If the object `reports`, `create` is a method, and its receiver is the function to report to. */
    construct(create: AnyFunction, prototype: object, reports: boolean, ...operands: unknown[]): object;
    wrap(type: number, address: bigint, isOwned: boolean): object | null;
    addressOf(wrapper: unknown): bigint;
    release(wrapper: unknown): void;
    stats(): { liveWrappers: number; canaryStates: number; canaryNativeDeaths: number };
  };
  export = objects;
}

/** The compiler writes it, from `package.json`. */
declare module "node:internal/ffi/lifetime" {
  const lifetime: { mode: "resurrecting" | "rooted" | "canary"; scope: "extended" | "all"; deathSignal: "token" | "weak" };
  export = lifetime;
}
