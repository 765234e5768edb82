// A modular synthesiser: oscillators, envelopes and filters over blocks of samples, encoded as PCM. No annotations.
var scale = Number(process.argv[2] || 1), RATE = 44100, BLOCK = 128;
function oscillator(wave) { var phase = 0; return { frequency: 440, fill: function (out) { for (var i = 0; i < out.length; i++) { out[i] = wave(phase); phase = (phase + this.frequency / RATE) % 1; } } }; }
var waves = [function (t) { return Math.sin(2 * Math.PI * t); }, function (t) { return 2 * t - 1; }, function (t) { return t < 0.5 ? 1 : -1; }];
function Envelope(attack, release) { this.attack = attack; this.release = release; this.level = 0; this.stage = "off"; }
Envelope.prototype.process = function (block) {
  for (var i = 0; i < block.length; i++) {
    if (this.stage === "attack" && (this.level += 1 / (this.attack * RATE)) >= 1) { this.level = 1; this.stage = "release"; }
    else if (this.stage === "release" && (this.level -= 1 / (this.release * RATE)) <= 0) { this.level = 0; this.stage = "off"; }
    block[i] *= this.level;
  }
};
function Biquad(cutoff) { var w = (2 * Math.PI * cutoff) / RATE, alpha = Math.sin(w) / 1.4, a0 = 1 + alpha; this.b = [(1 - Math.cos(w)) / 2 / a0, (1 - Math.cos(w)) / a0, (1 - Math.cos(w)) / 2 / a0]; this.a = [(-2 * Math.cos(w)) / a0, (1 - alpha) / a0]; this.x1 = this.x2 = this.y1 = this.y2 = 0; }
Biquad.prototype.process = function (block) { for (var i = 0; i < block.length; i++) { var x = block[i], y = this.b[0] * x + this.b[1] * this.x1 + this.b[2] * this.x2 - this.a[0] * this.y1 - this.a[1] * this.y2; this.x2 = this.x1; this.x1 = x; this.y2 = this.y1; block[i] = this.y1 = y; } };
function Delay(length) { this.line = []; this.length = length; this.at = 0; }
Delay.prototype.process = function (block) { block.forEach(function (sample, i) { block[i] = this.line[this.at] = sample + 0.4 * (this.line[this.at] || 0); this.at = (this.at + 1) % this.length; }, this); };
var voices = [];
for (var v = 0; v < 6; v++) voices.push({ source: oscillator(waves[v % 3]), chain: [new Envelope(0.01, 0.3), new Biquad(800 + v * 300), new Delay(3000 + v)] });
var block = new Float32Array(BLOCK), mix = new Float32Array(BLOCK), pcm = new Int16Array(BLOCK), sum = 0;
for (var n = 0; n < 22000 * scale; n++) {
  if (n % 20 === 0) { var voice = voices[(n / 20) % 6]; voice.source.frequency = 220 * Math.pow(2, (n % 13) / 12); voice.chain[0].stage = "attack"; }
  mix.fill(0);
  voices.forEach(function (voice) { voice.source.fill(block); voice.chain.forEach(function (unit) { unit.process(block); }); for (var i = 0; i < BLOCK; i++) mix[i] += block[i] / 6; });
  for (var i = 0; i < BLOCK; i++) { pcm[i] = Math.round(Math.max(-1, Math.min(1, mix[i])) * 32767); sum = (sum + Math.abs(pcm[i])) % 1000003; }
}
console.log(sum);
