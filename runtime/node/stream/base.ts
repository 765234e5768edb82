// `node:internal/stream/base`: `Stream`, the oldest kind, which only emits `data` and `end`.

import callable = require("node:internal/events/callable");
import EventEmitter = require("node:events");

class Methods extends EventEmitter {
  pipe(target: Untyped, options?: Settings): Untyped {
    const source = this as Untyped;
    let isOver = false;
    const endWith = (method: string) => (): void => {
      if (!isOver) target[method]?.();
      isOver = true;
    };
    const unpipe = (): void => {
      for (const [emitter, name, listener] of links) emitter.removeListener(name, listener);
    };
    function onError(this: EventEmitter, error: unknown): void {
      unpipe();
      if (this.listenerCount("error") === 0) this.emit("error", error);
    }
    const ends = !target._isStdio && options?.end !== false;
    const links: [EventEmitter, string, AnyFunction][] = [
      [source, "data", (chunk) => target.writable && target.write(chunk) === false && source.pause?.()],
      [target, "drain", () => source.readable && source.resume?.()],
      ...(ends ? ([[source, "end", endWith("end")], [source, "close", endWith("destroy")]] as typeof links) : []),
      [source, "error", onError],
      [target, "error", onError],
      [source, "end", unpipe],
      [source, "close", unpipe],
      [target, "close", unpipe],
    ];
    for (const [emitter, name, listener] of links) emitter[name === "error" && "prependListener" in emitter ? "prependListener" : "on"](name, listener);
    target.emit("pipe", source);
    return target;
  }
}

const Stream = callable(Methods, function Stream(this: Methods, options?: Settings): void {
  EventEmitter.call(this, options);
});
type Stream = Methods;

export = Stream;
