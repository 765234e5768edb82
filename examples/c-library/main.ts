// Calls a C library: the gamma function, which `Math` lacks, of each argument.
import { open } from "perry:native";

const gamma = open("libm.so.6").function("tgamma", { arguments: ["double"], return: "double" });

for (const text of process.argv.slice(2)) console.log(`Γ(${text}) = ${gamma(Number(text)).toPrecision(6)}`);
