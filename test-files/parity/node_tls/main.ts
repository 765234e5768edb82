// TLS and HTTPS on the loopback interface. The keys in identities.json were made for this test, and protect nothing.
import https from "node:https";
import net from "node:net";
import tls from "node:tls";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import identities from "./identities.json" with { type: "json" };

const { authority: ca, server: good, client, expired, lone } = identities;
const host = "127.0.0.1";
const listen = async (server) => (await once(server.listen(0, host), "listening"), server.address().port);

async function attempt(title, serverOptions, options) {
  let heard = "";
  const server = tls.createServer(serverOptions, (socket) => {
    socket.on("error", () => {}).once("data", (data) => socket.end(`${(heard = data)} ${socket.servername} ${socket.authorized} ${socket.getPeerCertificate().subject?.CN}`));
  });
  const socket = tls.connect({ host, port: await listen(server), ...options });
  socket.write("secret");
  const outcome = await text(socket).catch((error) => error.code);
  await once(server.close(), "close");
  console.log(`${title}: ${outcome}; ${socket.authorized} ${socket.authorizationError} ${socket.alpnProtocol}; heard "${heard}"`);
}

await attempt("trusted", good, { ca });
await attempt("unknown authority", good, {});
await attempt("unknown root", { ...good, cert: good.cert + ca }, {});
await attempt("self-signed", lone, { ca });
await attempt("self-signed and trusted", lone, { ca: [Buffer.from(lone.cert)] });
await attempt("expired", expired, { ca });
await attempt("not checked", good, { rejectUnauthorized: false });
for (const servername of ["a.wild.test", "a.b.wild.test", "server"]) await attempt(servername, good, { ca, servername });
await attempt("own check", good, { ca, checkServerIdentity: () => Object.assign(new Error("no"), { code: "PINNED" }) });
await attempt("by name", { ...lone, SNICallback: (_, done) => setImmediate(done, null, tls.createSecureContext(good)) }, { ca, servername: "localhost" });
await attempt("protocols", { ...good, ALPNProtocols: ["b", "a"] }, { ca, ALPNProtocols: ["a", "b"], maxVersion: "TLSv1.2" });
await attempt("client known", { ...good, ca, requestCert: true }, { ca, ...client });
await attempt("client absent", { ...good, ca, requestCert: true }, { ca });
await attempt("client tolerated", { ...good, ca, requestCert: true, rejectUnauthorized: false }, { ca, ...lone });
try { tls.createSecureContext({ cert: good.cert, key: lone.key }); } catch (error) { console.log(error.code); }

// A plain connection that turns to TLS.
const plain = net.createServer((socket) => socket.once("data", () => {
  socket.write("go");
  const secure = new tls.TLSSocket(socket, { isServer: true, ...good });
  secure.pipe(secure);
}));
const socket = net.connect(await listen(plain), host);
socket.write("start");
await once(socket, "data");
const secure = tls.connect({ socket, ca, servername: "localhost" });
await once(secure, "secureConnect");
const { subject, issuer, subjectaltname, valid_from, serialNumber, fingerprint256 } = secure.getPeerCertificate();
console.log(subject, issuer, subjectaltname, valid_from, serialNumber, fingerprint256, secure.getProtocol(), secure.remoteAddress);
const large = Buffer.alloc(4 << 20, "abc");
console.log((await buffer(secure.end(large))).equals(large));
plain.close();

const server = https.createServer(good, async (req, res) => res.end(`${req.socket.encrypted} ${await text(req)}`));
const port = await listen(server);
const post = (options) => new Promise((resolve) => {
  const req = https.request(`https://${host}:${port}/`, { method: "POST", ...options }, async (res) => resolve(`${await text(res)} ${req.reusedSocket}`));
  req.on("error", (error) => resolve(error.code)).end("body");
});
console.log(await post({ ca }), await post({ ca }), await post({}), await fetch(`https://${host}:${port}/`).catch((error) => error.cause.code));
server.close();
