// Checks the quick paths of strings, JSON and BigInt at each length around their blocks, and where they give up.
let hash = 0;
const note = (value) => { for (const c of String(value)) hash = (hash * 31 + c.codePointAt(0)) | 0; };
const report = (name) => { console.log(name, hash); hash = 0; };
const texts = [];
for (let length = 0; length < 70; length++) {
  const base = "abcdefg,hi Jklmnop.qrsTUV".repeat(3).slice(0, length);
  texts.push(base, base + "\"", base + "\u00ff\u00b5", base + "\u0141x", "\n" + base, base + "e\u0301\u00e9");
}
for (const text of texts) {
  note([text.indexOf("\""), text.indexOf("op."), text.indexOf("V", 20), text.includes("\u0141x"), text.search(/["\u00ff\n]/), text.search(/[U-V]a/)]);
  note([text.split(","), text.split(" ", 2), text.slice(1, -1), text + text.length, `${text}|${text.slice(-1)}`, [text, "", text].join("-")]);
  note([text.toUpperCase(), text.toLowerCase(), text.normalize("NFC"), text.normalize("NFKD"), text.replaceAll("a", "$$"), text.replaceAll("b", "")]);
  note([encodeURIComponent(text), encodeURI(text), decodeURIComponent(encodeURIComponent(text)), text < "b", text.match(/(a)(z)?(.*)/)]);
  note([JSON.stringify({ [text]: [text] }), JSON.parse(JSON.stringify(text))]);
}
report("strings");
for (const text of ["0", "007", "1.", "1.50", "0x1f", "1e3", "12.5.1", "999999999999999", "9007199254740993", "0.1234567890123", ".5", "4 "]) {
  note([Number(text), parseInt(text), parseFloat(text)]);
}
report("numbers");
const nest = (depth, leaf) => (depth ? { depth, none: undefined, inner: [nest(depth - 1, leaf), 1.5] } : leaf);
for (const leaf of [null, new Date(0), [, undefined, () => {}], { toJSON: (key) => key }, { get a() { return 1; } }, { 1: 2 }, Object.create(null), "a".repeat(30) + texts[9]]) {
  for (const depth of [0, 3, 20]) note(JSON.stringify(nest(depth, leaf)));
}
Array.prototype.toJSON = () => "patched";
note(JSON.stringify({ list: [1] }));
delete Array.prototype.toJSON;
report("json");
const bigs = [0n, 1n, -1n, 63n, 64n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 64n, 2n ** 128n - 1n, 2n ** 128n, 3n ** 150n];
for (const a of bigs) for (const b of bigs) note([a + b, a - b, a * b, b && a / b, b && a % b, a & b, a | b, a ^ b, a >> (b % 200n), a << (b % 200n), a < b]);
report("bigints");
const frozen = Object.freeze(["a", 2, , "d"]), [near, far] = [{ b: 1, c: 2 }, { a: 1, b: 2, c: 3 }];
Object.defineProperty(Object.setPrototypeOf(near, far), "c", { enumerable: false });
for (const key in Object.create(near)) note(key);
console.log(hash, frozen.indexOf("d"), frozen.includes(undefined), Object.freeze([1, 2]).includes(2), [1, , 3].with(0, 9), [...new Set([1, 1, 2])]);
console.log(new Date(-8.64e15).toISOString(), new Date(8.64e15).toISOString(), new Date(-1).toISOString());
