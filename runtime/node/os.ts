// `node:os`.

import system = require("node:internal/system");

function tmpdir(): string {
  const folder = process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp";
  return folder.length > 1 && folder.endsWith("/") ? folder.slice(0, -1) : folder;
}

export = {
  EOL: "\n",
  devNull: "/dev/null",
  arch: (): string => process.arch,
  availableParallelism: system.parallelism,
  endianness: (): string => "LE",
  freemem: (): number => system.memory(true),
  homedir: system.home,
  hostname: (): string => system.identity()[1],
  machine: (): string => system.identity()[4],
  platform: (): string => process.platform,
  release: (): string => system.identity()[2],
  tmpdir,
  totalmem: (): number => system.memory(false),
  type: (): string => system.identity()[0],
  version: (): string => system.identity()[3],
};
