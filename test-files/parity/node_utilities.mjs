// The small modules: util, url, querystring, path.win32, buffer, text decoding, os, perf_hooks, module and readline.
import buffer from "node:buffer";
import { EventEmitter } from "node:events";
import module from "node:module";
import os from "node:os";
import path from "node:path";
import { PerformanceObserver, createHistogram } from "node:perf_hooks";
import querystring from "node:querystring";
import readline from "node:readline";
import prompts from "node:readline/promises";
import { PassThrough } from "node:stream";
import url from "node:url";
import util from "node:util";
import v8 from "node:v8";

const show = (...values) => console.log(JSON.stringify(values));
function attempt(action) {
  try {
    show(action());
  } catch (error) {
    show(error.name, error.code, error.message);
  }
}

const options = { verbose: { type: "boolean", short: "v", multiple: true }, out: { type: "string", short: "o", default: "-" }, color: { type: "boolean" } };
for (const args of [["-vvofile", "a", "--", "-b"], ["--out=x", "--no-color"], ["--what"], ["-o"], ["--color=1"], ["-o", "-v"]]) {
  attempt(() => util.parseArgs({ args, options, allowPositionals: true, allowNegative: true, tokens: true }));
}
show(util.styleText(["bold", "red"], `a${util.styleText("green", "b", { validateStream: false })}c`, { validateStream: false }));
show(util.parseEnv('# note\nB="x\\ny" # more\nexport A = 1 \nC=\'#\'\nD='));
const mime = new util.MIMEType('Text/HTML; Charset="utf-8"; note="a \\"b\\""; bare');
show(mime.essence, [...mime.params], `${mime}`, util.getSystemErrorName(-2), util.getSystemErrorMap().get(-13), util.diff("abc", "axc"));
attempt(() => new util.MIMEType("text"));
show((function caller() { return util.getCallSites(1).map((site) => [site.functionName, site.lineNumber]); })());

for (const text of ["HTTP://User:p%40ss@Host.COM:8080/a b/../c?x=1&y#top", "/just/path?q='", "//host/path", "mailto:me@example.com", "http://[::1]:80", "http://münchen.de\\x", "file:///a", "?a", "x:"]) {
  show(url.parse(text, true));
}
for (const relative of ["g", "../../../g", "?y", "#s", "//g", "/g/./h/..", "", "https://z"]) show(url.resolve("http://a/b/c/d;p?q", relative), url.resolve("one/two", relative));
show(url.format({ protocol: "https", hostname: "::1", port: 1, pathname: "a#", query: { b: [1, 2] }, hash: "c" }), url.format(new URL("http://u:p@測試.com/?a#b"), { auth: false, unicode: true }));
show(url.urlToHttpOptions(new URL("https://u:p@[::1]:9/a?b")), url.domainToASCII("español.com"), url.domainToUnicode("xn--espaol-zwa.com"));
show(querystring.parse("a=1&a=2&b&c=%E2%82%AC+x&d=%zz%ff&&=e"), querystring.parse("a:1;b:2;c:3", ";", ":", { maxKeys: 2 }), querystring.stringify({ a: [1, "é"], b: null, "c d": true, e: [] }));

const { win32 } = path;
for (const text of ["C:\\a\\..\\b/c.txt", "c:x", "\\\\host\\share\\d\\", "//host/share", "\\", "a/./.b", "C:"]) {
  show(win32.normalize(text), win32.parse(text), win32.isAbsolute(text), win32.dirname(text), win32.basename(text), win32.join(text, "..", "z"), win32.resolve("D:\\w", "C:\\v", text));
}
show(win32.relative("C:\\A\\b", "c:\\a\\C\\d"), win32.relative("C:\\a", "D:\\b"), win32.toNamespacedPath("C:\\a"), win32.format({ dir: "C:\\a", name: "b", ext: "c" }));
show(["*.js", "**/*.js", "a/**", "a/{b,c}.[jt]s", "?/*"].map((pattern) => ["a/b.js", "a/.b.js", "b.js", "a"].map((it) => path.matchesGlob(it, pattern))));

show(buffer.transcode(Buffer.from("é€"), "utf8", "latin1"), Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1), Buffer.from("abcd").latin1Slice(1, 3), Buffer.alloc(3).utf8Write("éé"));
const decoder = new TextDecoder("sjis");
show(decoder.encoding, decoder.decode(Uint8Array.of(0x82), { stream: true }) + decoder.decode(Uint8Array.of(0xa0)), new TextDecoder("utf-16be").decode(Uint8Array.of(0, 65)));
attempt(() => new TextDecoder("klingon"));
attempt(() => new TextDecoder("euc-jp", { fatal: true }).decode(Uint8Array.of(0xa4)));

show(Object.keys(os.cpus()[0].times), Object.keys(os.userInfo()), os.loadavg().length, os.uptime() > 0, os.freemem() <= os.totalmem(), os.constants.signals.SIGTERM, os.constants.errno.ENOENT);
show(Object.values(os.networkInterfaces()).flat().find((it) => it.address === "127.0.0.1"), module.isBuiltin("node:fs"), module.isBuiltin("test"));

show(await util.promisify(setTimeout)(1, "later"), util.inspect.colors.bgGrey);

const graph = { list: [1, -2.5, "é", "€", 2n ** 70n, , null], 7: new Map([[/a/gi, new Set([new Date(0)])]]), bytes: [Buffer.from("a"), Int16Array.of(-1)] };
graph.self = graph;
show(v8.serialize(graph).toString("base64"), util.isDeepStrictEqual(v8.deserialize(v8.serialize(graph)), graph), `${v8.deserialize(v8.serialize(new RangeError("far")))}`);
attempt(() => v8.deserialize(v8.serialize("cut").subarray(0, 5)));

const observed = new Promise((resolve) => new PerformanceObserver((list) => resolve(list.getEntries())).observe({ entryTypes: ["measure"] }));
performance.mark("start", { startTime: 5 });
performance.measure("span", { start: "start", duration: 2, detail: 1 });
show(await observed, performance.getEntriesByType("mark"));
const histogram = createHistogram();
[1, 2, 3, 10].forEach((value) => histogram.record(value));
show(histogram.min, histogram.max, histogram.mean, histogram.percentile(50));

const [input, written] = [new PassThrough(), []];
const output = Object.assign(new EventEmitter(), { columns: 20, write: (text) => written.push(text) });
const plain = prompts.createInterface({ input, output, crlfDelay: Infinity });
setImmediate(() => input.write("yes\r"));
show(await plain.question("Sure? "), written.splice(0));
setImmediate(() => input.end("\nsecond\nlast"));
for await (const line of plain) show(line);

const keyboard = new PassThrough();
const terminal = readline.createInterface({ input: keyboard, output, terminal: true }).on("line", (line) => show(line, terminal.history));
keyboard.on("keypress", (text, key) => text === undefined && show(key));
keyboard.end("one twp\x7fo\x1b[1;5DX\r\x1b[A\x01\x1b[3~\x05\x17!\r\n");
