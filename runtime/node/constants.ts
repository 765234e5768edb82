// `node:constants`: those of other modules, in one object.

import crypto = require("node:internal/crypto/constants");
import files = require("node:internal/fs/arguments");
import os = require("node:os");

const { dlopen, errno, priority, signals } = os.constants;

export = Object.assign({}, dlopen, errno, priority, signals, files.constants, crypto);
