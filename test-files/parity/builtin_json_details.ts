// Checks JSON's error messages, source text access, and objects that change while they are written or read.
for (const text of ["", "{", "[1,]", '{"a":1,}', '{"a" 1}', "[1 2]", "01", "1.", "1e", "-", '"\\x"', '"\\u12g"', '"\n"', '"a', "1 2", "trux", "undefined",
  `[${"1,".repeat(20)}x${",1".repeat(20)}]`, '\r\n{"a":1,\n"b" 1}']) {
  try { JSON.parse(text); } catch (e) { console.log((e as Error).message); }
}
console.log(JSON.parse('[{"a":1,"b":2},{"a":1.5,"b":"x"},{"a":null,"c":{}},{"a":1,"a":2},{"1":1,"a":2,"0":3},{"__proto__":1},{"\\u0061":"\\ud83d\\ude00ж"}]'));
const wide = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`key${i}`, [i, { i }]]));
console.log(JSON.stringify(JSON.parse(JSON.stringify(wide))) === JSON.stringify(wide), JSON.parse(`[${"7,".repeat(999)}7]`).length);
JSON.parse('{"big":12345678901234567890,"list":[1.0,"s"],"big":1e2}', (key, value, context?: unknown) => (console.log(key, context), value));
console.log(JSON.stringify({ raw: (JSON as any).rawJSON("1e1000"), lone: "\ud800", control: "\x01\b\x7f\"\\", "ключ": "é", none: undefined }));
console.log(JSON.stringify({ a: [], b: {}, c: [undefined, { d: () => 1 }], 1: new Number(2) }, null, "—"), JSON.stringify({ a: 1, b: 2, 3: 3 }, ["b", 3, "b"]));
const shifting: any = { a: { toJSON() { delete shifting.b; shifting.c = "changed"; shifting.d = 4; return 1; } }, b: 2, c: 3 };
console.log(JSON.stringify(shifting));
const ring: any = { b: { c: [{ d: { e: {} } }] } };
ring.b.c[0].d.e.f = ring.b;
try { JSON.stringify(ring); } catch (e) { console.log((e as Error).message); }
let deep: unknown[] = [];
for (let i = 0; i < 2000; i++) deep = [deep];
console.log(JSON.stringify(JSON.parse(JSON.stringify(deep))).length);
