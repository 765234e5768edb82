// What the modules in this folder get from the runtime.

declare module "node:internal/binding" {
  const binding: {
    inspect: { (value: unknown, options?: object): string; custom: symbol };
    format(...values: unknown[]): string;
    formatWithOptions(options: object, ...values: unknown[]): string;
    stripVTControlCharacters(text: string): string;
    /** The asynchronous context. */
    context(): unknown;
    setContext(context: unknown): void;
    /** How many columns of a terminal the text takes. */
    width(text: string): number;
    /** For a negated `errno`. */
    describeErrno(errno: number): [code: string, description: string];
    /** What an object was made as, such as `"Map"`; for a wrapper, the type of its primitive. */
    kindOf(value: unknown): string | undefined;
    /** Throws `ERR_INVALID_ARG_TYPE`. `expected` is, for example, `of type string`. */
    throwWrongType(name: string, expected: string, actual: unknown): never;
  };
  export = binding;
}

declare const process: {
  pid: number;
  arch: string;
  platform: string;
  stdout: unknown;
  env: Record<string, string | undefined>;
  noDeprecation?: boolean;
  stderr: { write(text: string | Uint8Array): boolean };
  argv: string[];
  cwd(): string;
  kill(pid: number, signal?: string | number): boolean;
  emitWarning(warning: string | Error, type?: string, code?: string): void;
  memoryUsage(): Record<string, number>;
  execPath: string;
  on(event: string, listener: AnyFunction): unknown;
  nextTick<Operands extends unknown[]>(callback: (...operands: Operands) => unknown, ...operands: Operands): void;
};
declare const console: { error(...values: unknown[]): void };
declare const TextEncoder: unknown;
declare const TextDecoder: unknown;

interface ErrorConstructor {
  captureStackTrace(target: object, above?: unknown): void;
}

/** A native operation: it runs on the thread pool if it is given a callback. */
interface Operation<Operands extends unknown[], Result> {
  (...operands: Operands): Result;
  (...operands: [...Operands, callback: (error: Error | null, result: Result) => void]): void;
}

/** State that only a native module understands. */
interface Opaque {
  readonly opaque: unique symbol;
}

/** The system's numbers. */
declare module "node:native/codes" {
  const codes: {
    errors(): [name: string, number: number, description: string][];
    signals(): [name: string, number: number][];
  };
  export = codes;
}

declare class Buffer extends Uint8Array {
  static alloc(size: number): Buffer;
  static concat(parts: Uint8Array[]): Buffer;
  static from(source: unknown, second?: unknown, third?: unknown): Buffer;
  static byteLength(data: unknown, encoding?: string): number;
  static isEncoding(name: string): boolean;
  toString(encoding?: string, start?: number, end?: number): string;
  subarray(start?: number, end?: number): Buffer;
  slice(start?: number, end?: number): Buffer;
  equals(other: Uint8Array): boolean;
  readUIntBE(offset: number, length: number): number;
}

/** A `StringDecoder`. */
interface TextSplicer {
  encoding: string;
  write(bytes: Uint8Array): string;
  end(): string;
}

interface AbortSignal {
  aborted: boolean;
  reason: unknown;
  addEventListener(type: "abort", listener: () => unknown, options: { once: true }): void;
  removeEventListener(type: "abort", listener: () => unknown): void;
}

interface Timer {
  ref(): Timer;
  unref(): Timer;
}
declare function queueMicrotask(callback: () => unknown): void;
declare function setTimeout(callback: () => unknown, delay?: number): Timer;
declare function setInterval(callback: () => unknown, delay?: number): Timer;
declare function setImmediate(callback: () => unknown): Timer;
declare function clearTimeout(timer: Timer): void;
declare function clearInterval(timer: Timer): void;
declare function clearImmediate(timer: Timer): void;
declare const performance: { now(): number };
declare function require(specifier: string): Record<string, (...operands: unknown[]) => unknown>;

declare class DOMException extends Error {
  constructor(message?: string, options?: string | { name?: string; cause?: unknown });
  readonly code: number;
}
