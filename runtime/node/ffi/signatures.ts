// `node:internal/ffi/signatures`: from the descriptions of C functions to what the native half reads.

import errors = require("node:internal/errors");
import native = require("node:native/ffi");

/** Each kind, and then its other names. */
const SPELLINGS = [
  "void", "int8 i8", "uint8 u8 bool", "int16 i16", "uint16 u16", "int32 i32", "uint32 u32", "int64 i64", "uint64 u64",
  "float32 f32 float", "float64 f64 double", "pointer ptr string str buffer arraybuffer function",
];
const KINDS = new Map(SPELLINGS.map((line) => line.split(" ")).flatMap((names) => names.map((name) => [name, names[0]])));
KINDS.set("char", process.arch === "arm64" ? "uint8" : "int8");

function wrongType(message: string): never {
  throw errors.coded(new TypeError(message), "ERR_INVALID_ARG_TYPE");
}

function wrongValue(message: string): never {
  throw errors.coded(new TypeError(message), "ERR_INVALID_ARG_VALUE");
}

function isRecord(value: unknown): value is Settings {
  return Object(value) === value && !Array.isArray(value);
}

/** A string that C can take. */
function text(value: unknown, subject: string, complain = wrongType): string {
  if (typeof value !== "string") complain(`${subject} must be a string`);
  return (value as string).includes("\0") ? wrongValue(`${subject} must not contain null bytes`) : (value as string);
}

function open(path: unknown): bigint {
  if (path !== null && typeof path !== "string") wrongType("Library path must be a string or null");
  return native.open(path === null ? null : text(path, "Library path"));
}

function scalarKind(type: unknown, subject: string): string {
  return KINDS.get(text(type, subject, wrongValue)) ?? wrongValue(`Unsupported FFI type: ${type}`);
}

/** The kind of the result, and then of each parameter. */
function kindsOf(name: string, signature: Settings, kindOf = scalarKind): string[] {
  const result = "return" in signature ? kindOf(signature.return, `Return value type of function ${name}`) : "void";
  const types: unknown = "arguments" in signature ? signature.arguments : [];
  if (!Array.isArray(types)) wrongValue(`Arguments list of function ${name} must be an array`);
  const parameters = Array.from(types, (type, index) => {
    const subject = `Argument ${index} of function ${name}`;
    const kind = kindOf(type, subject);
    return kind === "void" ? wrongValue(`${subject} must not be 'void'; use an empty array for no-argument functions`) : kind;
  });
  return [result, ...parameters];
}

function bind(name: string, address: bigint, kinds: string[], isMethod = false): AnyFunction {
  const length = kinds.length - (isMethod ? 2 : 1);
  return Object.defineProperties(native.bind(address, kinds.join(), isMethod), { length: { value: length }, name: { value: name } });
}

export = { bind, isRecord, kindsOf, open, scalarKind, text, wrongType, wrongValue };
