// `node:internal/child_process/parent`: runs first in a child that has a channel, which keeps it alive while it listens.

import ipc = require("node:internal/child_process/ipc");
import Socket = require("node:internal/net/socket");

const self: Untyped = process;
const socket = new Socket({ fd: Number(self.env.NODE_CHANNEL_FD) }).unref();
const isOurs = (name: unknown): boolean => name === "message" || name === "disconnect";

self.argv[1] = self.env.PERRY_ENTRY ?? self.argv[1];
delete self.env.NODE_CHANNEL_FD;
delete self.env.PERRY_ENTRY;
ipc.attach(self, socket);
self.on("newListener", (name: unknown) => isOurs(name) && socket.ref());
self.on("removeListener", (name: unknown) => isOurs(name) && self.listenerCount("message") + self.listenerCount("disconnect") === 0 && socket.unref());
