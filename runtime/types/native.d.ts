/** Reference-counted C types as classes, and callbacks that any thread may call. See `docs/native.md`. */
declare module "perry:native" {
  type NumberType = "char" | "float" | "double" | `${"int" | "uint" | "i" | "u"}${8 | 16 | 32}` | `${"float" | "f"}${32 | 64}`;
  type BigIntType = `${"int" | "uint" | "i" | "u"}64`;
  type PointerType = "pointer" | "ptr" | "buffer" | "arraybuffer" | "function";
  type StringType = "string" | "str";

  /** Disposing of a wrapper releases its object now. */
  export interface Wrapper extends Disposable {}
  export type NativeClass<Instance = Wrapper> = abstract new (...operands: never) => Instance;

  /** An object that comes with a reference, where its class alone stands for one that is only lent. */
  export interface Owned<Type extends NativeClass | "this" = NativeClass | "this"> {
    readonly type: Type;
  }

  /** In a type's description, `"this"` is that type. */
  export type ArgumentType = NumberType | BigIntType | PointerType | StringType | "bool" | NativeClass | "this" | Owned;

  export interface Signature {
    readonly arguments?: readonly ArgumentType[];
    readonly return?: ArgumentType | "void";
  }

  /** What JavaScript gets for a type. */
  export type Received<Type, Self = never> = Type extends NumberType ? number
    : Type extends BigIntType | PointerType ? bigint
    : Type extends StringType ? string | null
    : Type extends "bool" ? boolean
    : Type extends "this" ? Self | null
    : Type extends NativeClass<infer Instance> ? Instance | null
    : Type extends Owned<infer Inner> ? Received<Inner, Self>
    : void;

  /** What it may pass for one. */
  export type Passed<Type, Self = never> = Type extends PointerType | StringType
    ? bigint | string | ArrayBuffer | ArrayBufferView | null | undefined
    : Received<Type, Self>;

  type ArgumentsOf<Given> = Given extends { arguments: infer Types extends readonly unknown[] } ? Types : [];
  type ResultOf<Given> = Given extends { return: infer Type } ? Type : "void";
  type AllPassed<Types extends readonly unknown[], Self> = { -readonly [Index in keyof Types]: Passed<Types[Index], Self> };
  type AllReceived<Types extends readonly unknown[]> = { -readonly [Index in keyof Types]: Received<Types[Index]> };

  export type NativeFunction<Given, Self = never> = (...operands: AllPassed<ArgumentsOf<Given>, Self>) => Received<ResultOf<Given>, Self>;
  export type CallbackFunction<Given> = (
    ...operands: AllReceived<ArgumentsOf<Given>>
  ) => ResultOf<Given> extends PointerType | StringType ? bigint | null : Received<ResultOf<Given>>;

  /** The name of a function in the library, or the address of any. */
  export type NativeSymbol = string | bigint;

  export interface Creator {
    readonly symbol: NativeSymbol;
    readonly arguments?: readonly ArgumentType[];
  }

  export interface TypeDescription {
    readonly name: string;
    /** The type inherits its methods, and whatever this description leaves out but for the ways to create one. */
    readonly extends?: NativeClass;
    /** `void retain(T *)`. */
    readonly retain?: NativeSymbol;
    /** `void release(T *)`. */
    readonly release?: NativeSymbol;
    /** `unsigned count(T *)`, or where the count is in the object. Its size is 4 bytes by default. */
    readonly count?: NativeSymbol | { readonly offset: number; readonly size?: 4 | 8 };
    /** `void set(T *, key, void *data, void (*destroy)(void *data))` and `void *get(T *, key)`. */
    readonly token?: { readonly set: NativeSymbol; readonly get: NativeSymbol; readonly key: number | bigint };
    /** For a weak reference `W` of `size` bytes: `void init(W *, T *)`, `T *get(W *)`, which retains, and `void clear(W *)`. */
    readonly weak?: { readonly size: number; readonly init: NativeSymbol; readonly get: NativeSymbol; readonly clear: NativeSymbol };
    /** About how many bytes an object keeps, so that large ones are collected sooner. */
    readonly size?: number;
    /** What `new` calls. It gives an object with a reference. */
    readonly create?: Creator;
    /** The same for a subclass. It first takes `void (*report)(T *)`, which the object must call as it dies. */
    readonly createExtended?: Creator;
    /** Each takes the object before its listed arguments. */
    readonly methods?: Readonly<Record<string, Signature & { readonly symbol: NativeSymbol }>>;
  }

  type MethodsOf<Description> = Description extends { methods: infer Methods } ? Methods : unknown;
  export type InstanceOf<Description> = (Description extends { extends: NativeClass<infer Parent> } ? Parent : Wrapper) & {
    [Name in keyof MethodsOf<Description>]: NativeFunction<MethodsOf<Description>[Name], InstanceOf<Description>>;
  };
  type CreatorOf<Description> = Description extends { create: infer Given } | { createExtended: infer Given } ? Given : unknown;
  export type ClassOf<Description> = new (...operands: AllPassed<ArgumentsOf<CreatorOf<Description>>, Wrapper>) => InstanceOf<Description>;

  export interface Library {
    symbol(name: string): bigint;
    function<const Given extends Signature = Record<never, never>>(symbol: NativeSymbol, signature?: Given): NativeFunction<Given>;
    /** Throws if the type lacks what the program's lifetime mode needs. */
    defineType<const Description extends TypeDescription>(description: Description): ClassOf<Description>;
  }

  /** Dispose of one only if native code has not been given `destroy`. */
  export interface Callback extends Disposable {
    readonly pointer: bigint;
    /** A C function that frees the callback, and ignores its arguments. Its owner calls it once, on any thread. */
    readonly destroy: bigint;
  }

  export interface CallbackOptions {
    /** The event loop goes on until the callback is freed. */
    readonly keepAlive?: boolean;
    /** The function lives only as long as this wrapper's state, so it may refer to the wrapper without leaking it. */
    readonly owner?: Wrapper;
  }

  export interface WrapperLifetimeStats {
    mode: "resurrecting" | "rooted" | "canary";
    scope: "extended" | "all";
    deathSignal: "token" | "weak";
    liveWrappers: number;
    canaryStates: number;
    canaryNativeDeaths: number;
  }

  /** `null` is the process itself. */
  export function open(path: string | null): Library;
  export function owned<const Type extends NativeClass | "this">(type: Type): Owned<Type>;
  export function wrap<Instance>(type: NativeClass<Instance> | Owned<NativeClass<Instance & Wrapper>>, address: bigint): Instance | null;
  export function addressOf(wrapper: Wrapper): bigint;
  export function createCallback<const Given extends Signature>(signature: Given, callback: CallbackFunction<Given>, options?: CallbackOptions): Callback;
  export function getWrapperLifetimeStats(): WrapperLifetimeStats;
}
