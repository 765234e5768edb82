// Text and numbers through the converters that take runs of bytes at once.
const attempt = (run) => { try { return run(); } catch (error) { return `${error.name}: ${error.message}`; } };
for (const text of ["", "YQ==", " Y\tW\nJ\fj\r", "YQ", "Y", "YQ=", "Y-Q_", "YQ\u0141=", "YQ\v=", "=YQ="]) console.log(attempt(() => atob(text)));
for (const text of ["a".repeat(40) + "\xe9" + "b".repeat(40), "\u20ac\u{1f600}x\xff", "\xe9"]) {
  console.log(new TextDecoder().decode(Buffer.from(text)) === text, Buffer.from(text, "latin1").toString("hex"));
}
const buffer = Buffer.alloc(8);
const writes = [["Int16LE", -2], ["Int16BE", -32769], ["UInt32BE", 0xfedcba98], ["UInt8", 256], ["IntBE", -(2 ** 47), 1, 6], ["UIntLE", 2 ** 48, 0, 6],
  ["FloatBE", 1.5], ["DoubleLE", -0.1], ["BigInt64BE", -5n], ["BigUInt64LE", 2n ** 64n]];
for (const [name, ...rest] of writes) console.log(name, attempt(() => buffer.fill(0)[`write${name}`](...rest)), buffer.toString("hex"));
