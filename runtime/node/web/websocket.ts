// `node:internal/web/websocket`: the client of <https://www.rfc-editor.org/rfc/rfc6455>, without extensions.

import blobs = require("node:internal/web/blob");
import hashes = require("node:native/hashes");
import http = require("node:http");
import native = require("node:native/http");
import ports = require("node:internal/web/ports");
import targets = require("node:internal/events/target");
import urls = require("node:internal/url/whatwg");

const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
const [CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG] = [0, 1, 2, 8, 9, 10];
const [PROTOCOL_ERROR, NO_STATUS, ABNORMAL, BAD_TEXT, TOO_BIG] = [1002, 1005, 1006, 1007, 1009];
const KEY_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const MAX_MESSAGE_BYTES = 2 ** 27;

class CloseEvent extends targets.Event {
  #options: Settings;

  constructor(type: string, options: Settings = {}) {
    super(type, options);
    this.#options = { ...options };
  }

  get wasClean(): boolean { return Boolean(this.#options.wasClean); }
  get code(): number { return this.#options.code ?? 0; }
  get reason(): string { return this.#options.reason ?? ""; }
}

class ErrorEvent extends targets.Event {
  #options: Settings;

  constructor(type: string, options: Settings = {}) {
    super(type, options);
    this.#options = { ...options };
  }

  get message(): string { return this.#options.message ?? ""; }
  get error(): unknown { return this.#options.error; }
}

function frame(opcode: number, payload: Uint8Array): Buffer {
  const { length } = payload;
  const size = length < 126 ? [length] : length < 65536 ? [126, length >> 8, length] : [127, 0, 0, 0, 0, length >>> 24, length >> 16, length >> 8, length];
  const mask = hashes.random(4) as Buffer;
  const framed = Buffer.concat([Buffer.from([0x80 | opcode, 0x80 | size[0], ...size.slice(1)]), mask, payload]);
  for (let index = 0, start = framed.length - length; index < length; index++) framed[start + index] ^= mask[index & 3];
  return framed;
}

const closePayload = (code: number | undefined, reason = ""): Buffer => Buffer.concat(code === undefined ? [] : [Buffer.from([code >> 8, code]), Buffer.from(reason)]);

class WebSocket extends targets.EventTarget {
  binaryType = "blob";
  #url: Settings;
  #state = CONNECTING;
  #protocol = "";
  #request: Untyped;
  #socket: Untyped;
  #hasSentClose = false;
  #farewell: { code: number; reason: string } | undefined;
  /** The header of the frame whose payload has yet to come, and the message that it is part of. */
  #header: { first: number; length: number } | undefined;
  #lengthBytes: Buffer | undefined;
  #message: { opcode: number; parts: Buffer[]; size: number } | undefined;

  constructor(address: unknown, given: Untyped = []) {
    super();
    const url: Untyped = urls.URL.parse(`${address}`);
    if (url === null || !/^(ws|http)s?:$/.test(url.protocol) || url.href.includes("#")) throw new DOMException(url ? "Expected a ws: or wss: URL without a fragment" : "Invalid URL", "SyntaxError");
    const protocols: string[] = [(typeof given === "object" && !Array.isArray(given) ? given?.protocols : given) ?? []].flat();
    if (new Set(protocols).size < protocols.length || !protocols.every(native.isToken)) throw new DOMException("Invalid Sec-WebSocket-Protocol value", "SyntaxError");
    url.protocol = url.protocol.replace("http", "ws");
    this.#url = url;
    const key = (hashes.random(16) as Buffer).toString("base64");
    const headers = { ...given?.headers, connection: "upgrade", upgrade: "websocket", "sec-websocket-key": key, "sec-websocket-version": "13" };
    if (protocols.length > 0) headers["sec-websocket-protocol"] = protocols.join(", ");
    const client: Untyped = url.protocol === "wss:" ? require("node:https") : http;
    this.#request = client.get(url.href.replace("ws", "http"), { headers, agent: false });
    this.#request.on("response", () => this.#request.destroy()).on("error", () => {}).on("close", () => this.#socket ?? this.#closed());
    this.#request.on("upgrade", ({ headers: answer }: Settings, socket: Untyped, head: Buffer) => {
      const protocol = answer["sec-websocket-protocol"];
      const isAccepted = answer["sec-websocket-accept"] === (hashes.digest("sha1", Buffer.from(key + KEY_SUFFIX)) as Buffer).toString("base64");
      if (!isAccepted || answer["sec-websocket-extensions"] || (protocols.length > 0 || protocol ? !protocols.includes(protocol) : false)) return socket.destroy();
      this.#protocol = protocol ?? "";
      this.#state = OPEN;
      this.#socket = socket.on("error", () => {}).on("close", () => this.#closed()).on("readable", () => this.#read());
      socket.unshift(head);
      return this.dispatchEvent(new targets.Event("open"));
    });
  }

  get url(): string { return this.#url.href; }
  get readyState(): number { return this.#state; }
  get protocol(): string { return this.#protocol; }
  get extensions(): string { return ""; }
  get bufferedAmount(): number { return this.#socket?.writableLength ?? 0; }

  send(data: Untyped): void {
    if (this.#state === CONNECTING) throw new DOMException("Sent before connected.", "InvalidStateError");
    const bytes =
      data instanceof blobs.Blob ? blobs.bytesOf(data)
      : ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
      : data instanceof ArrayBuffer ? new Uint8Array(data)
      : undefined;
    if (this.#state === OPEN) this.#socket.write(frame(bytes ? BINARY : TEXT, bytes ?? Buffer.from(`${data}`)));
  }

  close(code?: number, reason = ""): void {
    if (code !== undefined && code !== 1000 && !(code >= 3000 && code < 5000)) throw new DOMException("invalid code", "InvalidAccessError");
    const { length } = Buffer.from(reason);
    if (length > 123) throw new DOMException(`Reason must be less than 123 bytes; received ${length}`, "SyntaxError");
    if (this.#state === CONNECTING) this.#request.destroy();
    if (this.#state === OPEN) this.#sayClose(closePayload(code ?? (reason ? 1000 : undefined), reason));
    if (this.#state !== CLOSED) this.#state = CLOSING;
  }

  #sayClose(payload: Uint8Array): void {
    if (!this.#hasSentClose) this.#socket.write(frame(CLOSE, payload));
    this.#hasSentClose = true;
    this.#state = CLOSING;
  }

  #fail(code: number): void {
    this.#sayClose(closePayload(code));
    this.#socket.destroy();
  }

  #read(): void {
    const socket = this.#socket;
    const take = (count: number): Buffer | null => (count === 0 ? Buffer.alloc(0) : socket.read(count));
    while (!socket.destroyed && this.#farewell === undefined) {
      if (this.#header === undefined) {
        const start = (this.#lengthBytes ??= take(2) ?? undefined);
        const extra = start?.length === 2 ? take(start[1] === 126 ? 2 : start[1] === 127 ? 8 : 0) : null;
        if (!start || !extra) return;
        this.#lengthBytes = undefined;
        this.#header = { first: start[0], length: extra.length === 0 ? start[1] : extra.reduce((sum, byte) => sum * 256 + byte, 0) };
        if (start[1] > 127 || (start[0] & 0x70) !== 0 || (start[0] & CLOSE && (start[0] < 0x80 || extra.length > 0))) return this.#fail(PROTOCOL_ERROR);
        if (this.#header.length + (this.#message?.size ?? 0) > MAX_MESSAGE_BYTES) return this.#fail(TOO_BIG);
      }
      const { first, length } = this.#header;
      const payload = take(length);
      if (payload?.length !== length) return;
      this.#header = undefined;
      this.#onFrame(first & 15, first >= 0x80, payload);
    }
    socket.read();
  }

  #onFrame(opcode: number, isLast: boolean, payload: Buffer): unknown {
    if (opcode === PING || opcode === PONG) return opcode === PING && this.#state === OPEN && this.#socket.write(frame(PONG, payload));
    if (opcode === CLOSE) {
      this.#farewell = { code: payload.length < 2 ? NO_STATUS : payload.readUIntBE(0, 2), reason: payload.toString("utf8", 2) };
      return this.#sayClose(payload.subarray(0, 2));
    }
    if (opcode > BINARY || (opcode === CONTINUATION) !== (this.#message !== undefined)) return this.#fail(PROTOCOL_ERROR);
    const message = (this.#message ??= { opcode, parts: [], size: 0 });
    message.parts.push(payload);
    message.size += payload.length;
    if (!isLast) return undefined;
    this.#message = undefined;
    const bytes = Buffer.concat(message.parts);
    if (message.opcode === TEXT && !require("node:buffer").isUtf8(bytes)) return this.#fail(BAD_TEXT);
    const data = message.opcode === TEXT ? bytes.toString() : this.binaryType === "blob" ? new blobs.Blob([bytes]) : new Uint8Array(bytes).buffer;
    return this.#state === OPEN && this.dispatchEvent(new ports.MessageEvent("message", { data, origin: this.#url.origin }));
  }

  #closed(): void {
    this.#state = CLOSED;
    if (this.#farewell === undefined) this.dispatchEvent(new ErrorEvent("error", { error: new TypeError("") }));
    this.dispatchEvent(new CloseEvent("close", { wasClean: this.#farewell !== undefined, code: ABNORMAL, ...this.#farewell }));
  }
}

for (const holder of [WebSocket, WebSocket.prototype]) Object.assign(holder, { CONNECTING, OPEN, CLOSING, CLOSED });
targets.defineHandlers(WebSocket, "open", "message", "error", "close");
targets.describe({ CloseEvent: [CloseEvent], ErrorEvent: [ErrorEvent], WebSocket: [WebSocket] });

export = { CloseEvent, ErrorEvent, WebSocket };
