// Files and folders: synchronously, with callbacks and with promises, and how each fails.
import fs from "node:fs";
import files from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "fs-")));
const at = (name) => path.join(root, name);
const show = (...values) => console.log(JSON.stringify(values, (_, it) => (typeof it === "bigint" ? `${it}n` : it)).replaceAll(root, ""));
async function attempt(action, isBrief) {
  try {
    show(await action());
  } catch (error) {
    show(...(isBrief ? [error.code] : [error.name, error.message, { ...error }]));
  }
}

show(fs.mkdirSync(at("a/b/c"), { recursive: true }), fs.mkdirSync(at("a/b"), { recursive: true }));
fs.writeFileSync(at("a/one.txt"), "héllo");
fs.appendFileSync(pathToFileURL(at("a/one.txt")), "21", "hex");
fs.writeFileSync(Buffer.from(at("a/b/two.js")), new Uint16Array([0x6261]), { mode: 0o600 });
fs.writeFileSync(at("a/.hidden.js"), "");
fs.symlinkSync("one.txt", at("a/link"));
show(fs.readFileSync(at("a/link"), "utf8"), fs.readFileSync(at("a/b/two.js"), { encoding: "base64" }), fs.readlinkSync(at("a/link")), fs.realpathSync(at("a/link")));
show(fs.readdirSync(at("a")), fs.readdirSync(at("a"), { recursive: true }).sort());
show(fs.readdirSync(at("a"), { withFileTypes: true }).map((it) => [it.name, it.parentPath, it.isFile(), it.isDirectory(), it.isSymbolicLink()]));
fs.utimesSync(at("a/one.txt"), 1.5, new Date(86_400_000));
const stats = fs.statSync(at("a/link"));
show(Object.keys(stats), stats.size, stats.atimeMs, stats.mtime, stats instanceof fs.Stats, fs.lstatSync(at("a/link")).isSymbolicLink());
show(fs.statSync(at("a/one.txt"), { bigint: true }).mtimeNs, fs.statSync(at("a/b/two.js")).mode.toString(8), fs.statSync(at("none"), { throwIfNoEntry: false }));
show(fs.existsSync(at("a")), fs.existsSync(at("none")), fs.existsSync(null), await promisify(fs.exists)(at("a")), fs.statfsSync(root).bsize > 0);

const fd = fs.openSync(at("data"), "w+");
const bytes = Buffer.alloc(6, ".");
show(fs.writeSync(fd, "abcdef"), fs.writeSync(fd, Buffer.from("XYZ"), 1, 2, 1), fs.writevSync(fd, [Buffer.from("g"), Buffer.from("h")]));
show(fs.readSync(fd, bytes, 1, 4, 0), `${bytes}`, fs.readSync(fd, bytes, { position: 6n }), `${bytes}`, await promisify(fs.read)(fd, bytes, 0, 1, 2));
fs.ftruncateSync(fd, 3);
show(fs.fstatSync(fd).size, await new Promise((resolve) => fs.write(fd, "!", 3, "utf8", (...results) => resolve(results))));
fs.closeSync(fd);

const handle = await files.open(at("lines"), "a+");
await handle.writeFile(["one\n", Buffer.from("two\r\n")]);
show(await handle.write("three"), (await handle.stat()).size, (await handle.read(Buffer.alloc(2), 0, 2, 1)).bytesRead);
for await (const line of handle.readLines({ start: 0 })) show(line);
await handle.close();
await attempt(() => handle.stat());
for await (const entry of await files.opendir(at("a/b/c"))) show(entry.name);
const folder = fs.opendirSync(at("a/b"));
show([folder.readSync().name, (await folder.read()).name].sort(), folder.readSync(), folder.closeSync());

await files.cp(at("a"), at("copy/deep"), { recursive: true, filter: async (from) => !from.endsWith("/c") });
fs.cpSync(at("a/one.txt"), at("copy/kept.txt"), { preserveTimestamps: true });
show(fs.readdirSync(at("copy"), { recursive: true }).sort(), fs.statSync(at("copy/kept.txt")).mtimeMs, fs.readlinkSync(at("copy/deep/link")));
for (const pattern of ["**/*.js", "a/*", "{a,copy}/*.txt", "a/**", "a/.*", "*/"]) show(fs.globSync(pattern, { cwd: root }).sort());
show(await Array.fromAsync(files.glob("**/*.txt", { cwd: root, exclude: ["copy/**"] })));

const events = [];
const writer = fs.createWriteStream(at("streamed"));
for (const event of ["open", "ready", "finish"]) writer.on(event, () => events.push(event));
await new Promise((resolve) => fs.createReadStream(at("lines"), { start: 1, end: 8, highWaterMark: 3 }).pipe(writer).on("close", resolve));
show(events, writer.bytesWritten, await files.readFile(at("streamed"), "latin1"));
show(await new Promise((resolve) => fs.createReadStream(at("none")).on("error", (error) => resolve(error.code))));

await new Promise((resolve) => {
  const watcher = fs.watch(at("a/b/c"), (kind, name) => {
    show(kind, name);
    watcher.close();
  });
  watcher.on("close", resolve);
  fs.mkdirSync(at("a/b/c/new"));
});

for (const action of [
  () => fs.readFileSync(at("none")),
  () => files.readFile(at("none")),
  () => fs.readFileSync(at("a")),
  () => promisify(fs.stat)(at("a/one.txt/x")),
  () => fs.readdirSync(at("data")),
  () => fs.mkdirSync(at("a")),
  () => fs.mkdirSync(at("data"), { recursive: true }),
  () => fs.rmdirSync(at("a")),
  () => fs.renameSync(at("none"), at("other")),
  () => fs.copyFileSync(at("data"), at("lines"), fs.constants.COPYFILE_EXCL),
  () => fs.writeFileSync(at("data"), "", { flag: "wx" }),
  () => fs.accessSync(at("none")),
  () => fs.readlinkSync(at("data")),
  () => fs.closeSync(999),
  () => fs.readFileSync({}),
  () => fs.readFileSync("a\0b"),
  () => fs.readFileSync(at("data"), "klingon"),
  () => fs.openSync(at("data"), "q"),
  () => fs.writeFileSync(at("data"), 5),
  () => fs.stat(at("data")),
]) await attempt(action);
for (const action of [
  () => fs.rmSync(at("a")),
  () => fs.rmSync(at("none")),
  () => fs.cpSync(at("a"), at("b")),
  () => files.cp(at("a"), at("a/b"), { recursive: true }),
  () => files.readFile(at("data"), { signal: AbortSignal.abort() }),
  () => fs.watch(at("none")),
]) await attempt(action, true);

await files.rm(root, { recursive: true });
show(fs.existsSync(root), fs.rmSync(root, { force: true }));
