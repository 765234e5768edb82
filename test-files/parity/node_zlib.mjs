// Compression: every format in its three forms, flushing, and damaged input.
import zlib from "node:zlib";
import { promisify } from "node:util";

const text = "The quick brown fox jumps over the lazy dog. ".repeat(20000);
const attempt = (action) => {
  try {
    console.log(action());
  } catch (error) {
    console.log(error.name, error.message, { ...error });
  }
};
const collect = (stream) =>
  new Promise((resolve, reject) => {
    const chunks = [];
    stream.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });

const pairs = [["Gzip", "Gunzip"], ["Deflate", "Inflate"], ["DeflateRaw", "InflateRaw"], ["Gzip", "Unzip"], ["Deflate", "Unzip"], ["BrotliCompress", "BrotliDecompress"], ["ZstdCompress", "ZstdDecompress"]];
for (const [pack, unpack] of pairs) {
  const [packs, unpacks] = [pack, unpack].map((name) => name[0].toLowerCase() + name.slice(1));
  const options = pack === "BrotliCompress" ? { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } } : {};
  const small = zlib[`${packs}Sync`](text, options);
  const [packer, unpacker] = [zlib[`create${pack}`](options), new zlib[unpack]()];
  packer.pipe(unpacker);
  packer.write(text.slice(0, 7));
  packer.end(text.slice(7));
  const results = [zlib[`${unpacks}Sync`](small), await promisify(zlib[unpacks])(small), await collect(unpacker)];
  console.log(pack, small.length < 9000, results.map((bytes) => bytes.toString() === text), packer.bytesWritten);
}

console.log(zlib.gzipSync("hello").toString("hex"), zlib.crc32("hello"), zlib.crc32(" world", zlib.crc32("hello")));
console.log(`${zlib.gunzipSync(Buffer.concat([zlib.gzipSync("one "), zlib.gzipSync("two"), Buffer.alloc(4)]))}`);
console.log(`${zlib.brotliDecompressSync(Buffer.from("CwKAaGVsbG8D", "base64"))}`);
const dictionary = Buffer.from("abcabc");
console.log(`${zlib.inflateSync(zlib.deflateSync("abcabcd", { dictionary }), { dictionary })}`);
console.log(`${zlib.inflateSync(zlib.deflateSync("cut short").subarray(0, -4), { finishFlush: zlib.constants.Z_SYNC_FLUSH })}`);

// A message at a time, as WebSockets do it.
const [deflater, inflater] = [zlib.createDeflateRaw(), zlib.createInflateRaw()];
for (const message of ["first", "second"]) {
  deflater.write(message);
  await new Promise((resolve) => deflater.flush(zlib.constants.Z_SYNC_FLUSH, resolve));
  const bytes = deflater.read();
  inflater.write(bytes);
  await new Promise((resolve) => inflater.flush(resolve));
  console.log(bytes.subarray(-4), `${inflater.read()}`);
}

attempt(() => zlib.gunzipSync(Buffer.from("abcdef")));
attempt(() => zlib.inflateSync(zlib.deflateSync("abc").subarray(0, 5)));
attempt(() => zlib.gunzipSync(Buffer.alloc(0)));
attempt(() => zlib.brotliDecompressSync(Buffer.from("abcdefgh")));
attempt(() => zlib.zstdDecompressSync(Buffer.from("abcdefgh")));
attempt(() => zlib.inflateSync(zlib.deflateSync("abc", { dictionary })));
attempt(() => zlib.gunzipSync(zlib.gzipSync("aaaaaa"), { maxOutputLength: 2 }));
attempt(() => zlib.gzipSync(1));
attempt(() => zlib.gzipSync("a", { level: 11 }));
attempt(() => zlib.brotliCompressSync("a", { params: { 100: 1 } }));
await collect(zlib.createGunzip().end(zlib.gzipSync(text).subarray(0, 99))).catch((error) => console.log(error.code));
