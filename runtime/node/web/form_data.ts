// `node:internal/web/form_data`, with its encoding as `multipart/form-data`.

import blobs = require("node:internal/web/blob");
import targets = require("node:internal/events/target");

const { Blob, File } = blobs;
type Entry = [name: string, value: string | InstanceType<typeof File>];

/** Packages have blobs of their own. */
const isBlobLike = (value: Untyped): boolean => value instanceof Blob || (/^(Blob|File)$/.test(value?.[Symbol.toStringTag]) && typeof value.stream === "function");

function toEntry(method: string, name: unknown, value: Untyped, filename: unknown): Entry {
  const key = `${name}`.toWellFormed();
  if (!isBlobLike(value)) {
    if (filename !== undefined) throw new TypeError(`FormData.${method}: Expected value ("${value}") to be an instance of Blob.`);
    return [key, `${value}`.toWellFormed()];
  }
  if (!(value instanceof Blob) || (value instanceof File && filename === undefined)) return [key, value];
  return [key, new File([value], `${filename ?? "blob"}`, { type: value.type, lastModified: (value as Untyped).lastModified })];
}

class FormData {
  #entries: Entry[] = [];

  append(name: string, value: unknown, filename?: string): void {
    this.#entries.push(toEntry("append", name, value, filename));
  }

  set(name: string, value: unknown, filename?: string): void {
    const entry = toEntry("set", name, value, filename);
    const index = this.#entries.findIndex(([key]) => key === entry[0]);
    this.delete(name);
    this.#entries.splice(index < 0 ? this.#entries.length : index, 0, entry);
  }

  delete(name: string): void { this.#entries = this.#entries.filter(([key]) => key !== `${name}`); }
  get(name: string): Entry[1] | null { return this.#entries.find(([key]) => key === `${name}`)?.[1] ?? null; }
  getAll(name: string): Entry[1][] { return this.#entries.filter(([key]) => key === `${name}`).map(([, value]) => value); }
  has(name: string): boolean { return this.get(name) !== null; }
  entries(): IteratorObject<Entry> { return this.#entries.values().map(([key, value]) => [key, value]); }
  keys(): IteratorObject<string> { return FormData.prototype.entries.call(this).map(([key]) => key); }
  values(): IteratorObject<Entry[1]> { return FormData.prototype.entries.call(this).map(([, value]) => value); }
  [Symbol.iterator](): IteratorObject<Entry> { return FormData.prototype.entries.call(this); }

  forEach(callback: AnyFunction, receiver?: unknown): void {
    for (const [key, value] of this) callback.call(receiver, value, key, this);
  }
}

targets.describe({ FormData: [FormData, (form) => Object.fromEntries([...form.keys()].map((key) => [key, form.getAll(key).length > 1 ? form.getAll(key) : form.get(key)]))] });

const withLineBreaks = (text: string): string => text.replace(/\r\n|\r|\n/g, "\r\n");
const quote = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** The parts of a body, and its type. */
function encode(form: Iterable<Entry>): [parts: Untyped[], type: string] {
  const boundary = `----formdata-undici-0${String(Math.floor(Math.random() * 1e11)).padStart(11, "0")}`;
  const parts = [...form].flatMap(([name, value]): unknown[] => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(withLineBreaks(name))}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${withLineBreaks(value)}\r\n`];
    return [`${head}${value.name ? `; filename=${quote(value.name)}` : ""}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`, value, "\r\n"];
  });
  return [[...parts, `--${boundary}--\r\n`], `multipart/form-data; boundary=${boundary}`];
}

function parameter(header: string, name: string): string | undefined {
  const found = [...header.matchAll(/;\s*([^\s=;]+)=(?:"([^"]*)"|([^;\s]*))/g)].find(([, key]) => key.toLowerCase() === name);
  return (found?.[2] ?? found?.[3])?.replace(/%0A|%0D|%22/g, decodeURIComponent);
}

function decode(bytes: Untyped, type: string): FormData {
  const form = new FormData();
  const malformed = (): Error => new TypeError("Failed to parse body as FormData.");
  if (/^application\/x-www-form-urlencoded\s*(;|$)/i.test(type)) {
    for (const [name, value] of new (require("node:internal/url/whatwg") as Untyped).URLSearchParams(bytes.toString())) form.append(name, value);
    return form;
  }
  if (!/^multipart\/form-data\s*(;|$)/i.test(type)) throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  const delimiter = `--${parameter(type, "boundary")}`;
  for (let at = bytes.indexOf(delimiter); ; ) {
    if (at < 0) throw malformed();
    at += delimiter.length;
    if (bytes.toString("latin1", at, at + 2) === "--") return form;
    const headEnd = bytes.indexOf("\r\n\r\n", at);
    const end = headEnd < 0 ? -1 : bytes.indexOf(`\r\n${delimiter}`, headEnd + 2);
    const head: string = end < 0 ? "" : bytes.toString("utf8", at, headEnd);
    const header = (name: string): string | undefined => head.split("\r\n").find((line) => line.toLowerCase().startsWith(`${name}:`))?.slice(name.length + 1).trim();
    const disposition = header("content-disposition") ?? "";
    const [name, extended] = [parameter(disposition, "name"), parameter(disposition, "filename*")];
    if (name === undefined) throw malformed();
    const filename = extended === undefined ? parameter(disposition, "filename") : decodeURIComponent(extended.replace(/^utf-8'[^']*'/i, ""));
    const raw = bytes.subarray(headEnd + 4, end);
    const content = header("content-transfer-encoding") === "base64" ? Buffer.from(raw.toString(), "base64") : raw;
    form.append(name, filename === undefined ? content.toString() : new File([content], filename, { type: header("content-type") ?? "text/plain" }));
    at = end + 2;
  }
}

export = { FormData, decode, encode, isBlobLike };
