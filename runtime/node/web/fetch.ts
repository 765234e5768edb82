// `node:internal/web/fetch`, on the clients of `node:http` and `node:https`.

import Body = require("node:internal/web/body");
import fields = require("node:internal/web/headers");
import http = require("node:http");
import messages = require("node:internal/web/messages");
import readers = require("node:internal/web/readers");
import stream = require("node:stream");

type State = ReturnType<typeof messages.requestState>;

const MAX_REDIRECTS = 20;
const MAX_CODINGS = 5;
const CONNECT_TIMEOUT = 10_000;
const SILENCE_TIMEOUT = 300_000;
const SYNC_FLUSH = 2;
const BUFFERED_BYTES = 65536;
/** <https://fetch.spec.whatwg.org/#port-blocking> */
const BAD_PORTS = (
  "1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109 110 111 113 115 117 119 123 135 137 139 143 161 179 389 " +
  "427 465 512 513 514 515 526 530 531 532 540 548 554 556 563 587 601 636 989 990 993 995 1719 1720 1723 2049 3659 4045 4190 5060 5061 6000 " +
  "6566 6665 6666 6667 6668 6669 6679 6697 10080"
).split(" ");

const agents: Settings = {};
const named = (name: string, code: string, message: string): Error => Object.assign(new Error(message), { name, code });
const toCause = (error: Untyped): unknown => (error?.code === "ECONNRESET" && !error.syscall ? named("SocketError", "UND_ERR_SOCKET", "other side closed") : error);

function headersFor({ url, method, headers, body, mode }: State): string[] {
  const own = [...fields.fieldsOf(headers)].filter(([key]) => !["host", "connection", "content-length", "sec-fetch-mode"].includes(key));
  for (const name of ["transfer-encoding", "keep-alive", "upgrade", "expect"]) {
    if (headers.has(name)) throw named("InvalidArgumentError", "UND_ERR_INVALID_ARG", `invalid ${name} header`);
  }
  const codings = headers.has("range") ? "identity" : url.protocol === "https:" ? "br, gzip, deflate, zstd" : "gzip, deflate";
  const usual = Object.entries({ accept: "*/*", "accept-language": "*", "sec-fetch-mode": mode, "user-agent": "node", "accept-encoding": codings });
  const expectsBody = ["POST", "PUT", "PATCH"].includes(method);
  const length = body ? (body.content === undefined ? headers.get("content-length") : (Buffer as Untyped).byteLength(body.content)) : 0;
  return [
    ["host", url.host],
    ["connection", headers.get("connection") ?? (method === "HEAD" ? "close" : "keep-alive")],
    ...own.map(([, { name, value }]) => [name, value]),
    ...usual.filter(([name]) => name === "sec-fetch-mode" || !headers.has(name)),
    length === null ? ["transfer-encoding", "chunked"] : length === 0 && !expectsBody ? [] : ["content-length", `${length}`],
  ].flat();
}

/** Sends one request. `onAbort` is told how to give it up. */
function send(state: State, onAbort: (abandon: AnyFunction) => void): Promise<Untyped> {
  const { url, method, body } = state;
  if (url.protocol !== "http:" && url.protocol !== "https:") throw new Error(url.protocol === "file:" ? "not implemented... yet..." : "unknown scheme");
  if (BAD_PORTS.includes(url.port)) throw new Error("bad port");
  const client: Untyped = url.protocol === "https:" ? require("node:https") : http;
  const agent = (agents[url.protocol] ??= new client.Agent({ keepAlive: true, timeout: 4000 }));
  const request = client.request(url, { agent, method, headers: headersFor(state), timeout: CONNECT_TIMEOUT });
  request.setTimeout(SILENCE_TIMEOUT, () => {
    const phase = request.socket.connecting ? "Connect" : request.res ? "Body" : "Headers";
    (request.res ?? request).destroy(named(`${phase}TimeoutError`, `UND_ERR_${phase.toUpperCase()}_TIMEOUT`, `${phase} Timeout Error`));
  });
  onAbort((reason) => request.destroy(reason));
  if (body === null || body.content !== undefined) request.end(body?.content);
  else stream.pipeline(body.stream, request, () => {});
  return new Promise((resolve, reject) => request.on("response", resolve).on("error", (error: unknown) => reject(toCause(error))));
}

function redirect(state: State, status: number, location: string): State {
  const url = messages.parseUrl(Buffer.from(location, "latin1").toString(), state.url.href);
  if (url.protocol !== "http:" && url.protocol !== "https:") throw new Error("URL scheme must be a HTTP(S) scheme");
  const dropsBody = status === 303 ? state.method !== "HEAD" : status < 303 && state.method === "POST";
  if (status !== 303 && state.body && state.body.content === undefined) throw new Error("a streamed body cannot be sent again");
  const describesBody = dropsBody ? ["content-encoding", "content-language", "content-location", "content-type"] : [];
  const secrets = url.origin === state.url.origin ? [] : ["authorization", "proxy-authorization", "cookie"];
  for (const name of [...describesBody, ...secrets]) state.headers.delete(name);
  return { ...state, url, ...(dropsBody && { method: "GET", body: null }) };
}

/** Undoes the codings of a response, unless one is unknown. */
function decoded(response: Untyped): Untyped {
  const codings: string[] = response.headers["content-encoding"]?.toLowerCase().split(",").map((coding: string) => coding.trim()) ?? [];
  if (codings.length > MAX_CODINGS) throw new Error(`too many content-encodings in response: ${codings.length}, maximum allowed is ${MAX_CODINGS}`);
  const names = codings.map((coding) => (({ gzip: "Gunzip", "x-gzip": "Gunzip", deflate: "Inflate", br: "BrotliDecompress", zstd: "ZstdDecompress" }) as Settings)[coding]);
  if (names.length === 0 || names.some((name) => typeof name !== "string")) return response;
  const zlib: Untyped = require("node:internal/zlib/streams");
  const decoders = names.reverse().map((name) => zlib[`create${name}`](/^[GI]/.test(name) ? { finishFlush: SYNC_FLUSH } : {}));
  return stream.pipeline(response, ...decoders, () => {});
}

function bodyOf(response: Untyped, onAbort: (abandon: AnyFunction) => void, release: () => void): Body {
  const input = decoded(response);
  const [output, source] = readers.byteStream({ pull: () => void input.resume(), cancel: () => void response.destroy() }, BUFFERED_BYTES);
  onAbort((reason) => {
    source.fail(reason);
    response.destroy();
  });
  input.on("data", (chunk: Buffer) => {
    source.enqueue(new Uint8Array(chunk));
    if (source.queue.total >= BUFFERED_BYTES) input.pause();
  });
  input.on("end", () => readers.closeBytes(source));
  input.on("error", (error: unknown) => source.fail(new TypeError("terminated", { cause: toCause(error) })));
  void source.closed.then(release, release);
  return new Body(undefined, undefined, output);
}

function fromDataUrl(url: Settings): unknown {
  const [, type, isBase64, data] = /^data:([^,]*?)(; *base64)?,([^#]*)/is.exec(url.href) ?? [];
  if (data === undefined) throw new Error("failed to fetch the data URL");
  const text = data.replace(/%([\da-f]{2})/gi, (_, digits) => String.fromCharCode(Number.parseInt(digits, 16)));
  const headers = new fields.Headers({ "content-type": type.includes("/") ? type.trim() : `text/plain${type || ";charset=US-ASCII"}` });
  return messages.sealed({ statusText: "OK", type: "basic", url: url.href, headers, body: new Body(Buffer.from(text, isBase64 ? "base64" : "latin1")) });
}

async function exchange(first: State, onAbort: (abandon: AnyFunction) => void, release: () => void): Promise<unknown> {
  for (let state = first, redirects = 0; ; redirects++) {
    if (state.followed?.aborted) throw state.followed.reason;
    const response = await send(state, onAbort);
    const { statusCode: status, statusMessage: statusText, rawHeaders } = response;
    const isRedirect = messages.REDIRECTS.includes(status) && state.redirect !== "manual";
    const follows = isRedirect && (state.redirect === "error" || response.headers.location !== undefined);
    const isEmpty = follows || state.method === "HEAD" || messages.WITHOUT_BODY.includes(status);
    if (isEmpty) response.resume();
    if (follows) {
      if (state.redirect === "error" || redirects === MAX_REDIRECTS) throw new Error(state.redirect === "error" ? "unexpected redirect" : "redirect count exceeded");
      state = redirect(state, status, response.headers.location);
      continue;
    }
    const headers = new fields.Headers();
    for (let index = 0; index < rawHeaders.length; index += 2) headers.append(rawHeaders[index], rawHeaders[index + 1]);
    if (isEmpty) release();
    const body = isEmpty ? null : bodyOf(response, onAbort, release);
    const type = state.url.origin === first.url.origin ? "basic" : "cors";
    return messages.sealed({ status, statusText, headers, body, type, url: state.url.href.replace(/#.*/s, ""), redirected: redirects > 0 });
  }
}

async function fetch(input: unknown, options: Settings | undefined = undefined): Promise<unknown> {
  if (options?.dispatcher !== undefined) throw new TypeError("The dispatcher option of fetch is not implemented");
  const state = messages.requestState(input, options ?? {});
  const signal = state.followed;
  let abandon: AnyFunction | undefined;
  const onAbort = (): unknown => abandon?.(signal.reason);
  const release = (): void => signal?.removeEventListener("abort", onAbort);
  signal?.addEventListener("abort", onAbort, { once: true });
  try {
    return state.url.protocol === "data:" ? fromDataUrl(state.url) : await exchange(state, (how) => void (abandon = how), release);
  } catch (cause) {
    release();
    throw signal?.aborted ? signal.reason : new TypeError("fetch failed", { cause });
  }
}

export = { fetch };
