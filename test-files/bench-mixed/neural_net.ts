// untyped: trains a small network with nested arrays and array methods, and clusters points
const scale = Number(process.argv[2] ?? 1);

let state = 42;
function random() {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 0) / 4294967296;
}
const range = (n) => [...Array(n).keys()];
const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
const activations = { tanh: { f: Math.tanh, slope: (y) => 1 - y * y }, logistic: { f: (x) => 1 / (1 + Math.exp(-x)), slope: (y) => y * (1 - y) } };

class Layer {
  constructor({ inputs, outputs, activation = "tanh" }) {
    this.weights = range(outputs).map(() => range(inputs).map(() => random() - 0.5));
    this.biases = new Array(outputs).fill(0);
    Object.assign(this, activations[activation]);
  }
  forward(input) {
    this.input = input;
    return (this.output = this.weights.map((row, i) => this.f(dot(row, input) + this.biases[i])));
  }
  backward(errors, rate) {
    const deltas = errors.map((error, i) => error * this.slope(this.output[i]));
    const earlier = this.input.map((_, j) => deltas.reduce((sum, delta, i) => sum + delta * this.weights[i][j], 0));
    for (const [i, row] of this.weights.entries()) {
      for (let j = 0; j < row.length; j++) row[j] -= rate * deltas[i] * this.input[j];
      this.biases[i] -= rate * deltas[i];
    }
    return earlier;
  }
}

const layers = [new Layer({ inputs: 2, outputs: 12 }), new Layer({ inputs: 12, outputs: 8 }), new Layer({ inputs: 8, outputs: 1, activation: "logistic" })];
const points = range(400).map(() => [random() * 2 - 1, random() * 2 - 1]);
const label = ([x, y]) => (x ** 2 + y ** 2 < 0.5 ? 1 : 0);
const predict = (point) => layers.reduce((signal, layer) => layer.forward(signal), point)[0];
for (let epoch = 0; epoch < 500 * scale; epoch++) {
  for (const point of points) layers.reduceRight((errors, layer) => layer.backward(errors, 0.05), [predict(point) - label(point)]);
}

let centres = points.slice(0, 6);
for (let step = 0; step < 1500 * scale; step++) {
  const groups = centres.map(() => []);
  for (const [x, y] of points) {
    const distances = centres.map(([a, b]) => Math.sqrt((x - a) ** 2 + (y - b) ** 2));
    groups[distances.indexOf(Math.min(...distances))].push([x, y]);
  }
  centres = groups.map((group) => [0, 1].map((axis) => group.reduce((sum, point) => sum + point[axis], 0) / group.length));
}
console.log(points.filter((point) => Math.round(predict(point)) === label(point)).length, centres[0].map((x) => x.toFixed(4)).join());
