// `node:tty`.

import system = require("node:internal/system");

export = { isatty: (descriptor: unknown): boolean => Number.isInteger(descriptor) && system.isTerminal(descriptor as number) };
