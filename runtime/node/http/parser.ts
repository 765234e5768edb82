// `node:internal/http/parser`: feeds bytes to the native parser, and makes messages of what it finds.

import incoming = require("node:internal/http/incoming");
import native = require("node:native/http");

type IncomingMessage = ReturnType<typeof incoming.create>;

/** What a step finds, and what a head implies. `crates/perry-node/src/io/http/` has the same numbers. */
const [HEAD, BODY, LAST_BODY, TRAILERS, FAULT] = [1, 2, 3, 4, 5];
const FLAG = { minorVersion: 1, keepAlive: 2, upgrade: 4, hasBody: 8, hasHost: 16, hasExpect: 32 } as const;
const MAX_HEADER_SIZE = 16384;

const details: Untyped[] = [0, undefined, undefined, undefined, undefined];

abstract class Parser {
  static readonly FLAG = FLAG;
  static readonly MAX_HEADER_SIZE = MAX_HEADER_SIZE;
  socket: Untyped;
  state: object;
  /** The message whose body is being read. */
  incoming: IncomingMessage | null = null;
  /** Set when the socket has been handed over, or is of no more use. */
  isStopped = false;
  /** Whether the last bytes ended a message. */
  isAtRest = true;
  maxHeaderPairs = 2000;
  joinDuplicateHeaders: boolean | undefined = undefined;
  #onData = (chunk: Buffer): void => this.feed(chunk);

  constructor(socket: Untyped, readsRequests: boolean, options: Settings) {
    this.socket = socket;
    this.state = native.parser(readsRequests, options.maxHeaderSize || MAX_HEADER_SIZE, Boolean(options.insecureHTTPParser));
    this.joinDuplicateHeaders = options.joinDuplicateHeaders;
    if (typeof options.maxHeadersCount === "number") this.maxHeaderPairs = options.maxHeadersCount * 2;
    socket.parser = this;
  }

  /** `code` is a status or a method's index, and `text` a reason or a target. `rest` is what follows the head. */
  abstract onHead(raw: string[], text: string, code: number, flags: number, chunk: Buffer, rest: number): void;
  abstract onComplete(message: IncomingMessage): void;
  abstract onFault(error: Error): void;

  start(): void {
    const { socket } = this;
    const consumer = (chunk: Buffer): void => {
      if (socket._events.data !== undefined) socket.emit("data", chunk);
      this.feed(chunk);
    };
    if (!socket._link?.consume(consumer)) socket.on("data", this.#onData);
  }

  stop(): void {
    const { socket } = this;
    if (this.isStopped) return;
    this.isStopped = true;
    socket.parser = null;
    if (socket._link !== undefined) socket._link.consumer = undefined;
    socket.removeListener("data", this.#onData);
  }

  feed(chunk: Buffer): void {
    for (let offset = 0; offset < chunk.length && !this.isStopped; ) {
      const start = offset;
      const found = native.step(this.state, chunk, start, details);
      const message = this.incoming as IncomingMessage;
      offset = details[0] | 0;
      this.isAtRest = false;
      if (found === HEAD) {
        this.onHead(details[1], details[2], details[3] | 0, details[4] | 0, chunk, offset);
      } else if (found === BODY || found === LAST_BODY) {
        const body = offset - start === chunk.length ? chunk : chunk.subarray(start, offset);
        if (!message._dumped && !message.push(body) && found === BODY) this.socket.pause();
        if (found === LAST_BODY) this.complete();
      } else if (found === TRAILERS) {
        message.rawTrailers = details[1];
        this.complete();
      } else if (found === FAULT) {
        this.onFault(Object.assign(parseError(details[1], details[2]), { bytesParsed: offset, rawPacket: chunk }));
        return;
      }
    }
  }

  /** Fills in what requests and responses have in common. */
  begin(message: IncomingMessage, raw: string[], flags: number): void {
    const isModern = (flags & FLAG.minorVersion) !== 0;
    message.httpVersionMajor = 1;
    message.httpVersionMinor = isModern ? 1 : 0;
    message.httpVersion = isModern ? "1.1" : "1.0";
    message.rawHeaders = this.maxHeaderPairs > 0 && raw.length > this.maxHeaderPairs ? raw.slice(0, this.maxHeaderPairs) : raw;
    message.joinDuplicateHeaders = this.joinDuplicateHeaders;
    this.incoming = message;
  }

  complete(): void {
    const message = this.incoming;
    if (message === null) return;
    this.incoming = null;
    this.isAtRest = message.complete = true;
    if (message._eventsCount === 0 && message._readableState.flowing === null && message._readableState.decoder === null) message._readableState.ended = true;
    else message.push(null);
    this.onComplete(message);
  }

  /** Says whether the input may end here. */
  finish(): boolean {
    if (!native.endsWithInput(this.state)) return native.isBetweenMessages(this.state);
    this.complete();
    return true;
  }

  static readonly parseError = parseError;
}

function parseError(code: string, reason: string): Error {
  return Object.assign(new Error(`Parse Error: ${reason}`), { code: `HPE_${code}`, reason });
}

export = Parser;
