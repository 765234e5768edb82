// untyped: compresses text with LZW and Huffman codes, in the style of an old utility script
var scale = Number(process.argv[2] || 1);

function sample(size) {
  var words = "the quick brown fox jumps over lazy dog and runs far away from hunters in forest".split(" ");
  var out = "", state = 7;
  while (out.length < size) {
    state = (state * 75 + 74) % 65537;
    out += words[state % words.length] + (state % 11 ? " " : ".\n");
  }
  return out;
}

function lzwEncode(text) {
  var table = {}, next = 256, codes = [], phrase = text.charAt(0);
  for (var i = 1; i < text.length; i++) {
    var c = text[i];
    if (table.hasOwnProperty(phrase + c)) phrase += c;
    else {
      codes.push(phrase.length > 1 ? table[phrase] : phrase.charCodeAt(0));
      if (next < 4096) table[phrase + c] = next++;
      phrase = c;
    }
  }
  codes.push(phrase.length > 1 ? table[phrase] : phrase.charCodeAt(0));
  return codes;
}

function lzwDecode(codes) {
  var table = [], previous = String.fromCharCode(codes[0]), out = [previous];
  for (var i = 1; i < codes.length; i++) {
    var code = codes[i];
    var phrase = code < 256 ? String.fromCharCode(code) : table[code - 256] || previous + previous[0];
    out.push(phrase);
    if (table.length < 3840) table.push(previous + phrase[0]);
    previous = phrase;
  }
  return out.join("");
}

function BitWriter() {
  this.bytes = [];
  this.pending = this.count = 0;
}
BitWriter.prototype.write = function (bits) {
  for (var i = 0; i < bits.length; i++) {
    this.pending = (this.pending << 1) | (bits[i] == "1");
    if (++this.count == 8) {
      this.bytes.push(this.pending);
      this.pending = this.count = 0;
    }
  }
};

function huffman(symbols) {
  var counts = {};
  symbols.forEach(function (symbol) {
    counts[symbol] = (counts[symbol] || 0) + 1;
  });
  var queue = Object.keys(counts).map(function (symbol) {
    return { symbol: +symbol, weight: counts[symbol] };
  });
  queue.sort(function (a, b) {
    return a.weight - b.weight || a.symbol - b.symbol;
  });
  var merged = [];
  function take() {
    return !merged.length || (queue.length && queue[0].weight <= merged[0].weight) ? queue.shift() : merged.shift();
  }
  while (queue.length + merged.length > 1) {
    var a = take(), b = take();
    merged.push({ weight: a.weight + b.weight, zero: a, one: b });
  }
  var codes = {};
  (function walk(node, prefix) {
    if ("symbol" in node) codes[node.symbol] = prefix;
    else walk(node.zero, prefix + "0"), walk(node.one, prefix + "1");
  })(take(), "");
  var writer = new BitWriter();
  for (var i = 0; i < symbols.length; i++) writer.write(codes[symbols[i]]);
  return writer.bytes;
}

var text = sample(200000), packed = 0, same = 0;
for (var round = 0; round < 30 * scale; round++) {
  var part = text.substr(round * 10);
  var codes = lzwEncode(part);
  packed += huffman(codes).length;
  if (lzwDecode(codes) === part) same++;
}
console.log(packed, same);
