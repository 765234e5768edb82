// `node:internal/events/async_resource`: an emitter whose listeners run in the context in which it was made.

import Emitter = require("node:internal/events/emitter");
import hooks = require("node:async_hooks");

class EventEmitterAsyncResource extends Emitter {
  #resource = Object.assign(new hooks.AsyncResource("EventEmitter"), { eventEmitter: this });

  override emit(name: string | symbol, ...values: unknown[]): boolean {
    return this.#resource.runInAsyncScope(() => super.emit(name, ...values)) as boolean;
  }

  emitDestroy(): void {
    this.#resource.emitDestroy();
  }

  get asyncId(): number { return this.#resource.asyncId(); }
  get triggerAsyncId(): number { return this.#resource.triggerAsyncId(); }
  get asyncResource(): object { return this.#resource; }
}

export = { EventEmitterAsyncResource };
