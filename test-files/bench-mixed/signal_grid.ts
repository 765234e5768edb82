// numeric: an FFT on Float64Arrays, a blur on an image, the game of life, and the Mandelbrot set
const scale = Number(process.argv[2] ?? 1);

function fft(re: Float64Array, im: Float64Array): void {
  const n = re.length;
  for (let i = 1, j = 0; i < n; i++) {
    let bit = n >> 1;
    for (; j & bit; bit >>= 1) j ^= bit;
    j ^= bit;
    if (i < j) { [re[i], re[j]] = [re[j], re[i]]; [im[i], im[j]] = [im[j], im[i]]; }
  }
  for (let size = 2; size <= n; size *= 2) {
    const half = size / 2, stepRe = Math.cos((-2 * Math.PI) / size), stepIm = Math.sin((-2 * Math.PI) / size);
    for (let start = 0; start < n; start += size) {
      let wRe = 1, wIm = 0;
      for (let k = 0; k < half; k++) {
        const a = start + k, b = a + half;
        const tRe = re[b] * wRe - im[b] * wIm, tIm = re[b] * wIm + im[b] * wRe;
        re[b] = re[a] - tRe; im[b] = im[a] - tIm;
        re[a] += tRe; im[a] += tIm;
        [wRe, wIm] = [wRe * stepRe - wIm * stepIm, wRe * stepIm + wIm * stepRe];
      }
    }
  }
}

interface Image { width: number; height: number; data: Uint8Array }
const KERNEL = [1, 2, 1, 2, 4, 2, 1, 2, 1];
const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
function blur({ width, height, data }: Image): Image {
  const out = new Uint8Array(data.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let sum = 0;
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) sum += data[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)] * KERNEL[(dy + 1) * 3 + dx + 1];
      }
      out[y * width + x] = sum / 16;
    }
  }
  return { width, height, data: out };
}

function evolve(cells: boolean[][]): boolean[][] {
  const size = cells.length;
  return cells.map((row, y) => row.map((alive, x) => {
    let around = 0;
    for (const dy of [-1, 0, 1]) for (const dx of [-1, 0, 1]) if ((dx || dy) && cells[(y + dy + size) % size][(x + dx + size) % size]) around++;
    return around === 3 || (alive && around === 2);
  }));
}

function escapeTime(cx: number, cy: number): number {
  let x = 0, y = 0, i = 0;
  for (; i < 100 && x ** 2 + y ** 2 <= 4; i++) [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
  return i;
}

let power = 0, light = 0, alive = 0;
let cells = Array.from({ length: 96 }, (_, y) => Array.from({ length: 96 }, (_, x) => (x * 7 + y * y * 13) % 5 < 2));
for (let round = 0; round < Math.max(1, 60 * scale); round++) {
  const re = new Float64Array(16384).map((_, i) => Math.sin(i * 0.01 * (round + 1))), im = new Float64Array(16384);
  fft(re, im);
  power += Math.hypot(re[round], im[round]);
  const image: Image = { width: 200, height: 150, data: new Uint8Array(30000) };
  for (let i = 0; i < image.data.length; i++) image.data[i] = escapeTime((i % 200) / 70 - 2, Math.floor(i / 200) / 70 - 1 + round / 500) * 2;
  light += blur(blur(image)).data.reduce((sum, value) => sum + value, 0);
  for (let step = 0; step < 4; step++) cells = evolve(cells);
  alive += cells.flat().filter(Boolean).length;
}
console.log(power.toFixed(4), light, alive);
