// `node:internal/net/channel`: what the users of native channels share.

import errors = require("node:internal/errors");

/** What a channel's listener is told. `crates/perry-node/src/io/channel.rs` has the same numbers. */
const EVENT = { data: 0, end: 1, failure: 2, written: 3, connected: 4, accepted: 5 } as const;

/** An error such as `connect ECONNREFUSED 127.0.0.1:80`, from a negated `errno`. */
function failure(errno: number, syscall: string, address?: string, port?: number): Error & Settings {
  const code = errors.errnoName(errno);
  const hasPort = port !== undefined && port > 0;
  const where = address === undefined ? "" : ` ${address}${hasPort ? `:${port}` : ""}`;
  return Object.assign(new Error(`${syscall} ${code}${where}`), { errno, code, syscall }, address === undefined ? {} : { address }, hasPort ? { port } : {});
}

export = { EVENT, failure };
