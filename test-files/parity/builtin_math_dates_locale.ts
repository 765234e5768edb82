// Checks Math to the last bit, long BigInts, loose date formats, and the default locale.
const bits = new BigUint64Array(1), double = new Float64Array(bits.buffer);
for (const name of "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 log log1p log2 log10 cbrt atan2 pow hypot".split(" ")) {
  let hash = 0n;
  for (let i = -400; i < 400; i++) {
    double[0] = (Math as any)[name](i / 397 * [1, 7, 0.01, 900][i & 3], i / 91) || 0;
    hash = BigInt.asUintN(64, hash * 31n + bits[0]);
  }
  console.log(name, hash.toString(36));
}
const huge = 7n ** 30000n, divisor = 11n ** 9000n + 1n;
console.log(huge / divisor * divisor + huge % divisor === huge, BigInt(huge.toString()) === huge, String(huge).length, Number(huge >> 83500n));
console.log(-(2n ** 130n) & (2n ** 131n - 1n), -(2n ** 70n) | 5n, ~(2n ** 64n), -(2n ** 65n + 1n) >> 64n, BigInt.asIntN(70, 2n ** 69n), 2n ** 64n > 1e19);
for (const text of ["2020", "2020-02-30", "2020-02-03T24:00Z", "+012020-01-01T00:00+0130", "-000000-01-01T00:00Z", "Feb 3 2020 4:05 pm EST", "3 February 20 UTC",
  "2/3/1999 10:00:01.5 GMT+1", "Mon, 03 Feb 2020 04:05:06 GMT (comment)", "2020-02-03 04:05:06Z", "2020-02-03T25:00Z", "nonsense", "1 2 3 4"]) {
  console.log(text, Date.parse(text));
}
const date = new Date(Date.UTC(2020, 0, 31, 13, 4, 5));
console.log(date.setUTCMonth(1), date.getUTCDay(), date.toLocaleString("en-US", { timeZone: "UTC" }), new Date(-1e14).toUTCString());
console.log([1234567.8915, -0.0005, 1e21, NaN].map((n) => n.toLocaleString("en-US")), (5).toLocaleString("en-US", { minimumFractionDigits: 2 }), (10n ** 7n).toLocaleString("en-US"));
const words = ["b", "A", "a", "é", "e", "f", "_", "10", "9", "Z", "a b", "ab", "È"];
console.log(words.toSorted((a, b) => a.localeCompare(b, "en")).join(), words.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true, sensitivity: "base" })).join());
console.log(encodeURIComponent("é😀 /"), decodeURI("%2F%C3%A9"), escape("é€"), parseInt("zzzzzzzzzzzzzzzzzzzz", 36), (0.1).toString(3), (1e21).toString(7));
