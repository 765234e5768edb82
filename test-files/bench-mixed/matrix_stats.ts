// Linear algebra on nested arrays, complex transforms with small classes, and dynamic programming tables.
const scale = Number(process.argv[2] ?? 1);
type Matrix = number[][];
const zeros = (rows: number, columns: number): Matrix => Array(rows).fill(0).map(() => Array(columns).fill(0));
const transpose = (m: Matrix): Matrix => m[0].map((_, j) => m.map((row) => row[j]));
function solve(a: Matrix, b: number[]): number[] {
  const n = b.length, m = a.map((row, i) => [...row, b[i]]);
  for (let c = 0; c < n; c++) {
    let pivot = c;
    for (let r = c + 1; r < n; r++) if (Math.abs(m[r][c]) > Math.abs(m[pivot][c])) pivot = r;
    [m[c], m[pivot]] = [m[pivot], m[c]];
    for (let r = 0; r < n; r++) { if (r === c) continue; const factor = m[r][c] / m[c][c]; for (let k = c; k <= n; k++) m[r][k] -= factor * m[c][k]; }
  }
  return m.map((row, i) => row[n] / row[i]);
}
class Complex {
  readonly re: number; readonly im: number;
  constructor(re: number, im = 0) { this.re = re; this.im = im; }
  static polar(angle: number): Complex { return new Complex(Math.cos(angle), Math.sin(angle)); }
  plus(o: Complex) { return new Complex(this.re + o.re, this.im + o.im); }
  minus(o: Complex) { return new Complex(this.re - o.re, this.im - o.im); }
  times(o: Complex) { return new Complex(this.re * o.re - this.im * o.im, this.re * o.im + this.im * o.re); }
}
function fft(input: Complex[]): Complex[] {
  const n = input.length;
  if (n === 1) return input;
  const even = fft(input.filter((_, i) => i % 2 === 0)), odd = fft(input.filter((_, i) => i % 2 === 1)), output = new Array<Complex>(n);
  for (let k = 0; k < n / 2; k++) { const t = Complex.polar((-2 * Math.PI * k) / n).times(odd[k]); output[k] = even[k].plus(t); output[k + n / 2] = even[k].minus(t); }
  return output;
}
function knapsack(items: { weight: number; value: number }[], room: number): number {
  const best = zeros(items.length + 1, room + 1);
  items.forEach(({ weight, value }, i) => { for (let w = 0; w <= room; w++) best[i + 1][w] = w < weight ? best[i][w] : Math.max(best[i][w], best[i][w - weight] + value); });
  return best[items.length][room];
}
function coins(values: number[], sum: number): number {
  const least = new Array(sum + 1).fill(Infinity);
  least[0] = 0;
  for (const coin of values) for (let s = coin; s <= sum; s++) least[s] = Math.min(least[s], least[s - coin] + 1);
  return least[sum] === Infinity ? -1 : least[sum];
}
let seed = 1, total = 0;
const random = (): number => (seed = (seed * 16807) % 2147483647) / 2147483647;
for (let round = 0; round < 220 * scale; round++) {
  total += solve(transpose(zeros(60, 60).map((row) => row.map(random))), Array.from({ length: 60 }, random))[0] > 0 ? 1 : 0;
  total += Math.round(fft(Array.from({ length: 2048 }, () => new Complex(random())))[1].re);
  total += knapsack(Array.from({ length: 80 }, () => ({ weight: 1 + Math.floor(random() * 40), value: Math.ceil(random() * 99) })), 1000) + coins([7, 13, 29, 31, 97], 20000 + round);
}
console.log(total);
