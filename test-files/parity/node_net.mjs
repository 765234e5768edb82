// Sockets, names and datagrams, on the loopback interface.
import net from "node:net";
import dgram from "node:dgram";
import dns from "node:dns/promises";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { AsyncLocalStorage } from "node:async_hooks";

const host = "127.0.0.1";
async function serve(options, listener) {
  const server = net.createServer(options, listener).listen(0, host);
  await once(server, "listening");
  return [server, { host, port: server.address().port }];
}
const failure = (emitter) => new Promise((resolve) => emitter.on("error", resolve));
const brief = ({ code, syscall, address, message }) => [code, syscall, address, message.replace(/:\d+$/, ":PORT")];

let [server, where] = await serve({}, (socket) => socket.pipe(socket));
const log = [];
const client = net.connect(where);
for (const name of ["connect", "ready", "finish", "end", "close"]) client.on(name, (value) => log.push(`${name}:${value}:${client.readyState}`));
console.log(client.connecting, client.pending, client.write("héllo "), client.write("6869", "hex"));
client.setEncoding("utf8").on("data", (data) => log.push(data, client.remoteAddress, client.remoteFamily)).end();
await once(client, "close");
console.log(log, client.bytesRead, client.bytesWritten);

const large = Buffer.alloc(8 << 20, "0123456789");
const bulk = net.connect(where);
console.log("room", bulk.write(large), (await buffer(bulk.end())).equals(large));

const storage = new AsyncLocalStorage();
const idle = storage.run("mine", () => net.connect(where, () => console.log("store", storage.getStore(), idle.setTimeout(20).timeout)));
await once(idle, "timeout");
console.log("timed out, and still", idle.readyState, await new Promise((resolve) => server.getConnections((_, count) => resolve(count > 0))));
idle.destroy();

console.log(brief(await failure(net.createServer().listen(where))));
await once(server.close(), "close");
console.log(brief(await failure(net.connect(where))), server.address(), await new Promise((resolve) => server.close((error) => resolve(error.code))));
const lookup = (_name, _options, done) => done(null, [{ address: host, family: 4 }, { address: "127.0.0.2", family: 4 }]);
const both = await failure(net.connect({ port: where.port, host: "twice.test", lookup }));
console.log(both.name, both.code, both.errors.map((error) => error.address));

[server, where] = await serve({ allowHalfOpen: true }, (socket) => {
  let all = "";
  socket.on("data", (data) => (all += data)).on("end", () => setTimeout(() => socket.end(`got ${all}`), 5));
});
console.log(await text(net.connect(where).end("half")));
server.close();
[server, where] = await serve({}, (socket) => socket.once("data", () => socket.resetAndDestroy()));
const reset = net.connect(where);
reset.write("x");
console.log(brief(await failure(reset)));
server.close();

const path = `${tmpdir()}/perry-${process.pid}.sock`;
server = net.createServer((socket) => socket.end("local")).listen(path);
console.log(await text(net.connect(path)), server.address() === path, existsSync(path), server.close() && existsSync(path), (await failure(net.connect(path))).code);
net.createServer().listen(0, host).unref();

for (const wrong of [() => net.connect({ host, port: 70000 }), () => net.connect({}), () => net.createServer().listen({}), () => new net.Socket().setTimeout(-1)]) {
  try { wrong(); } catch (error) { console.log(error.code, error.message); }
}
console.log(["1.2.3.4", "01.2.3.4", "::1", "fe80::1%lo", "1.2.3", "", "::ffff:1.2.3.4"].map(net.isIP));
const blocked = new net.BlockList();
blocked.addSubnet("10.0.0.0", 8);
blocked.addRange("::1", "::5", "ipv6");
console.log(blocked.rules.toSorted(), blocked.check("10.9.8.7"), blocked.check("11.0.0.0"), blocked.check("::ffff:10.0.0.1", "ipv6"), net.SocketAddress.parse("[::1]:81"));
console.log(await dns.lookup("localhost", 4), await dns.lookup("::1", { all: true }));

// A name server that knows two records.
const names = dgram.createSocket("udp4").on("message", (question, from) => {
  const end = question.indexOf(0, 12) + 5;
  const data = { 1: [10, 0, 0, 7], 15: [0, 5, 2, 109, 120, 0xc0, 12] }[question.readUInt16BE(end - 4)];
  const isKnown = question.includes("known");
  const answer = data && isKnown ? [0xc0, 12, ...question.subarray(end - 4, end), 0, 0, 0, 60, 0, data.length, ...data] : [];
  const head = [...question.subarray(0, 2), 0x81, isKnown ? 0x80 : 0x83, 0, 1, 0, Math.sign(answer.length), 0, 0, 0, 0];
  names.send([Buffer.from(head), question.subarray(12, end), Buffer.from(answer)], from.port, from.address);
});
await once(names.bind(0, host), "listening");
const resolver = new dns.Resolver();
resolver.setServers([`${host}:${names.address().port}`]);
console.log(await resolver.resolve4("known.test", { ttl: true }), await resolver.resolveMx("known.test"));
for (const name of ["known.test", "other.test"]) await resolver.resolveTxt(name).catch((error) => console.log(error.message));
await once(names.close(), "close");
try { names.send("x", 1, host); } catch (error) { console.log(error.code); }
