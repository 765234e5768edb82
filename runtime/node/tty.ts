// `node:tty`.

import exporting = require("node:internal/exporting");
import terminal = require("node:native/terminal");

const tty = { isatty: (descriptor: unknown): boolean => Number.isInteger(descriptor) && terminal.isTerminal(descriptor as number) };

exporting.lazy(tty, "ReadStream", () => require("node:internal/stdio/input?ReadStream"));
exporting.lazy(tty, "WriteStream", () => require("node:internal/stdio/output?WriteStream"));

export = tty;
