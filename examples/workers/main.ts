// Counts the primes below a limit on four threads. The worker's module is found at build time, and compiled in.
import { once } from "node:events";
import { Worker } from "node:worker_threads";

const THREADS = 4;
const limit = Number(process.argv[2] ?? 5_000_000);

async function count(part: number): Promise<number> {
  const [from, to] = [part, part + 1].map((edge) => Math.floor((limit * edge) / THREADS));
  const [found] = await once(new Worker(new URL("./worker.ts", import.meta.url), { workerData: { from, to } }), "message");
  return found;
}

const counts = await Promise.all(Array.from({ length: THREADS }, (_, part) => count(part)));
console.log(`${counts.reduce((sum, found) => sum + found)} primes below ${limit}`);
