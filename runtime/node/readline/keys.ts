// Turns the bytes that a terminal sends into `keypress` events.

import decoders = require("node:string_decoder");

const ESCAPE = "\u001b";
/** After an escape: a prefix, perhaps a number and modifiers, and a final character. */
const SEQUENCE = /^(\[\[?|O)(\d*)(?:;(\d+))?([A-Za-z~^$])/;
const UNFINISHED = /^(?:\[\[?|O)?[\d;]*$/;
const BY_LETTER: Record<string, string> = { A: "up", B: "down", C: "right", D: "left", E: "clear", F: "end", H: "home", P: "f1", Q: "f2", R: "f3", S: "f4", Z: "tab" };
const BY_NUMBER: Record<string, string> = {
  1: "home", 2: "insert", 3: "delete", 4: "end", 5: "pageup", 6: "pagedown", 7: "home", 8: "end", 11: "f1", 12: "f2", 13: "f3", 14: "f4", 15: "f5",
  17: "f6", 18: "f7", 19: "f8", 20: "f9", 21: "f10", 23: "f11", 24: "f12", 200: "paste-start", 201: "paste-end",
};
const BY_CHARACTER: Record<string, string> = { "\r": "return", "\n": "enter", "\t": "tab", "\b": "backspace", "\u007f": "backspace", [ESCAPE]: "escape", " ": "space" };
const decoding = new WeakSet<object>();

/** The first key in some text. Without `isComplete`, nothing if more of it may come. */
function firstKey(text: string, isComplete: boolean): Keystroke | undefined {
  const escapes = text[0] !== ESCAPE ? 0 : text[1] === ESCAPE ? 2 : 1;
  const rest = text.slice(escapes, escapes + 16);
  const key: Keystroke = { sequence: "", name: undefined, ctrl: false, meta: escapes > 0, shift: false };
  const found = escapes > 0 ? SEQUENCE.exec(rest) : null;
  if (found !== null) {
    const [whole, prefix, number, modifiers, last] = found;
    const isNumbered = "~^$".includes(last);
    const bits = Number(modifiers ?? (isNumbered ? 1 : number || 1)) - 1;
    const name = (isNumbered ? BY_NUMBER[number] : BY_LETTER[last.toUpperCase()]) ?? "undefined";
    const [ctrl, meta, shift] = [(bits & 4) !== 0 || last === "^", (bits & 10) !== 0, (bits & 1) !== 0 || "Z$".includes(last)];
    return { sequence: text.slice(0, escapes) + whole, name, ctrl, meta, shift, code: prefix + (isNumbered ? number : "") + last };
  }
  if (escapes > 0 && !isComplete && UNFINISHED.test(rest)) return undefined;
  const [character = ""] = rest;
  key.sequence = text.slice(0, escapes) + character;
  if (character === "" || character in BY_CHARACTER) key.name = BY_CHARACTER[character || ESCAPE];
  else if (character <= "\u001a") [key.name, key.ctrl] = [String.fromCharCode(character.charCodeAt(0) + 96), true];
  else if (/[\dA-Za-z]/.test(character)) [key.name, key.shift] = [character.toLowerCase(), character !== character.toLowerCase()];
  return key;
}

function emitKeypressEvents(stream: LineSource, owner?: { escapeCodeTimeout?: number }): void {
  if (decoding.has(stream)) return;
  decoding.add(stream);
  const decoder = new decoders.StringDecoder();
  let [pending, timer]: [string, Timer | undefined] = ["", undefined];
  const drain = (isComplete: boolean): void => {
    while (pending !== "") {
      const key = firstKey(pending, isComplete);
      // The Escape key sends what also starts a sequence.
      if (key?.sequence === undefined) return void (timer = setTimeout(() => drain(true), owner?.escapeCodeTimeout ?? 500));
      pending = pending.slice(key.sequence.length);
      stream.emit("keypress", key.sequence.startsWith(ESCAPE) ? undefined : key.sequence, key);
    }
  };
  const onData = (chunk: Buffer): void => {
    if (stream.listenerCount("keypress") === 0) {
      stream.removeListener("data", onData);
      return void stream.on("newListener", onListener);
    }
    if (timer) clearTimeout(timer);
    pending += decoder.write(chunk);
    drain(false);
  };
  const onListener = (event: string): void => {
    if (event !== "keypress") return;
    stream.on("data", onData);
    stream.removeListener("newListener", onListener);
  };
  if (stream.listenerCount("keypress") > 0) stream.on("data", onData);
  else stream.on("newListener", onListener);
}

export = { emitKeypressEvents };
