// Times native calls. It also runs under Node.
import { dlopen } from "node:ffi";
import { time } from "./time.ts";

const { lib, functions } = dlopen(null, {
  abs: { arguments: ["int32"], return: "int32" },
  fmax: { arguments: ["double", "double"], return: "double" },
  ldexp: { arguments: ["double", "int32"], return: "double" },
  memcmp: { arguments: ["buffer", "buffer", "uint64"], return: "int32" },
  strlen: { arguments: ["string"], return: "uint64" },
  bsearch: { arguments: ["pointer", "pointer", "uint64", "uint64", "function"], return: "pointer" },
});
const { abs, fmax, ldexp, memcmp, strlen, bsearch } = functions;
const bytes = Buffer.from("sixteen  letters");
const compare = lib.registerCallback({ arguments: ["pointer", "pointer"], return: "int32" }, (left, right) => (left < right ? -1 : 1));
time("abs(int32)", 5e6, (count) => { let sum = 0; for (let index = 0; index < count; index++) sum ^= abs(-1 - index); return sum; });
time("fmax(double, double)", 5e6, (count) => { let sum = 0; for (let index = 0; index < count; index++) sum += fmax(index + 0.5, 7); return sum; });
time("ldexp(double, int32)", 5e6, (count) => { let sum = 0; for (let index = 0; index < count; index++) sum += ldexp(1.5, index & 7); return sum; });
time("memcmp(buffer, buffer, uint64)", 1e6, (count) => { let sum = 0; for (let index = 0; index < count; index++) sum += memcmp(bytes, bytes, 16n); return sum; });
time("strlen(string)", 1e6, (count) => { let sum = 0n; for (let index = 0; index < count; index++) sum += strlen("sixteen  letters"); return sum; });
time("a callback", 32e4, (count) => { let sum = 0n; for (let index = 0; index < count / 32; index++) sum += bsearch(0n, 8n, 2n ** 32n - 1n, 1n, compare); return sum; });
