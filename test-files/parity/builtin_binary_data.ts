// Checks that views follow their buffers through resizing and detaching, with the typed-array methods and cloning.
const buffer = new ArrayBuffer(8, { maxByteLength: 32 });
const [tracking, fixed, data] = [new Uint16Array(buffer), new Uint8Array(buffer, 2, 6), new DataView(buffer, 4)];
const many = Array.from({ length: 50 }, (_, i) => new Uint8Array(buffer, i % 8));
tracking.fill(0x0102);
for (const size of [4, 16]) {
  buffer.resize(size);
  console.log(size, tracking, fixed, data.byteLength, many.reduce((sum, view) => sum + view.length, 0));
}
const moved = buffer.transferToFixedLength(6);
console.log(moved, tracking.length, tracking[0], many.every((view) => view.length === 0));
try { tracking.fill(1); } catch (e) { console.log((e as Error).message); }

console.log(new Float64Array([3, NaN, -0, 0, -Infinity, -1]).sort(), new Int8Array([1, -1, 200]).toSorted(), new Uint8ClampedArray([-1, 1.5, 2.5, 300]));
console.log(new Float16Array([1.337, 65520, 6e-8]), BigUint64Array.of(-1n).includes(2n ** 64n - 1n), Int16Array.from("312", Number).sort((a, b) => b - a));
const bytes = Uint8Array.fromBase64("AQID /w==");
new Uint16Array(bytes.buffer).set(bytes.subarray(1, 3));
console.log(bytes.toHex(), bytes.toBase64({ alphabet: "base64url", omitPadding: true }), new DataView(bytes.buffer).getInt32(0));
console.log(new TextDecoder().decode(new TextEncoder().encode("\ufeffé\ud800")), btoa("é"), atob("6Q"));

const original: any = { when: new Date(0), pattern: /a/g, map: new Map([[{}, new Set([1n])]]), bytes, again: bytes.subarray(1), holes: [1, , 3] };
original.self = original;
const copy = structuredClone(original);
console.log(copy, copy.again.buffer === copy.bytes.buffer, copy.bytes.buffer === bytes.buffer);
try { structuredClone({ f: Symbol("s") }); } catch (e) { console.log((e as Error).name, (e as Error).message); }
