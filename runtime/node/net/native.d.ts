// The native halves of sockets, HTTP, TLS, child processes and terminals. A negative number is a failure: an `errno`.

interface Endpoint {
  address: string;
  family: string;
  port: number;
}

/** A channel is a descriptor that the event loop watches. It is known by a number. */
declare module "node:native/net" {
  type Found = (found: string[] | undefined, errno: number, code: string) => void;
  const native: {
    /** A port of -1 makes the address a path. */
    connect(address: string, port: number, localAddress: string | undefined, localPort: number): number;
    /** Without a backlog, the socket is for datagrams. */
    bind(address: string, port: number, backlog: number | undefined, onlyV6: boolean, reuseAddress: boolean, reusePort: boolean): number;
    open(descriptor: number, kind: "connection" | "listener" | "shared"): number;
    listen(channel: number, listener: (event: number, value: Untyped, sender?: Endpoint) => void): void;
    read(channel: number, wanted: boolean): void;
    ref(channel: number, keepsAlive: boolean): void;
    /** Gives twice the count of bytes, plus one if some must wait. */
    write(channel: number, pieces: Pieces): number;
    unsent(channel: number): number;
    send(channel: number, bytes: Uint8Array, address?: string, port?: number): number;
    shutdown(channel: number): number;
    close(channel: number): void;
    /** Calls back at the end of this turn of the loop. */
    afterClose(callback: () => unknown): void;
    descriptor(channel: number): number;
    address(channel: number, ofPeer: boolean): Endpoint | undefined;
    unlink(path: string): number;
    /** Adds to the permissions of a file. */
    permit(path: string, mode: number): number;
    configure(channel: number, option: string, value: number, address?: string, via?: string): number;
    /** `bytes` has 16 characters, with an IPv4 address mapped. */
    parseAddress(text: string): [family: number, canonical: string, bytes: string] | undefined;
    lookup(host: string, family: number, hints: number, callback: Found): void;
    lookupService(address: string, port: number, callback: Found): void;
    /** Milliseconds from 1: whole, so that a field which starts at 0 keeps its layout. */
    now(): number;
  };
  export = native;
}

declare module "node:native/http" {
  const native: {
    methods: string[];
    parser(readsRequests: boolean, maxHeadBytes: number, isLenient: boolean): object;
    /** `details` has five places: the new offset, raw fields or a fault's code, a text, a method or status, and flags. */
    step(parser: object, bytes: Uint8Array, offset: number, details: Untyped[]): number;
    skipBody(parser: object): void;
    endsWithInput(parser: object): boolean;
    isBetweenMessages(parser: object): boolean;
    combine(raw: string[], count: number, joinsAll: boolean): Settings;
    /** The same text, as a string that is compared by its address. */
    intern(text: string): string;
    isToken(text: unknown): boolean;
    isFieldText(text: unknown): boolean;
    isTarget(text: string): boolean;
  };
  export = native;
}

declare module "node:native/dns" {
  const native: {
    systemServers(): string[];
    /** `servers` has addresses and ports in turn. A string in place of the records is an error's code. */
    query(name: string, type: number, servers: (string | number)[], timeout: number, tries: number, callback: (records: [type: number, ttl: number, ...fields: Untyped[]][] | string) => void): void;
  };
  export = native;
}

declare module "node:native/tls" {
  type Failure = [code: string, message: string];
  const native: {
    context(authorities: string | undefined, chain: string | undefined, key: string | undefined, allows12: boolean, allows13: boolean): object | Failure;
    roots(): Buffer[];
    connect(context: object, servername: string, protocols: string[]): object;
    /** A server's session, which is `choosing` once it has the client's hello. */
    listen(): object;
    accept(session: object, context: object, protocols: string[], asksForCertificate: boolean, insists: boolean): void;
    receive(session: object, bytes?: Uint8Array): Buffer;
    send(session: object, pieces: Pieces, isLast: boolean): [encrypted: Buffer, plainBytes: number];
    status(session: object): "handshaking" | "choosing" | "open" | "closed" | Failure;
    details(session: object): [servername?: string, version?: string, suite?: string, protocol?: string, chain?: Buffer[]];
    /** What is wrong with the peer's chain. */
    judge(session: object, context: object): Failure | undefined;
    /** A name has the label and the value of each attribute in turn. */
    describe(certificate: Uint8Array):
      | [subject: string[], issuer: string[], otherNames: string, from: number, to: number, isAuthority: boolean, serial: Buffer, key: Buffer]
      | undefined;
  };
  export = native;
}

interface SpawnPlan {
  file: string;
  args: string[];
  /** Names and values in turn. */
  env: string[];
  /** For each of the child's descriptors: one of ours, -1 for a pipe, or -2 for nothing. */
  stdio: number[];
  cwd?: string;
  uid?: number;
  gid?: number;
  detached?: boolean;
}

declare module "node:native/child" {
  const native: {
    spawn(plan: SpawnPlan, onExit: (code: number | null, signal: number | null) => void): [pid: number, ...descriptors: number[]] | number;
    run(plan: SpawnPlan, input: Uint8Array | undefined, timeout: number, maxBytes: number, signal: number):
      | [pid: number, code: number | null, signal: number | null, failure: number, ...outputs: (Buffer | null)[]]
      | number;
    ref(pid: number, keepsAlive: boolean): void;
    kill(pid: number, signal: number): number;
    /** The arguments with which this executable runs the same program again. */
    ownArguments(): string[];
    signals(): Record<string, number>;
  };
  export = native;
}

declare module "node:native/terminal" {
  const native: {
    isTerminal(descriptor: number): boolean;
    size(descriptor: number): [columns: number, rows: number] | undefined;
    setRaw(descriptor: number, isRaw: boolean): number;
    /** Returns when all has been written. */
    write(descriptor: number, bytes: Uint8Array): number;
  };
  export = native;
}

declare module "node:native/ports" {
  const native: {
    pair(): number[];
    /** A member of a broadcast channel. */
    join(name: string): number;
    /** The listener is called when there may be something to receive, and again for as long as it returns `true`. */
    listen(port: number, listener: () => boolean): void;
    ref(port: number, keepsAlive: boolean): void;
    post(port: number, value: unknown, buffers: unknown[], ports: object[], ids: number[]): void;
    /** A boolean says that nothing was taken, and whether more may come. Without `adopt`, nothing is taken. */
    receive(port: number, adopt: ((id: number) => object) | undefined): [value: unknown, ports: object[]] | boolean;
    close(port: number): void;
  };
  export = native;
}

declare module "node:native/threads" {
  const native: {
    threadId: number;
    /** In a worker, the port that its parent gave it. */
    parent: number | undefined;
    start(path: string, port: number, onExit: (code: number) => void): number;
    /** It may have to be called more than once. */
    terminate(threadId: number): void;
    ref(threadId: number, keepsAlive: boolean): void;
    onFatal(report: (error: unknown) => void): void;
  };
  export = native;
}
