// Memoised recurrences, digit games, modular powers and combinatorics.
const scale = Number(process.argv[2] ?? 1);
function memoize<A extends number[], R>(compute: (...args: A) => R): (...args: A) => R { const cache: Record<string, R> = {}; return (...args) => { const key = args.join(); return key in cache ? cache[key] : (cache[key] = compute(...args)); }; }
function power(base: number, exponent: number, modulus: number): number { let result = 1; for (base %= modulus; exponent > 0; exponent = Math.floor(exponent / 2), base = (base * base) % modulus) if (exponent % 2) result = (result * base) % modulus; return result; }
function bezout(a: number, b: number): [number, number, number] { if (b === 0) return [a, 1, 0]; const [g, x, y] = bezout(b, a % b); return [g, y, x - Math.floor(a / b) * y]; }
function factors(n: number): Map<number, number> { const found = new Map<number, number>(); for (let p = 2; p * p <= n; p += p > 2 ? 2 : 1) while (n % p === 0) { found.set(p, (found.get(p) ?? 0) + 1); n /= p; } if (n > 1) found.set(n, 1); return found; }
const digits = (n: number): number[] => String(n).split("").map(Number);
function isHappy(n: number): boolean { const seen = new Set<number>(); while (n !== 1 && !seen.has(n)) { seen.add(n); n = digits(n).reduce((sum, digit) => sum + digit ** 2, 0); } return n === 1; }
function reversed(n: number): number { let result = 0; while (n) { result = result * 10 + (n % 10); n = Math.trunc(n / 10); } return result; }
function* permutations<T>(items: T[]): Generator<T[]> { if (items.length <= 1) yield items; else for (const [i, item] of items.entries()) for (const rest of permutations(items.toSpliced(i, 1))) yield [item, ...rest]; }
let total = 0;
for (let round = 0; round < 12 * scale; round++) {
  const partitions: (n: number, most: number) => number = memoize((n: number, most: number) => (n === 0 ? 1 : n < 0 || most === 0 ? 0 : (partitions(n - most, most) + partitions(n, most - 1)) % 1_000_000_007));
  total += partitions(250, 250) % 1000;
  for (let n = 2; n < 20_000; n++) {
    let totient = n;
    factors(n).forEach((_, p) => (totient = (totient / p) * (p - 1)));
    total += power(3, totient, n) + Math.abs(bezout(n, 7919)[1] % 5) + (n === reversed(n) ? 1 : 0) + (n % 4 === 0 && isHappy(n) ? 1 : 0);
  }
  for (const order of permutations([0, 1, 2, 3, 4, 5, 6])) if (order.every((value, i) => value !== i)) total++;
}
console.log(total);
