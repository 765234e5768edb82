// `node:internal/events/keys`: the symbols under which an emitter keeps its settings.

/** Whether `_events` was made with its keys in place. The common ones then stay, so that it keeps its shape. */
const SHAPED: unique symbol = Symbol("shapeMode");
const CAPTURES: unique symbol = Symbol("kCapture");

export = { CAPTURES, SHAPED };
