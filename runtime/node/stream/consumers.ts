// `node:stream/consumers`.

async function buffer(stream: AsyncIterable<Untyped>): Promise<Buffer> {
  const toBytes = (chunk: Untyped): Buffer =>
    ArrayBuffer.isView(chunk) ? Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength) : Buffer.from(chunk instanceof ArrayBuffer ? chunk : String(chunk));
  return Buffer.concat(await Array.fromAsync(stream, toBytes));
}

const bytes = async (stream: AsyncIterable<Untyped>): Promise<Uint8Array> => new Uint8Array(await buffer(stream));
const arrayBuffer = async (stream: AsyncIterable<Untyped>): Promise<ArrayBufferLike> => (await bytes(stream)).buffer;
const text = async (stream: AsyncIterable<Untyped>): Promise<string> => new (TextDecoder as Untyped)().decode(await buffer(stream));
const json = async (stream: AsyncIterable<Untyped>): Promise<unknown> => JSON.parse(await text(stream));

async function blob(stream: AsyncIterable<Untyped>): Promise<object> {
  const { Blob } = require("node:internal/web/blob?blob") as Untyped;
  return new Blob(await Array.fromAsync(stream));
}

export = { arrayBuffer, blob, buffer, bytes, text, json };
