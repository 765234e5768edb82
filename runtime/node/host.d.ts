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
  stderr: { write(text: string): boolean };
  cwd(): string;
  nextTick<Operands extends unknown[]>(callback: (...operands: Operands) => unknown, ...operands: Operands): void;
};
declare const TextEncoder: unknown;
declare const TextDecoder: unknown;

interface ErrorConstructor {
  captureStackTrace(target: object, above?: unknown): void;
}

/** A negative number is a failure, which `describeError` explains. */
declare module "node:internal/system" {
  const system: {
    constants: Record<string, number>;
    describeError(failure: number): [code: string, description: string];
    open(path: string, flags: number, mode: number): number;
    close(descriptor: number): number;
    /** A negative position is the file's own. */
    read(descriptor: number, bytes: Uint8Array, position: number): number;
    write(descriptor: number, bytes: Uint8Array, position: number): number;
    readAll(descriptor: number): Buffer | number;
    stat(file: string | number, follow: boolean): number[] | number;
    readdir(path: string): [name: string, format: number][] | number;
    change(call: "access" | "chmod" | "mkdir" | "rmdir" | "truncate" | "unlink", path: string, operand: number): number;
    relate(call: "copyfile" | "link" | "rename" | "symlink", from: string, to: string): number;
    derive(call: "mkdtemp" | "readlink" | "realpath", path: string): string | number;
    isTerminal(descriptor: number): boolean;
    /** The fields of `uname`. */
    identity(): string[];
    memory(free: boolean): number;
    parallelism(): number;
    home(): string;
  };
  export = system;
}

declare module "node:internal/url" {
  const parser: {
    parse(input: string, base: string | undefined): string[] | undefined;
    update(href: string, part: string, value: string): string[] | undefined;
    parseQuery(query: string): [string, string][];
    escapeQuery(text: string): string;
    fileUrl(path: string): string;
  };
  export = parser;
}

declare module "node:internal/crypto" {
  const native: {
    algorithms(): string[];
    start(algorithm: string): object | undefined;
    copy(state: object): object;
    blockSize(state: object): number;
    update(state: object, bytes: Uint8Array): void;
    finish(state: object): Buffer;
    randomize(bytes: Uint8Array): void;
    /** In a time that does not depend on the contents. */
    equal(left: Uint8Array, right: Uint8Array): boolean;
  };
  export = native;
}

declare class Buffer extends Uint8Array {
  static alloc(size: number): Buffer;
  static concat(parts: Uint8Array[]): Buffer;
  static from(source: unknown, second?: unknown, third?: unknown): Buffer;
  static isEncoding(name: string): boolean;
  toString(encoding?: string, start?: number, end?: number): string;
  subarray(start?: number, end?: number): Buffer;
  slice(start?: number, end?: number): Buffer;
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
  unref(): Timer;
}
declare function setTimeout(callback: () => unknown, delay?: number): Timer;
declare function setInterval(callback: () => unknown, delay?: number): Timer;
declare function setImmediate(callback: () => unknown): Timer;
declare function clearTimeout(timer: Timer): void;
declare function clearInterval(timer: Timer): void;
declare function clearImmediate(timer: Timer): void;
declare const performance: { now(): number };
declare function require(specifier: string): Record<string, (...operands: unknown[]) => unknown>;
