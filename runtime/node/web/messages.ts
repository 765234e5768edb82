// `node:internal/web/messages`: `Request` and `Response`.

import blobs = require("node:internal/web/blob");
import Body = require("node:internal/web/body");
import fields = require("node:internal/web/headers");
import forms = require("node:internal/web/form_data");
import native = require("node:native/http");
import targets = require("node:internal/events/target");

const { Headers } = fields;
type Headers = InstanceType<typeof Headers>;

const USUAL_METHODS = ["DELETE", "GET", "HEAD", "OPTIONS", "POST", "PUT"];
const WITHOUT_BODY = [101, 204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];
/** The options of a request that are merely kept, with their usual values. */
const POLICIES: Settings = { referrer: "about:client", referrerPolicy: "", mode: "cors", credentials: "same-origin", cache: "default", redirect: "follow", integrity: "", keepalive: false };

interface State {
  headers: Headers;
  body: Body | null;
  [member: string]: Untyped;
}

function parseUrl(text: string, base?: string): Settings {
  try {
    return new (require("node:internal/url/whatwg") as Untyped).URL(text, base);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

function adopt(headers: Headers, body: Body): Body {
  if (body.type !== undefined && !headers.has("content-type")) headers.append("content-type", body.type);
  return body;
}

const toText = (content: string | Buffer): string => {
  const text = typeof content === "string" ? content.toWellFormed() : content.toString();
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
};
const toBuffer = (content: string | Buffer): Buffer => (typeof content === "string" ? Buffer.from(content) : content);

/** The state of each, which only these classes can give. */
let stateOf: (message: Message) => State;

class Message {
  #state: State;

  constructor(state: State) {
    this.#state = state;
  }

  static {
    stateOf = (message) => message.#state;
  }

  #read(): Promise<string | Buffer> {
    return this.#state.body?.read() ?? Promise.resolve("");
  }

  get headers(): Headers { return this.#state.headers; }
  get body(): unknown { return this.#state.body?.stream ?? null; }
  get bodyUsed(): boolean { return this.#state.body?.isUsed ?? false; }
  async text(): Promise<string> { return toText(await this.#read()); }
  async json(): Promise<unknown> { return JSON.parse(toText(await this.#read())); }
  async bytes(): Promise<Uint8Array> { return new Uint8Array(toBuffer(await this.#read())); }
  async arrayBuffer(): Promise<ArrayBuffer> { return new Uint8Array(toBuffer(await this.#read())).buffer; }
  async blob(): Promise<unknown> { return new blobs.Blob([await this.#read()], { type: this.headers.get("content-type")?.replace(/\s*;\s*/g, ";") ?? "" }); }
  async formData(): Promise<unknown> { return forms.decode(toBuffer(await this.#read()), this.headers.get("content-type") ?? ""); }
}

function copyState(message: Message, refusal: string): State {
  const state = stateOf(message);
  if (state.body?.isUnusable) throw new TypeError(refusal);
  return { ...state, headers: new Headers(state.headers), body: state.body?.clone() ?? null };
}

function toMethod(given: unknown): string {
  const method = `${given}`;
  const upper = method.toUpperCase();
  if (USUAL_METHODS.includes(upper)) return upper;
  if (!native.isToken(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (["CONNECT", "TRACE", "TRACK"].includes(upper)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return method;
}

function requestState(input: unknown, options: Settings): State {
  const earlier = input instanceof Request ? stateOf(input) : undefined;
  const url = earlier?.url ?? parseUrl(`${input}`);
  if (url.username || url.password) throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
  const method = options.method === undefined ? (earlier?.method ?? "GET") : toMethod(options.method);
  const headers = new Headers(options.headers ?? earlier?.headers);
  const hasOwnBody = options.body !== undefined && options.body !== null;
  if ((hasOwnBody || earlier?.body) && (method === "GET" || method === "HEAD")) throw new TypeError("Request with GET/HEAD method cannot have body.");
  if (!hasOwnBody && earlier?.body?.isUnusable) throw new TypeError("Cannot construct a Request with a Request object that has already been used.");
  const body = hasOwnBody ? adopt(headers, Body.from(options.body)) : (earlier?.body?.move() ?? null);
  if (hasOwnBody && body?.content === undefined && body?.type === undefined && options.duplex === undefined) {
    throw new TypeError("RequestInit: duplex option is required when sending a body.");
  }
  const state: State = { url, method, headers, body, followed: options.signal === undefined ? earlier?.followed : options.signal, signal: undefined };
  if (state.followed && typeof state.followed.addEventListener !== "function") throw new TypeError(`RequestInit: Expected signal ("${state.followed}") to be an instance of AbortSignal.`);
  for (const name in POLICIES) state[name] = options[name] ?? earlier?.[name] ?? POLICIES[name];
  if (!["follow", "manual", "error"].includes(state.redirect)) throw new TypeError(`Request constructor: ${state.redirect} is not an accepted type. Expected one of follow, manual, error.`);
  return state;
}

/** Passed by this module in place of a constructor's first argument, with a state for its second. */
const READY = Symbol("ready");

class Request extends Message {
  constructor(input: unknown, options?: Settings) {
    super(input === READY ? (options as State) : requestState(input, options ?? {}));
  }

  get method(): string { return stateOf(this).method; }
  get url(): string { return stateOf(this).url.href; }
  get destination(): string { return ""; }
  get duplex(): string { return "half"; }
  get isReloadNavigation(): boolean { return false; }
  get isHistoryNavigation(): boolean { return false; }

  get signal(): AbortSignal {
    const state = stateOf(this);
    return (state.signal ??= targets.AbortSignal.any(state.followed ? [state.followed] : []));
  }

  clone(): Request {
    return new Request(READY, copyState(this, "unusable"));
  }
}

for (const name in POLICIES) {
  Object.defineProperty(Request.prototype, name, { get(this: Request): unknown { return stateOf(this)[name]; }, configurable: true });
}

function responseState(body: Body | null, options: Settings | undefined): State {
  const status = options?.status === undefined ? 200 : Math.trunc(options.status);
  if (!(status >= 200 && status <= 599)) throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  const statusText = options?.statusText === undefined ? "" : `${options.statusText}`;
  if (statusText !== "" && !native.isFieldText(statusText)) throw new TypeError("Invalid statusText");
  if (body !== null && WITHOUT_BODY.includes(status)) throw new TypeError(`Response constructor: Invalid response status code ${status}`);
  const headers = new Headers(options?.headers ?? undefined);
  return { status, statusText, headers, body: body && adopt(headers, body), type: "default", url: "", redirected: false };
}

/** A response whose headers cannot be changed. */
function sealed(state: Settings): Response {
  const response = new Response(READY, { ...responseState(null, undefined), ...state });
  fields.freeze(response.headers);
  return response;
}

class Response extends Message {
  constructor(body?: unknown, options?: Settings) {
    super(body === READY ? (options as State) : responseState(body === undefined || body === null ? null : Body.from(body), options));
  }

  static json(value: unknown, options?: Settings): Response {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    return new Response(READY, responseState(new Body(text, "application/json"), options));
  }

  static redirect(url: string, status = 302): Response {
    const headers = new Headers({ location: parseUrl(`${url}`).href });
    if (!REDIRECTS.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return sealed({ status, headers });
  }

  static error(): Response {
    return sealed({ status: 0, type: "error" });
  }

  get type(): string { return stateOf(this).type; }
  get url(): string { return stateOf(this).url; }
  get redirected(): boolean { return stateOf(this).redirected; }
  get status(): number { return stateOf(this).status; }
  get ok(): boolean { return stateOf(this).status >= 200 && stateOf(this).status < 300; }
  get statusText(): string { return stateOf(this).statusText; }

  clone(): Response {
    return new Response(READY, copyState(this, "Response.clone: Body has already been consumed."));
  }
}

// Packages look for the methods of a body on each class's own prototype.
for (const { prototype } of [Request, Response]) {
  const { constructor: _, ...shared } = Object.getOwnPropertyDescriptors(Message.prototype);
  Object.defineProperties(prototype, shared);
}

targets.describe({
  Request: [Request, `method url headers destination ${Object.keys(POLICIES).join(" ")} isReloadNavigation isHistoryNavigation signal`],
  Response: [Response, "status statusText headers body bodyUsed ok redirected type url"],
});

export = { REDIRECTS, Request, Response, WITHOUT_BODY, parseUrl, requestState, sealed };
