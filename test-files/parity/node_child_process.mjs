// Other programs, signals, and the members of `process` that deal with the system.
import { spawn, spawnSync, exec, execFile, execSync, execFileSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

const trace = (child) => new Promise((resolve) => {
  const log = [];
  for (const name of ["spawn", "error", "exit"]) child.on(name, (...values) => log.push([name, ...values.map((it) => it?.code ?? it)].join()));
  child.on("close", (...values) => resolve([...log, `close,${values}`]));
});

const cat = spawn("cat");
cat.stdin.end("x".repeat(1 << 20));
console.log(await Promise.all([trace(cat), text(cat.stdout).then((it) => it.length)]));
console.log(await text(spawn("printf", ["%s|", "$HOME", "a b", "; echo no", "*"]).stdout));
const custom = spawn("sh", ["-c", 'echo "$A $(pwd)" >&3; exit 3'], { env: { A: 1, PATH: process.env.PATH }, cwd: "/", stdio: ["ignore", "inherit", "pipe", "pipe"] });
console.log(custom.stdin, custom.stdout, await Promise.all([trace(custom), text(custom.stdio[3])]));
console.log(await trace(spawn("no-such-program")));
const sleeper = spawn("sleep", ["60"], { detached: true });
console.log(sleeper.kill("SIGKILL"), await trace(sleeper), sleeper.kill(), sleeper.signalCode);
console.log(await trace(spawn("sleep", ["60"], { timeout: 10 })), await trace(spawn("sleep", ["60"], { signal: AbortSignal.timeout(10) })));
console.log("before");
await once(spawn("echo", ["between"], { stdio: "inherit" }), "close");

console.log(await promisify(exec)("echo out; echo err >&2"));
await promisify(exec)("echo bad >&2; exit 2").catch((error) => console.log(error.message, { ...error }));
await promisify(execFile)("yes", { maxBuffer: 5 }).catch((error) => console.log(error.code, error.stdout));
await promisify(execFile)("no-such-program", ["a"]).catch((error) => console.log({ ...error }));

const brief = ({ status, signal, output, error }) => [status, signal, output, error?.code];
console.log(brief(spawnSync("tr", ["a-z", "A-Z"], { input: "quiet", encoding: "utf8" })), brief(spawnSync("no-such-program")));
console.log(brief(spawnSync("sleep", ["60"], { timeout: 10, stdio: "ignore" })), spawnSync("yes", { maxBuffer: 10 }).error.code, execFileSync("echo", ["a"]));
for (const wrong of [() => execSync("exit 4"), () => spawn("a\0b"), () => spawn(""), () => cat.kill("SIGNOPE"), () => process.kill(2 ** 30), () => process.chdir("/no/such")]) {
  try { wrong(); } catch (error) { console.log(error.code ?? error.status, error.message.replace(/chdir '.*' ->/, "")); }
}

const alive = setInterval(() => {}, 1000);
const signalled = once(process, "SIGUSR2");
process.kill(process.pid, "SIGUSR2");
console.log(await signalled, process.listenerCount("SIGUSR2"));
clearInterval(alive);
process.env.COUNT = 5;
console.log(process.env.COUNT, execSync("echo $COUNT", { encoding: "utf8" }), process.umask(process.umask()) === process.umask(), Object.keys(process.cpuUsage()));
process.emitWarning("careful", { code: "W1", type: "Odd" });
console.log(await once(process, "warning").then(([it]) => [it.name, it.code, it.message]));
