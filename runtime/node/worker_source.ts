// `node:internal/worker_source`: runs the source that a worker was given, as a script with the names of CommonJS.

function run(source: unknown): void {
  const [name, exports] = ["[worker eval]", {}];
  const load = require("node:native/loader").createRequire(`${process.cwd()}/${name}`);
  Object.assign(globalThis, { require: load, module: { id: name, exports }, exports, __filename: name, __dirname: "." });
  require("node:native/evaluator").runScript(source);
}

export = { run };
