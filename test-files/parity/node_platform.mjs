// Checks files, URLs, hashes, assertions, aborting and the asynchronous context.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { createHash, createHmac, randomUUID } from "node:crypto";
import fs from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fs.mkdtempSync(`${tmpdir()}/perry-`);
const failure = (action) => { try { action(); } catch (error) { return `${error.code} ${error.message.replaceAll(root, "")}`; } };
console.log(fs.mkdirSync(`${root}/a/b`, { recursive: true }).slice(root.length));
await writeFile(`${root}/a/é.txt`, "größe");
fs.appendFileSync(`${root}/a/é.txt`, Buffer.from("!"));
fs.symlinkSync("a/é.txt", `${root}/link`);
console.log(await readFile(pathToFileURL(`${root}/link`), "utf8"), fs.statSync(`${root}/link`).size, fs.lstatSync(`${root}/link`).isSymbolicLink());
console.log(fs.readdirSync(root, { recursive: true }).sort(), fs.existsSync(`${root}/none`));
console.log(failure(() => fs.readFileSync(`${root}/none`)), failure(() => fs.rmdirSync(`${root}/a`)), failure(() => fs.renameSync(`${root}/x`, `${root}/y`)));
const copy = fs.createReadStream(`${root}/link`, { start: 1, highWaterMark: 2 }).pipe(fs.createWriteStream(`${root}/copy`));
await new Promise((resolve) => copy.on("close", resolve));
console.log(await new Promise((resolve) => fs.readFile(`${root}/copy`, "utf8", (...answer) => resolve(answer))));
fs.rmSync(root, { recursive: true });

const url = new URL("../c d?x=1&x=2#top", "https://user@Bücher.example:443/a/b/");
url.searchParams.set("y", "é &");
url.port = "8080";
console.log(url, failure(() => new URL("nothing")), fileURLToPath("file:///a%20b"));

console.log(createHash("sha256").update("a").update("b").digest("hex"), createHmac("sha1", "k".repeat(99)).update("m").digest("base64"));
console.log(/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(randomUUID()), crypto.getRandomValues(new Uint32Array(2)).length);
const decoder = new StringDecoder();
console.log([...Buffer.from("a€😀")].map((byte) => decoder.write(Buffer.from([byte]))), decoder.end(Buffer.from([0xe2])));

assert.deepEqual({ a: [1] }, { a: [1] });
assert.throws(() => assert.equal(1, 2), { code: "ERR_ASSERTION", actual: 1, operator: "strictEqual" });
console.log(failure(() => assert.equal(1, 2)), failure(() => assert.throws(() => {}, TypeError)));

const controller = new AbortController();
const waiting = sleep(10_000, 0, { signal: controller.signal }).catch((error) => [error.name, error.cause.name, error.cause.code]);
controller.abort();
console.log(await waiting, controller.signal.aborted);

const storage = new AsyncLocalStorage();
const visit = (name, delay) => storage.run(name, async () => {
  await sleep(delay);
  const seen = [storage.getStore()];
  await null;
  for (const schedule of [process.nextTick, queueMicrotask, setImmediate]) seen.push(await new Promise((resolve) => schedule(() => resolve(storage.getStore()))));
  return seen.join();
});
console.log(await Promise.all([visit("slow", 5), visit("quick", 1)]), storage.getStore());
