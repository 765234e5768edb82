// `node:internal/child_process/ipc`: messages between a parent and its child, as lines of JSON, as Node sends them.

import errors = require("node:internal/errors");
import Socket = require("node:internal/net/socket");

/** Gives `send`, `disconnect`, `connected` and `channel` to a child, or to `process`. */
function attach(owner: Untyped, socket: Socket): void {
  let partial = "";
  /** Messages wait for a listener. */
  const waiting: unknown[] = [];
  const deliver = (): void => {
    if (waiting.length === 0 || owner.listenerCount("message") === 0) return;
    process.nextTick(deliver);
    owner.emit("message", waiting.shift());
  };
  socket.setEncoding("utf8").on("data", (text: string) => {
    if (!text.includes("\n")) return void (partial += text);
    const lines = (partial + text).split("\n");
    partial = lines.pop() as string;
    for (const line of lines) waiting.push(JSON.parse(line));
    deliver();
  });
  owner.on("newListener", (name: unknown) => name === "message" && process.nextTick(deliver));
  socket.on("error", () => {}).on("close", () => {
    Object.assign(owner, { connected: false, channel: null }).emit("disconnect");
  });
  owner.connected = true;
  owner.channel = { fd: socket._handle?.fd, ref: () => void socket.ref(), unref: () => void socket.unref() };
  owner.disconnect = (): void => {
    if (owner.connected) socket.destroySoon();
    else owner.emit("error", errors.coded(new Error("IPC channel is already disconnected"), "ERR_IPC_DISCONNECTED"));
    owner.connected = false;
  };
  owner.send = (message: unknown, ...rest: Untyped[]): boolean => {
    const callback = rest.find((operand) => typeof operand === "function");
    if (message === undefined) throw errors.coded(new TypeError('The "message" argument must be specified'), "ERR_MISSING_ARGS");
    if (rest[0] && rest[0] !== callback) throw new Error("Sending a handle to another process is not implemented");
    if (owner.connected) return socket.write(`${JSON.stringify(message)}\n`, callback);
    process.nextTick(callback ?? ((error: Error) => owner.emit("error", error)), errors.coded(new Error("Channel closed"), "ERR_IPC_CHANNEL_CLOSED"));
    return false;
  };
}

export = { attach };
