// `node:internal/web/body`: the content of a request or a response. It becomes a stream only if a program asks for one.

import blobs = require("node:internal/web/blob");
import forms = require("node:internal/web/form_data");

const WEB = Symbol.for("perry.webStream");
const readers = (): Untyped => require("node:internal/web/readers");

async function* chunksOf(parts: Untyped[] | AsyncIterable<Untyped>): AsyncGenerator<Uint8Array> {
  for await (const part of parts) {
    if (forms.isBlobLike(part)) yield* part.stream();
    else yield new Uint8Array(typeof part === "string" ? Buffer.from(part) : part);
  }
}

class Body {
  /** All of it, if that is known. Then it can be sent again after a redirect. */
  content: string | Buffer | undefined;
  type: string | undefined;
  #stream: Untyped;
  #isTaken = false;

  constructor(content: string | Buffer | undefined, type?: string, stream?: unknown) {
    this.content = content;
    this.type = type;
    this.#stream = stream;
  }

  static from(given: Untyped): Body {
    if (typeof given === "string") return new Body(given, "text/plain;charset=UTF-8");
    if (ArrayBuffer.isView(given)) return new Body(Buffer.from(new Uint8Array(given.buffer, given.byteOffset, given.byteLength)));
    if (given instanceof ArrayBuffer) return new Body(Buffer.from(given.slice(0)));
    if (given instanceof blobs.Blob) return new Body(blobs.bytesOf(given), given.type || undefined);
    if (given[WEB]?.read) {
      if (given.locked || given[WEB].disturbed) throw new TypeError("Response body object should not be disturbed or locked");
      return new Body(undefined, undefined, given);
    }
    const tag = given[Symbol.toStringTag];
    if (tag === "URLSearchParams") return new Body(`${given}`, "application/x-www-form-urlencoded;charset=UTF-8");
    const [parts, type] = tag === "FormData" ? forms.encode(given) : forms.isBlobLike(given) ? [[given], given.type || undefined] : [given];
    if (tag === "FormData" && parts.every((part: unknown) => typeof part === "string" || part instanceof blobs.Blob)) return new Body(blobs.bytesOf(new blobs.Blob(parts)), type);
    return parts !== given || given[Symbol.asyncIterator] ? new Body(undefined, type, readers().ReadableStream.from(chunksOf(parts))) : Body.from(`${given}`);
  }

  get stream(): Untyped {
    if (this.#stream !== undefined) return this.#stream;
    this.#stream = readers().streamOf(new Uint8Array(this.#isTaken ? [] : Buffer.from(this.content)));
    if (this.#isTaken) Object.assign(this.#stream[WEB], { disturbed: true }).lock(false);
    return this.#stream;
  }

  get isUsed(): boolean { return this.#isTaken || this.#stream?.[WEB].disturbed === true; }
  get isUnusable(): boolean { return this.isUsed || this.#stream?.locked === true; }

  clone(): Body {
    if (this.content !== undefined) return new Body(this.content, this.type);
    const [kept, given] = this.#stream.tee();
    this.#stream = kept;
    return new Body(undefined, this.type, given);
  }

  /** Uses this body up, and gives one with the same content. */
  move(): Body {
    const { content, type } = this;
    this.#isTaken = true;
    if (content === undefined) return new Body(undefined, type, readers().ReadableStream.from(this.#stream.values()));
    this.#stream?.getReader().cancel();
    return new Body(content, type);
  }

  async read(): Promise<string | Buffer> {
    if (this.isUnusable) throw new TypeError("Body is unusable: Body has already been read");
    if (this.content !== undefined) return this.move().content as string | Buffer;
    const [source, chunks] = [this.#stream[WEB], [] as Uint8Array[]];
    source.lock(false);
    for (let step = await source.next(); !step.done; step = await source.next()) {
      if (!(step.value instanceof Uint8Array)) throw new TypeError("Received non-Uint8Array chunk");
      chunks.push(step.value);
    }
    return Buffer.concat(chunks);
  }
}

export = Body;
