// Image processing on RGBA bytes: convolution, a histogram, flood fill and dithering.
const scale = Number(process.argv[2] ?? 1);

interface Picture { width: number; height: number; data: Uint8ClampedArray }
type Kernel = readonly (readonly number[])[];
type Colour = [red: number, green: number, blue: number];

const BLUR: Kernel = [[1, 2, 1], [2, 4, 2], [1, 2, 1]].map((row) => row.map((weight) => weight / 16));
const SHARPEN: Kernel = Object.freeze([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]);
const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));
const blank = (width: number, height: number): Picture => ({ width, height, data: new Uint8ClampedArray(width * height * 4) });

function pixel({ width, height, data }: Picture, x: number, y: number): Colour {
  const at = (clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)) * 4;
  return [data[at], data[at + 1], data[at + 2]];
}

function paint(width: number, height: number, colour: (x: number, y: number) => Colour): Picture {
  const picture = blank(width, height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) picture.data.set([...colour(x, y), 255], (y * width + x) * 4);
  }
  return picture;
}

const convolve = (picture: Picture, kernel: Kernel): Picture =>
  paint(picture.width, picture.height, (x, y) => {
    const sum: Colour = [0, 0, 0];
    kernel.forEach((row, dy) => row.forEach((weight, dx) => {
      const [red, green, blue] = pixel(picture, x + dx - 1, y + dy - 1);
      sum[0] += red * weight;
      sum[1] += green * weight;
      sum[2] += blue * weight;
    }));
    return sum;
  });

function dither({ width, height, data }: Picture): Uint8Array {
  const grey = Float32Array.from({ length: width * height }, (_, i) => 0.3 * data[i * 4] + 0.59 * data[i * 4 + 1] + 0.11 * data[i * 4 + 2]);
  const bits = new Uint8Array(grey.length);
  for (let i = 0; i < grey.length; i++) {
    bits[i] = grey[i] > 127 ? 1 : 0;
    const error = grey[i] - bits[i] * 255;
    for (const [offset, share] of [[1, 7], [width - 1, 3], [width, 5], [width + 1, 1]]) {
      if (i + offset < grey.length) grey[i + offset] += (error * share) / 16;
    }
  }
  return bits;
}

function regions(bits: Uint8Array, width: number): number {
  const seen = bits.map((bit) => 1 - bit);
  let count = 0;
  for (let start = seen.indexOf(0); start !== -1; start = seen.indexOf(0, start), count++) {
    for (const stack = [start]; stack.length > 0; ) {
      const at = stack.pop()!;
      if (seen[at] !== 0) continue;
      seen[at] = 1;
      stack.push(at - 1, at + 1, at - width, at + width);
    }
  }
  return count;
}

let [lit, islands] = [0, 0];
for (let round = 0; round < 12 * scale; round++) {
  const source = paint(256, 192, (x, y) => [(x * round) & 255, 128 + 127 * Math.sin((x + y) / 17), (x ^ y) & 255]);
  const bits = dither(convolve(convolve(source, BLUR), SHARPEN));
  lit += bits.reduce((sum, bit) => sum + bit, 0);
  islands += regions(bits, 256);
}
console.log(lit, islands);
