import { parentPort, workerData } from "node:worker_threads";

function isPrime(number: number): boolean {
  for (let factor = 2; factor * factor <= number; factor++) if (number % factor === 0) return false;
  return number > 1;
}

let found = 0;
for (let number = workerData.from; number < workerData.to; number++) if (isPrime(number)) found++;
parentPort?.postMessage(found);
