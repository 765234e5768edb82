// Web streams, the classes of fetch, and fetch itself against a local server.
import http from "node:http";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const why = (error) => `${error.name}: ${error.message}${error.cause ? ` (${error.cause.code ?? error.cause.message})` : ""}`;
const show = async (title, act) => console.log(title, await Promise.try(act).catch(why));
const all = (stream) => Array.fromAsync(stream);

await show("pull", async () => {
  const log = [];
  const stream = new ReadableStream({ pull: (it) => void log.push(it.desiredSize, it.enqueue(log.length)), cancel: (reason) => void log.push(reason) }, { highWaterMark: 2 });
  const reader = stream.getReader();
  log.push(await reader.read(), stream.locked, await Promise.try(() => stream.getReader()).catch(why));
  await reader.cancel("enough");
  return [log.filter((it) => typeof it !== "number" && it !== undefined), await reader.read(), stream];
});
await show("tee", () => Promise.all(ReadableStream.from([1, 2]).tee().map(all)));
await show("release", () => { const reader = new ReadableStream().getReader(); const read = reader.read(); reader.releaseLock(); return read; });
await show("closed twice", () => new ReadableStream({ start(it) { it.close(); it.close(); } }));
await show("byob", async () => {
  let next = 0;
  const reader = new ReadableStream({ type: "bytes", pull(it) {
    if (next > 4) return it.close(), it.byobRequest.respond(0);
    if (next === 0) return it.enqueue(new Uint8Array([++next, ++next, ++next]));
    it.byobRequest.view[0] = ++next;
    it.byobRequest.respond(1);
  } }).getReader({ mode: "byob" });
  const given = new Uint16Array(4);
  return [await reader.read(given), given.length, await reader.read(new Uint8Array(8), { min: 3 }), await reader.read(new Uint8Array(1))];
});
await show("writable", async () => {
  const log = [];
  const writer = new WritableStream({ write: async (chunk) => void log.push(chunk), close: () => void log.push("closed") }, new CountQueuingStrategy({ highWaterMark: 2 })).getWriter();
  for (const chunk of "abc") log.push(writer.desiredSize, void writer.write(chunk));
  await writer.close();
  return [log, await writer.write("d").catch(why)];
});
await show("abort", async () => {
  const log = [];
  const controller = new AbortController();
  const sink = new WritableStream({ write: () => controller.abort("stop"), abort: (reason) => void log.push(`sink ${reason}`) });
  const piping = new ReadableStream({ pull: (it) => it.enqueue(1), cancel: (reason) => void log.push(`source ${reason}`) }).pipeTo(sink, { signal: controller.signal });
  return [await piping.catch((reason) => reason), log, sink.locked];
});
await show("sink fails", () => ReadableStream.from("ab").pipeTo(new WritableStream({ write() { throw new RangeError("full"); } })));
await show("transform", () => all(ReadableStream.from([1, 2, 3]).pipeThrough(new TransformStream({ transform: (n, it) => (n < 3 ? it.enqueue(n * 2) : undefined), flush: (it) => it.enqueue("end") }))));
await show("transform fails", () => all(ReadableStream.from([1]).pipeThrough(new TransformStream({ transform() { throw new Error("no"); } }))));
await show("codecs", async () => {
  const stages = [new TextEncoderStream(), new CompressionStream("gzip"), new DecompressionStream("gzip"), new TextDecoderStream()];
  return (await all(stages.reduce((stream, stage) => stream.pipeThrough(stage), ReadableStream.from(["a\ud83d", "\ude00b"])))).join("");
});
await show("adapters", async () => {
  const log = [];
  await Readable.toWeb(Readable.fromWeb(new Blob(["ab", "c"]).stream())).pipeTo(Writable.toWeb(new Writable({ write: (chunk, _, done) => done(void log.push(`${chunk}`)) })));
  return log.join("");
});

const headers = new Headers([["B", " 1 "], ["a", "2"], ["Set-Cookie", "x"], ["set-cookie", "y"], ["b", "3"]]);
console.log([...headers], headers.getSetCookie(), headers.get("B"), headers, new File(["é"], "f.txt", { type: "Text/X", lastModified: 5 }), await new Blob(["hello"]).slice(1, -1).text());
for (const wrong of [() => headers.set("a b", "c"), () => headers.set("a", "b\nc"), () => Response.error().headers.set("a", "b"), () => new Response("", { status: 204 }), () => new Response(null, { status: 99 }), () => new Request("/x"), () => new Request("http://a/", { method: "head", ...{ body: "x" } })]) await show("refused", wrong);
await show("body", async () => {
  const response = Response.json({ a: 1 }, { status: 201 });
  return [response, await response.clone().text(), await response.json(), response.bodyUsed, await response.text().catch(why)];
});

const server = http.createServer(async (req, res) => {
  const body = await buffer(req);
  const [, route, operand] = req.url.split("/");
  if (route === "redirect") res.writeHead(Number(operand), { location: operand === "308" ? req.url : "/echo" }).end();
  else if (route === "gzip") res.setHeader("content-encoding", "gzip").end(gzipSync("unpacked"));
  else if (route === "mirror") res.setHeader("content-type", req.headers["content-type"]).end(body);
  else if (route === "cut") res.write("part", () => res.destroy());
  else if (route === "slow") res.write("first");
  else res.end(JSON.stringify([req.method, { ...req.headers, host: undefined }, `${body}`]));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const base = `http://127.0.0.1:${server.address().port}`;
const call = async (path, options) => { const it = await fetch(base + path, options); return [it.status, it.redirected, it.url.slice(base.length), await it.text()].join(" "); };
await show("get", () => call("/echo#part", { headers: { "X-A": "1" } }));
await show("post", () => call("/redirect/307", { method: "POST", body: new URLSearchParams({ a: "b c" }) }));
await show("see other", () => call("/redirect/303", { method: "PUT", body: "dropped" }));
await show("streamed", () => call("/echo", { method: "POST", body: new Blob(["a", "b"]).stream(), duplex: "half" }));
await show("manual", () => call("/redirect/302", { redirect: "manual" }));
for (const path of ["/redirect/308", "/gzip", "/cut"]) await show(path, () => call(path));
await show("form", async () => {
  const body = new FormData();
  body.append('a"b', "line\nline");
  body.append("file", new Blob(["\r\n--x"], { type: "a/b" }), "é.bin");
  const form = await (await fetch(`${base}/mirror`, { method: "POST", body })).formData();
  return [[...form.keys()], form.get('a"b'), form.get("file").name, form.get("file").type, await form.get("file").text()];
});
await show("aborted", async () => {
  const controller = new AbortController();
  const reader = (await fetch(`${base}/slow`, controller)).body.getReader();
  console.log(await reader.read());
  controller.abort();
  return reader.read();
});
await show("timed out", () => call("/slow", { signal: AbortSignal.timeout(20) }));
await show("data", async () => (await fetch("data:text/plain;base64,aGk=")).text());
server.closeAllConnections();
await once(server.close(), "close");
await new Promise((resolve) => setTimeout(resolve, 20));
await show("refused", () => call("/"));
console.log(navigator.userAgent);
