// What an HTTP server puts on the wire, for good requests and bad, and what a client makes of responses.
import http from "node:http";
import net from "node:net";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { AsyncLocalStorage } from "node:async_hooks";

const host = "127.0.0.1";
const attempt = (act) => { try { act(); } catch (error) { return error.code; } };
const routes = {
  "/": (_, res) => res.end("héllo"),
  "/head": (_, res) => res.writeHead(201, "Made", { "X-A": ["1", "2"], "Content-Type": "text/plain" }).end(Buffer.from("made")),
  "/chunks": (_, res) => { res.setHeader("Trailer", "X-Sum"); res.write("one"); res.addTrailers({ "X-Sum": 2 }); setImmediate(() => res.end("two")); },
  "/empty": (_, res) => { res.statusCode = 204; res.end("ignored"); },
  "/late": (_, res) => setTimeout(() => res.end("late"), 10),
  "/large": (_, res) => res.end("x".repeat(5 << 20)),
  "/echo": async (req, res) => res.end(JSON.stringify([req.method, req.httpVersion, req.headers, await text(req).catch((error) => error.code), req.trailers])),
  "/misuse": (_, res) => {
    const codes = [() => res.setHeader("a", "b\r\nc: d"), () => res.setHeader("a b", "c"), () => res.setHeader("a"), () => res.writeHead(42), () => res.writeHead(200, "a\nb"), () => res.write(5)].map(attempt);
    res.appendHeader("Via", "a").appendHeader("via", "b").writeHead(200, "OK", ["X-B", "1"]);
    res.end([...codes, attempt(() => res.setHeader("late", 1)), res.getHeaderNames()].join());
  },
  "/cut": (_, res) => res.write("part", () => res.destroy()),
  "/drop": (req) => req.socket.destroy(),
  "/never": (req, res) => { for (const [it, name] of [[req, "aborted"], [req, "error"], [req, "close"], [res, "close"]]) it.on(name, () => server.log.push(name)); server.emit("stuck"); },
};
const server = http.createServer((req, res) => routes[req.url](req, res));
const impatient = http.createServer({ headersTimeout: 50, requestTimeout: 80, connectionsCheckingInterval: 10 }, routes["/echo"]);
server.log = [];
server.on("upgrade", (_, socket, head) => socket.end(`HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n${head}`));
await once(server.listen(0, host), "listening");
await once(impatient.listen(0, host), "listening");
const { port } = server.address();

async function raw(title, request) {
  const socket = net.connect(title.startsWith("stalled") ? impatient.address().port : port, host);
  let answer = "";
  socket.on("data", (data) => (answer += data)).on("error", () => {}).write(request);
  await new Promise((resolve) => socket.on("close", resolve));
  return `${title}: ${JSON.stringify(answer.replace(/Date: .* GMT/g, "Date"))}`;
}
const get = (path, more = "Connection: close\r\n", method = "GET") => `${method} ${path} HTTP/1.1\r\nHost: h\r\n${more}\r\n`;
const post = (more, body) => get("/echo", `Connection: close\r\n${more}\r\n`, "POST") + body;
const exchanges = {
  pipelined: get("/late", "") + get("/head", "") + get("/chunks", "") + get("/empty", "") + get("/", "", "HEAD") + get("/"),
  old: "GET /head HTTP/1.0\r\n\r\n",
  misuse: get("/misuse"),
  repeats: get("/echo", "Connection: close\r\nA: 1\r\na:  2 \r\nCookie: x\r\nCookie: y\r\nSet-Cookie: z\r\nETag: 1\r\nETag: 2\r\n"),
  chunked: post("Transfer-Encoding: chunked", "2;x\r\nab\r\n1\r\nc\r\n0\r\nT: 1\r\n\r\n"),
  expects: post("Expect: 100-continue\r\nContent-Length: 2", "ab"),
  "expects oddly": post("Expect: more", ""),
  upgrade: get("/", "Connection: Upgrade\r\nUpgrade: x\r\n") + "rest",
  "no host": "GET / HTTP/1.1\r\n\r\n",
  garbage: "\x16\x03\x01 hello",
  "bad method": get("/", "", "FETCH"),
  "bad name": get("/", "a b: c\r\n"),
  "bare line feed": "GET / HTTP/1.1\r\nHost: h\n\r\n",
  "two lengths": post("Content-Length: 1\r\nContent-Length: 2", "ab"),
  "length and chunks": post("Content-Length: 1\r\nTransfer-Encoding: chunked", "0\r\n\r\n"),
  "bad chunk": post("Transfer-Encoding: chunked", "zz\r\n"),
  oversized: get("/", `A: ${"a".repeat(17000)}\r\n`),
  "stalled head": "GET / HTTP/1.1\r\nHo",
  "stalled body": post("Content-Length: 5", "ab"),
  "stalled from the start": "",
};
console.log((await Promise.all(Object.entries(exchanges).map(([title, request]) => raw(title, request)))).join("\n"));
impatient.close();

const agent = new http.Agent({ keepAlive: true, maxSockets: 2 });
const storage = new AsyncLocalStorage();
function call(path, options, body) {
  return storage.run(path, () => new Promise((resolve) => {
    const req = http.request({ host, port, path, agent, ...options }, async (res) => {
      const content = await text(res).catch((error) => `${error.code} ${error.message}`);
      resolve([storage.getStore(), res.statusCode, res.statusMessage, content.length > 999 ? content.length : content.replace(port, "PORT"), res.complete, res.trailers, req.reusedSocket]);
    });
    req.on("error", (error) => resolve([path, error.code, error.message])).on("timeout", () => req.destroy(new Error("too slow"))).end(body);
  }));
}
for (const path of ["/", "/chunks", "/empty", "/large", "/cut", "/drop"]) console.log(...(await call(path)));
console.log(...(await call("/echo", { method: "put", auth: "a:b", headers: { "X-N": 1 } }, "data")));
console.log((await Promise.all([1, 2, 3, 4, 5].map(() => call("/late")))).map((it) => it[3]), agent.totalSocketCount);
const controller = new AbortController();
server.once("stuck", () => controller.abort());
console.log(...(await call("/never", { signal: controller.signal })));
while (server.log.length < 4) await new Promise((resolve) => setTimeout(resolve, 5));
console.log(server.log, ...(await call("/never", { timeout: 20 })));
const [response, tunnel, head] = await once(http.get(`http://${host}:${port}/`, { headers: { connection: "upgrade", upgrade: "x" } }), "upgrade");
console.log(response.statusCode, response.headers, head.length, await text(tunnel));
console.log([{ path: "/a b" }, { method: "a b" }, { protocol: "ftp:" }, { headers: { a: "\n" } }].map((options) => attempt(() => http.request({ host, port, ...options }))));

const answers = ["HTTP/1.0 200 Fine\r\n\r\nto the end", "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200\r\nContent-Length: 0\r\n\r\n", "nonsense\r\n\r\n"];
const odd = net.createServer((socket) => socket.once("data", () => socket.end(answers.shift())));
await once(odd.listen(0, host), "listening");
while (answers.length > 0) console.log(...(await call("/", { port: odd.address().port, agent: false })));
odd.close();
await call("/");
await once(server.close(), "close");
console.log("closed, with its idle connections");
