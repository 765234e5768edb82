// Compares the exports of Perry's modules with Node's, and rewrites the files that record the difference:
// runtime/node/absent.txt, absent_globals.txt beside it, and docs/node-api.md. `scripts/node-api` runs it.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const perry = process.argv[2];
const root = path.join(__dirname, "..");
const modules = require("node:module")
  .builtinModules.map((name) => name.replace("node:", ""))
  .filter((name) => !name.startsWith("_"));

function publicNames(exports) {
  return Object.keys(exports).filter((name) => !name.startsWith("_") && /^\w+$/.test(name));
}

/** The names that each module has under Perry. Stand-ins do not count, and every gate is open. */
function supported(expected) {
  const program = `
    const expected = ${JSON.stringify(expected)};
    const loaders = { ${modules.map((name) => `"${name}": () => require("node:${name}")`).join(", ")} };
    const has = (exports, name) => name in exports && exports[name]?.name !== "standIn";
    const found = Object.entries(expected).map(([module, names]) => [module, names.filter((name) => has(loaders[module](), name))]);
    console.log(JSON.stringify(Object.fromEntries(found)));`;
  return probe(program);
}

/** What a program prints under Perry, as JSON. */
function probe(program) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "node-api-"));
  try {
    fs.writeFileSync(path.join(folder, "probe.cjs"), program);
    return JSON.parse(execFileSync(perry, ["run", path.join(folder, "probe.cjs")], { encoding: "utf8" }));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const expected = Object.fromEntries(modules.map((name) => [name, publicNames(require(`node:${name}`))]));
const found = supported(expected);
const lacking = (module) => expected[module].filter((name) => !found[module].includes(name));
const total = (table) => Object.values(table).flat().length;

// A stand-in is a function, which would pass for true where Node has a flag or a number.
const standIns = (module) => lacking(module).filter((name) => require(`node:${module}`)[name] instanceof Object);
fs.writeFileSync(path.join(root, "runtime/node/absent.txt"), modules.map((name) => `${[name, ...standIns(name)].join(" ")}\n`).join(""));

// Each is spelled out, since a global that is never named is not compiled in.
const globals = Object.getOwnPropertyNames(globalThis).filter((name) => name !== "undefined");
const kinds = probe(`console.log(JSON.stringify([${globals.map((name) => `typeof ${name}`).join(", ")}]));`);
const absentGlobals = globals.filter((_, index) => kinds[index] === "undefined").toSorted();
fs.writeFileSync(path.join(root, "runtime/node/absent_globals.txt"), absentGlobals.map((name) => `${name}\n`).join(""));

const row = (module) => {
  const absent = found[module].length === 0 ? "All" : lacking(module).map((name) => `\`${name}\``).join(", ");
  return `| \`${module}\` | ${found[module].length} of ${expected[module].length} | ${absent} |\n`;
};
const page = `# Exports of Node's modules

\`scripts/node-api\` writes this page, by comparing the public exports of each module with those of Node ${process.versions.node}.
It shows that a name exists. [Node's modules](node.md) says where behaviour differs.

Perry has ${total(found)} of the ${total(expected)} names. Calling an absent function throws an error that names it.

| Module | Present | Absent |
|---|--:|---|
${modules.map(row).join("")}
These globals are absent: ${absentGlobals.map((name) => `\`${name}\``).join(", ")}.
`;
fs.writeFileSync(path.join(root, "docs/node-api.md"), page);
