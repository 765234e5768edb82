// `v8.serialize` and `v8.deserialize`, in version 15 of V8's format, which Node reads and writes too.

import binding = require("node:internal/binding");

type Indexed = Record<PropertyKey, unknown>;
type ViewClass = (new (buffer: ArrayBuffer) => ArrayBufferView) | undefined;

const VERSION = 15;
/** Node writes a view itself, by its position here. */
const VIEWS = "Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float32Array Float64Array DataView Buffer BigInt64Array BigUint64Array Float16Array".split(" ");
/** The letter of each bit of a pattern's flags. */
const FLAGS = "gimyusldv";
const ERRORS: Record<string, ErrorConstructor> = { E: EvalError, R: RangeError, F: ReferenceError, S: SyntaxError, T: TypeError, U: URIError };

const isIndex = (key: string): boolean => `${Number(key) >>> 0}` === key;

class Writer {
  readonly chunks: Uint8Array[] = [Buffer.from([0xff, VERSION])];
  #length = 2;
  readonly #ids = new Map<unknown, number>();

  #raw(bytes: Uint8Array): void {
    this.chunks.push(bytes);
    this.#length += bytes.length;
  }

  /** A tag, if it is not empty, and numbers in groups of seven bits. */
  #tag(tag: string, ...numbers: number[]): void {
    const bytes = tag ? [tag.charCodeAt(0)] : [];
    for (let rest of numbers) {
      for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes.push((rest % 0x80) | 0x80);
      bytes.push(rest);
    }
    this.#raw(Uint8Array.from(bytes));
  }

  #double(tag: string, value: number): void {
    this.#tag(tag);
    this.#raw(new Uint8Array(Float64Array.of(value).buffer));
  }

  #bigint(tag: string, value: bigint): void {
    const words: bigint[] = [];
    for (let rest = value < 0n ? -value : value; rest > 0n; rest >>= 64n) words.push(rest);
    this.#tag(tag, words.length * 16 + (value < 0n ? 1 : 0));
    this.#raw(new Uint8Array(BigUint64Array.from(words).buffer));
  }

  #string(text: string): void {
    const isWide = /[\u0100-\uffff]/.test(text);
    const bytes = Buffer.from(text, isWide ? "utf16le" : "latin1");
    // Wide text starts at an even position.
    if (isWide && (this.#length + 1 + Math.ceil(bytes.length.toString(2).length / 7)) % 2 === 1) this.#tag("\0");
    this.#tag(isWide ? "c" : '"', bytes.length);
    this.#raw(bytes);
  }

  #properties(object: Indexed, keys: string[], end: string, ...counts: number[]): void {
    for (const key of keys) [isIndex(key) ? Number(key) : key, object[key]].forEach((it) => this.write(it));
    this.#tag(end, keys.length, ...counts);
  }

  #error(error: Error): void {
    this.#tag("r");
    this.#tag(Object.keys(ERRORS).find((tag) => ERRORS[tag].name === error.name) ?? "");
    for (const [tag, key] of [["m", "message"], ["s", "stack"], ["c", "cause"]] as const) {
      if (!Object.hasOwn(error, key)) continue;
      this.#tag(tag);
      this.write(key === "cause" ? error.cause : `${error[key]}`);
    }
    this.#tag(".");
  }

  #object(value: Indexed & Map<unknown, unknown>): void {
    const kind = binding.kindOf(value);
    switch (kind) {
      case "Object": this.#tag("o"); return this.#properties(value, Object.keys(value), "{");
      case "Date": return this.#double("D", Number(value));
      case "number": return this.#double("n", Number(value));
      case "boolean": return this.#tag(value.valueOf() ? "y" : "x");
      case "bigint": return this.#bigint("z", value.valueOf() as bigint);
      case "string": this.#tag("s"); return this.#string(`${value}`);
      case "Error": return this.#error(value as never);
      case "RegExp":
        this.#tag("R");
        this.#string(`${value.source}`);
        return this.#tag("", [...`${value.flags}`].reduce((bits, flag) => bits | (1 << FLAGS.indexOf(flag)), 0));
      case "Map":
      case "Set": {
        const items = kind === "Map" ? [...value].flat() : [...value];
        this.#tag(kind === "Map" ? ";" : "'");
        items.forEach((item) => this.write(item));
        return this.#tag(kind === "Map" ? ":" : ",", items.length);
      }
      case "ArrayBuffer": this.#tag("B", value.byteLength as number); return this.#raw(new Uint8Array(value as never));
    }
    if (ArrayBuffer.isView(value)) {
      this.#tag("\\", VIEWS.indexOf(value instanceof Buffer ? "Buffer" : value[Symbol.toStringTag]), value.byteLength);
      return this.#raw(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    }
    if (!Array.isArray(value) || kind !== "Array") throw new Error(`${typeof value === "function" ? value : `#<${value.constructor?.name}>`} could not be cloned.`);
    const keys = Object.keys(value);
    const isDense = keys.filter(isIndex).length === value.length;
    this.#tag(isDense ? "A" : "a", value.length);
    if (isDense) value.forEach((element) => this.write(element));
    this.#properties(value, isDense ? keys.slice(value.length) : keys, isDense ? "$" : "@", value.length);
  }

  write(value: unknown): void {
    if (value === undefined || value === null) return this.#tag(value === null ? "0" : "_");
    switch (typeof value) {
      case "boolean": return this.#tag(value ? "T" : "F");
      case "number": return Object.is(value, value | 0) ? this.#tag("I", ((value << 1) ^ (value >> 31)) >>> 0) : this.#double("N", value);
      case "bigint": return this.#bigint("Z", value);
      case "string": return this.#string(value);
      case "symbol": throw new Error(`${value.toString()} could not be cloned.`);
    }
    const id = this.#ids.get(value);
    if (id !== undefined) return this.#tag("^", id);
    this.#ids.set(value, this.#ids.size);
    this.#object(value as never);
  }
}

function damaged(): never {
  throw new Error("Unable to deserialize cloned data.");
}

class Reader {
  readonly #bytes: Buffer;
  #position = 2;
  readonly #objects: unknown[] = [];

  constructor(bytes: Buffer) {
    if (bytes[0] !== 0xff || !(bytes[1] >= 13 && bytes[1] <= VERSION)) throw new Error("Unable to deserialize cloned data due to invalid or unsupported version.");
    this.#bytes = bytes;
  }

  #take(count: number): Buffer {
    if (this.#position + count > this.#bytes.length) damaged();
    return this.#bytes.subarray(this.#position, (this.#position += count));
  }

  #copy(count: number): ArrayBuffer {
    return new Uint8Array(this.#take(count)).buffer;
  }

  #count(): number {
    let [total, scale, byte] = [0, 1, 0x80];
    for (; byte >= 0x80; scale *= 0x80) total += ((byte = this.#take(1)[0]) & 0x7f) * scale;
    return total;
  }

  #double(): number {
    return new Float64Array(this.#copy(8))[0];
  }

  #bigint(): bigint {
    const bits = this.#count();
    return new BigUint64Array(this.#copy(bits >> 1)).reduceRight((sum, word) => (sum << 64n) | word, 0n) * (bits & 1 ? -1n : 1n);
  }

  #keep<Made>(object: Made): Made {
    this.#objects.push(object);
    return object;
  }

  /** Calls `step` up to a closing tag, and skips the counts after that. */
  #until<Made>(end: string, counts: number, object: Made, step: (object: Made) => unknown): Made {
    while (this.#bytes[this.#position] !== end.charCodeAt(0)) step(object);
    for (this.#position++; counts > 0; counts--) this.#count();
    return object;
  }

  #properties(object: object, end: string, counts: number): object {
    const add = (): unknown => Object.defineProperty(object, this.read() as string, { value: this.read(), writable: true, enumerable: true, configurable: true });
    return this.#until(end, counts, object, add);
  }

  #error(): Error {
    return this.#until(".", 0, this.#keep(new Error()), (error) => {
      const tag = this.#take(1).toString("latin1");
      if (tag in ERRORS) return Object.setPrototypeOf(error, ERRORS[tag].prototype);
      return Object.defineProperty(error, { m: "message", s: "stack", c: "cause" }[tag] ?? damaged(), { value: this.read(), writable: true, configurable: true });
    });
  }

  #dense(length: number): object {
    const array: unknown[] = this.#keep([]);
    for (let index = 0; index < length; index++) {
      if (this.#bytes[this.#position] === 0x2d) [this.#position, array.length] = [this.#position + 1, index + 1];
      else array.push(this.read());
    }
    return this.#properties(array, "$", 2);
  }

  #view(name: string): ArrayBufferView {
    const [bytes, View] = [this.#copy(this.#count()), (globalThis as unknown as Record<string, ViewClass>)[name] ?? damaged()];
    return name === "Buffer" ? Buffer.from(bytes) : new View(bytes);
  }

  read(): unknown {
    const tag = this.#take(1).toString("latin1");
    switch (tag) {
      case "\0": return this.read();
      case "_": return undefined;
      case "0": return null;
      case "T": case "F": return tag === "T";
      case "I": { const zigzag = this.#count(); return (zigzag >>> 1) ^ -(zigzag & 1); }
      case "U": return this.#count();
      case "N": return this.#double();
      case "Z": return this.#bigint();
      case '"': case "c": case "S": return this.#take(this.#count()).toString(tag === "c" ? "utf16le" : tag === "S" ? "utf8" : "latin1");
      case "^": return this.#objects[this.#count()] ?? damaged();
      case "o": return this.#properties(this.#keep({}), "{", 1);
      case "A": return this.#dense(this.#count());
      case "a": return this.#properties(this.#keep(Object.assign([], { length: this.#count() })), "@", 2);
      case "D": return this.#keep(new Date(this.#double()));
      case "y": case "x": return this.#keep(Object(tag === "y"));
      case "n": return this.#keep(Object(this.#double()));
      case "z": return this.#keep(Object(this.#bigint()));
      case "s": return this.#keep(Object(this.read()));
      case "R": { const [source, bits] = [`${this.read()}`, this.#count()]; return this.#keep(new RegExp(source, FLAGS.replace(/./g, (flag, at: number) => (bits & (1 << at) ? flag : "")))); }
      case ";": return this.#until(":", 1, this.#keep(new Map()), (map) => map.set(this.read(), this.read()));
      case "'": return this.#until(",", 1, this.#keep(new Set()), (set) => set.add(this.read()));
      case "B": return this.#keep(this.#copy(this.#count()));
      case "\\": return this.#keep(this.#view(VIEWS[this.#count()]));
      case "r": return this.#error();
      default: return damaged();
    }
  }
}

export = {
  serialize(value: unknown): Buffer {
    const writer = new Writer();
    writer.write(value);
    return Buffer.concat(writer.chunks);
  },
  deserialize(view: ArrayBufferView): unknown {
    if (!ArrayBuffer.isView(view)) binding.throwWrongType("buffer", "an instance of Buffer, TypedArray, or DataView", view);
    return new Reader(Buffer.from(view.buffer, view.byteOffset, view.byteLength)).read();
  },
};
