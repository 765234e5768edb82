// Checks the order of stream events, back-pressure, errors and old-style inheritance.
const { Readable, Writable, Transform, PassThrough, finished, promises: { pipeline } } = require("node:stream");
const log = [];
const watch = (name, stream) => ["end", "finish", "close", "error", "drain"].reduce((it, event) => it.on(event, () => log.push(`${name} ${event}`)), stream);
const flush = async (name) => { for (let turn = 0; turn < 10; turn++) await new Promise(setImmediate); console.log(name, log.splice(0).join(", ")); };

function Upper(options) { Transform.call(this, options); }
require("node:util").inherits(Upper, Transform);
Upper.prototype._transform = (chunk, _, done) => done(null, `${chunk}`.toUpperCase());
Upper.prototype._flush = (done) => done(null, "!");

(async () => {
  const slow = watch("slow", new Writable({ highWaterMark: 2, write(chunk, _, done) { log.push(`got ${chunk}`); setImmediate(done); }, final(done) { log.push("final"); done(); } }));
  log.push(slow.write("a"), slow.write("bc", () => log.push("written")));
  slow.once("drain", () => slow.end("d", () => log.push("ended")));
  await flush("writable");

  const source = watch("source", new Readable({ read() {} }));
  source.on("readable", () => log.push(`read ${source.read(3)}`));
  source.push("ab"); source.push("cd"); source.push(null);
  await flush("readable");

  const text = [];
  await pipeline(Readable.from(["x", "y"]), new Upper(), async function* (chunks) { for await (const chunk of chunks) yield `${chunk}`.toLowerCase(); },
    new Writable({ write(chunk, _, done) { text.push(chunk); done(); } }));
  console.log("pipeline", text.join(""), new Upper() instanceof Writable);

  const broken = new Writable({ write(_, __, done) { done(new Error("full")); } });
  const endless = Readable.from((function* () { try { for (;;) yield "z"; } finally { log.push("released"); } })());
  console.log("failure", await pipeline(endless, broken).catch((error) => error.message), endless.destroyed);
  await flush("cleanup");

  const cut = new PassThrough();
  finished(cut, (error) => log.push(error.code));
  cut.destroy();
  const over = watch("over", new PassThrough()).end();
  over.write("late", (error) => log.push(error.code));
  await flush("cut short");

  const pieces = new PassThrough({ encoding: "utf8" });
  for (const byte of Buffer.from("€é")) pieces.write(Buffer.from([byte]));
  console.log("decoded", (await pieces.end().toArray()).join(""));
})();
