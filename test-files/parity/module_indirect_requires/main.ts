// Modules that are asked for through other names, variables and `path.join`.
import { mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";

const load = createRequire(import.meta.url);
const folder = path.join(import.meta.dirname, "plugins");
for (const name of readdirSync(folder)) console.log(load(path.join(folder, name)));

const hidden = "node:querystring";
console.log((await import(hidden)).escape("a b"), (folder === "" ? undefined : load)!("os").EOL.length);

// A file that did not exist when the program was built.
const settings = path.join(mkdtempSync(path.join(tmpdir(), "late-")), "settings.json");
writeFileSync(settings, '\ufeff{ "late": true }');
console.log(load(settings.slice(0, -5)), load(settings) === load(settings), load.resolve(settings) === realpathSync(settings));
rmSync(path.dirname(settings), { recursive: true });
