// What the modules in this folder get from the runtime.

declare module "node:internal/binding" {
  const binding: {
    inspect: { (value: unknown, options?: object): string; custom: symbol };
    format(...values: unknown[]): string;
    formatWithOptions(options: object, ...values: unknown[]): string;
    stripVTControlCharacters(text: string): string;
    /** What an object was made as, such as `"Map"`; for a wrapper, the type of its primitive. */
    kindOf(value: unknown): string | undefined;
    /** Throws `ERR_INVALID_ARG_TYPE`. `expected` is, for example, `of type string`. */
    throwWrongType(name: string, expected: string, actual: unknown): never;
  };
  export = binding;
}

declare const process: {
  pid: number;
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
