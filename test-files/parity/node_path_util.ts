// Checks node:path on awkward paths, the helpers of node:util, and the rarer parts of events and Buffer.
import EventEmitter, { on } from "node:events";
import path from "node:path";
import { callbackify, isDeepStrictEqual, promisify, stripVTControlCharacters, types } from "node:util";

for (const p of ["", ".", "..", "/", "//a", "/a/b/", "a//b/../../../c", "a/.hidden", "a.tar.gz/", "a/b.", "./"]) {
  console.log(JSON.stringify([p, path.normalize(p), path.dirname(p), path.basename(p, ".gz"), path.extname(p), path.join("x", p), path.resolve("/r", p), path.parse(p)]));
}
console.log(path.relative("/a/b/c", "/a/d"), path.relative("/", "/a"), path.format({ root: "/", name: "n", ext: "e" }));
try { path.join(1 as any); } catch (e: any) { console.log(e.code, e.message); }

console.log(await promisify((n: number, done: (error: null, n: number) => void) => done(null, n + 1))(1), stripVTControlCharacters("\x1b[1;31mred\x1b[0m"));
callbackify(async () => { throw null; })((error: any) => console.log(error.code));
console.log(types.isPromise(Promise.resolve()), types.isUint8Array(Buffer.alloc(1)), types.isBoxedPrimitive(1), types.isAsyncFunction(async () => {}));
const cyclic = (): object => { const o: any = { set: new Set([{ a: 1 }, 2]) }; return o.o = o; };
console.log([[cyclic(), cyclic()], [[1], ["1"]], [new Date(1), new Date(2)], [new Map([[1, {}]]), new Map([[1, {}]])], [0, -0]].map(([a, b]) => isDeepStrictEqual(a, b)));

const emitter = new EventEmitter();
emitter.on("removeListener", (name) => console.log("removed", name));
setTimeout(() => { emitter.emit("n", 1); emitter.emit("n", 2, 3); }, 1);
for await (const values of on(emitter, "n")) if (console.log(values), values.length > 1) break;

const buffer = Buffer.alloc(12, "é");
console.log(buffer.write("€€", 8), buffer.writeIntBE(-2, 0, 3), buffer, buffer.indexOf("é", -9), buffer.lastIndexOf(0xc3), buffer.readBigInt64LE(4), buffer.readFloatBE(4));
console.log(Buffer.from("_-8=", "base64").toString("base64url"), Buffer.from("abzz", "hex"), Buffer.concat([buffer], 2).swap16(), Buffer.from([257, -1]).map((n) => n + 1));
try { buffer.writeUInt8(256); } catch (e: any) { console.log(e.message); }
