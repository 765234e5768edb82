// `node:ffi`, on the C library.
import ffi from "node:ffi";
import { inspect } from "node:util";

function attempt(...actions: (() => unknown)[]) {
  for (const action of actions) {
    try {
      console.log(inspect(action(), { breakLength: Infinity }));
    } catch (error) {
      console.log(error.name, error.code, error.message);
    }
  }
}

const open = () => new ffi.DynamicLibrary(null);
const bind = (name: string, parameters: unknown, result: unknown = "void") => open().getFunction(name, { arguments: parameters, return: result });
console.log(Object.keys(ffi).filter((name) => name !== "getCurrentEventLoop").join(), ffi.suffix, ffi.types, Object.keys(ffi.DynamicLibrary.prototype).join());

// What each type takes. With nothing to copy, `memmove` gives back its first argument, and so does `ldexp` with 0.
const detached = new Uint8Array(1);
detached.buffer.transfer();
const samples = [1, -1, -0, 1.5, 200, 40000, 2 ** 31, 2 ** 32, NaN, 1n, -1n, 2n ** 63n, -(2n ** 63n), 2n ** 64n, true, "a\0", null, undefined, {}, new ArrayBuffer(0), new SharedArrayBuffer(1), detached, detached.buffer];
function survey(label: string, echo: (value: unknown) => unknown) {
  const outcomes = Map.groupBy(samples.keys(), (index) => {
    try {
      return inspect(echo(samples[index]));
    } catch (error) {
      return `${error.code} ${error.message}`;
    }
  });
  console.log(label, Array.from(outcomes, ([outcome, indices]) => `${indices}: ${outcome}`).join(" | "));
}
for (const type of ["bool", "i8", "u8", "int16", "uint16", "i32", "u32", "int64", "uint64", "ptr", "string", "buffer"]) {
  const move = bind("memmove", [type, "pointer", "uint64"], type);
  survey(type, (value) => move(value, null, 0n));
}
for (const [name, type] of [["ldexpf", "float"], ["ldexp", "f64"]]) {
  const scale = bind(name, [type, "int32"], type);
  survey(type, (value) => scale(value, 0));
}

const { lib, functions } = ffi.dlopen(null, {
  abs: { arguments: ["i32"], return: "i32" },
  pow: { arguments: ["double", "double"], return: "double" },
  nan: { arguments: ["string"], return: "double" },
  strlen: { arguments: ["string"], return: "u64" },
  strcmp: { arguments: ["str", "str"], return: "i32" },
  malloc: { arguments: ["u64"], return: "pointer" },
  free: { arguments: ["pointer"] },
  qsort: { arguments: ["buffer", "u64", "u64", "function"] },
  snprintf: { arguments: ["buffer", "u64", "string", "i8", "u8", "i16", "u32", "i64", "string"], return: "i32" },
});
const { abs, pow, nan, strlen, strcmp, malloc, free, qsort, snprintf } = functions;
const text = Buffer.alloc(64);
console.log(abs(-5), pow(2, 0.5), nan("0x7ffffffffffff"), strlen("é😀" + "x".repeat(1e5)), strcmp("same", "sa" + "me".trim()), abs.name, snprintf.length, abs.pointer === ffi.dlsym(lib, "abs"));
console.log(bind("abs", ["char"], "char")(100));
console.log(text.toString("utf8", 0, snprintf(text, 64n, "%d %d %d %u %ld %s", -1, 255, -300, 4e9, -(2n ** 60n), "last")));
attempt(() => abs(), () => abs(1, 2), () => snprintf(text, 64n, "", 1, 1, 1, 1, 1, ""), () => lib, () => lib.path, () => Object.keys(lib.symbols).sort(), () => lib.functions.abs === abs);

// Callbacks, which allocate and call out again.
const comparison = { arguments: ["pointer", "pointer"], return: "int32" };
const numbers = Int32Array.from({ length: 200 }, (_, index) => ((index * 7919) % 211) - 100);
const compare = lib.registerCallback(comparison, (...pair) => pair.map((pointer) => abs(ffi.getInt32(pointer))).reduce((left, right) => left - right));
lib.refCallback(compare);
qsort(numbers, 200n, 4n, compare);
console.log(numbers.map(Math.abs).join());
lib.unregisterCallback(compare);
attempt(() => lib.unrefCallback(compare), () => lib.refCallback(1), () => lib.unregisterCallback(-1n), () => lib.registerCallback(), () => lib.registerCallback({}), () => lib.registerCallback({ arguments: 1 }, attempt));

// Faulty descriptions.
attempt(
  () => new ffi.DynamicLibrary(1), () => ffi.dlopen("absent.so"), () => ffi.dlopen("a\0"), () => ffi.dlopen(null, []), () => ffi.dlopen(null, { abs: 1 }),
  () => lib.getFunction(1, {}), () => lib.getFunction("abs"), () => lib.getFunction("abs", {}), () => lib.getFunction("abs", { arguments: ["int32"], return: "int32" }) === abs,
  () => bind("abs", "x"), () => bind("abs", [1]), () => bind("abs", ["x"]), () => bind("abs", ["void"]), () => bind("abs", [], null), () => lib.getSymbol(),
);
try {
  lib.getFunctions({ labs: {}, absent: {} });
} catch (error) {
  console.log(error.code, error.message.endsWith("undefined symbol: absent"), "labs" in lib.functions);
}

// Memory.
const block = malloc(32n);
for (const type of ["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Int64", "Uint64", "Float32", "Float64"]) {
  survey(type, (value) => (ffi[`set${type}`](block, 3, value), ffi[`get${type}`](block + 3n)));
}
ffi.exportString("héllo", block, 32);
const [view, copy] = [ffi.toBuffer(block, 7, false), ffi.toArrayBuffer(block, 2)];
view[0] = 72;
console.log(ffi.toString(block), view, copy, ffi.getRawPointer(view.subarray(2)) - block, ffi.toString(0n), ffi.toBuffer(0n, 0));
ffi.exportString("ab", block, 6, "utf-16le");
ffi.exportBuffer(Buffer.from([1]), block, 1);
ffi.exportArrayBuffer(Uint8Array.of(2).buffer, block + 1n, 1);
ffi.exportArrayBufferView(Uint8Array.of(9, 3).subarray(1), block + 6n, 1);
console.log(view);
attempt(
  () => ffi.getInt8(1), () => ffi.getInt8(0n), () => ffi.getInt8(-1n), () => ffi.getInt8(block, -1), () => ffi.getInt8(block, "1"), () => ffi.getInt8(block, 2 ** 65), () => ffi.setInt8(block),
  () => ffi.getInt8(2n ** 64n - 1n, 5), () => ffi.getInt32(2n ** 64n - 2n), () => ffi.toString(1), () => ffi.toBuffer(block), () => ffi.toBuffer(0n, 1), () => ffi.toArrayBuffer(0n, 1),
  () => ffi.toBuffer(block, 2 ** 53), () => ffi.getRawPointer("a"), () => ffi.getRawPointer(detached), () => ffi.exportString("abc", block, 3), () => ffi.exportString("a", block, 9, "none"),
  () => ffi.exportBuffer(detached, block, 1), () => ffi.exportArrayBuffer(detached.buffer, block, 1), () => ffi.exportArrayBufferView(view, 0n, 7), () => ffi.exportBuffer(view, block, 7.5),
);
free(block);

lib[Symbol.dispose]();
ffi.dlclose(lib);
attempt(() => abs(1), () => abs(), () => lib.symbols, () => lib.getFunction("abs", {}), () => lib.registerCallback(attempt));
