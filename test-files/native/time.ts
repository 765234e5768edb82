export function time(name: string, count: number, run: (count: number) => unknown) {
  let [best, result] = [Infinity, undefined as unknown];
  for (let round = 0; round < 7; round++) {
    const start = performance.now();
    result = run(count);
    best = Math.min(best, performance.now() - start);
  }
  console.log(`${name}\t${((best * 1e6) / count).toFixed(1)} ns\t${result}`);
}
