// `node:internal/stdio/input`: `process.stdin`, and other streams that read a descriptor which is not theirs alone.

import callable = require("node:internal/events/callable");
import channels = require("node:internal/net/channel");
import native = require("node:native/net");
import stream = require("node:stream");
import terminal = require("node:native/terminal");

const CHANNEL: unique symbol = Symbol("channel");

class Input extends stream.Readable {
  declare fd: number;
  /** Negative if there is none. */
  declare [CHANNEL]: number;

  override _read(): void {
    if (this[CHANNEL] < 0) this.push(null);
    else native.read(this[CHANNEL], true);
  }

  override _destroy(error: unknown, callback: AnyFunction): void {
    if (this[CHANNEL] >= 0) native.close(this[CHANNEL]);
    this[CHANNEL] = -1;
    callback(error);
  }

  ref(): this {
    if (this[CHANNEL] >= 0) native.ref(this[CHANNEL], true);
    return this;
  }

  unref(): this {
    if (this[CHANNEL] >= 0) native.ref(this[CHANNEL], false);
    return this;
  }
}

function attach<Made extends Input>(input: Made, descriptor: number): Made {
  const channel = (input[CHANNEL] = native.open(descriptor, "shared"));
  input.fd = descriptor;
  if (channel < 0) return input;
  native.listen(channel, (event, value) => {
    if (event === channels.EVENT.failure) input.destroy(channels.failure(value, "read"));
    else if (!input.push(event === channels.EVENT.data ? value : null) && !input.destroyed) native.read(channel, false);
  });
  // A paused input must not keep the program alive, nor take what is meant for a child.
  const stop = (): void => {
    if (input.readableFlowing || input.destroyed) return;
    input._readableState.reading = false;
    native.read(channel, false);
  };
  return input.on("pause", () => process.nextTick(stop));
}

class TerminalMethods extends Input {
  declare isRaw: boolean;
  declare isTTY: boolean;

  setRawMode(isRaw: boolean): this {
    const failure = terminal.setRaw(this.fd, isRaw);
    if (failure < 0) this.emit("error", channels.failure(failure, "setRawMode"));
    else this.isRaw = Boolean(isRaw);
    return this;
  }
}

const ReadStream = callable(TerminalMethods, function ReadStream(this: TerminalMethods, descriptor: number, options?: Settings): unknown {
  if (!(this instanceof ReadStream)) return new (ReadStream as Untyped)(descriptor, options);
  stream.Readable.call(this, { highWaterMark: 0, ...options });
  return void Object.assign(attach(this, descriptor), { isRaw: false, isTTY: true });
});

const open = (): Input => (terminal.isTerminal(0) ? new ReadStream(0) : attach(new Input(), 0));

export = { open, ReadStream };
