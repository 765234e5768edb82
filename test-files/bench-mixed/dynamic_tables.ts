// untyped: edit distance, knapsack, and memoised recursion, as interview answers are written
var scale = Number(process.argv[2] || 1);
var seed = 7;
function rand() {
  seed = (seed * 9301 + 49297) % 233280;
  return seed / 233280;
}
function word(n) {
  var s = "";
  while (s.length < n) s += "acgt"[Math.floor(rand() * 4)];
  return s;
}
function editDistance(a, b) {
  var table = [];
  for (var i = 0; i <= a.length; i++) {
    table[i] = [i];
    for (var j = 1; j <= b.length; j++) {
      table[i][j] = i === 0 ? j : Math.min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
  }
  return table[a.length][b.length];
}
function knapsack(items, room) {
  var best = Array(room + 1).fill(0);
  items.forEach(function (item) {
    for (var w = room; w >= item.weight; w--) best[w] = Math.max(best[w], best[w - item.weight] + item.value);
  });
  return best[room];
}
function memoize(fn) {
  var cache = {};
  return function (a, b) {
    var key = a + "," + b;
    if (!(key in cache)) cache[key] = fn(a, b);
    return cache[key];
  };
}
function collatz(n) {
  var steps = 0;
  while (n !== 1) {
    n = n % 2 === 0 ? n / 2 : 3 * n + 1;
    steps++;
  }
  return steps;
}
var edits = 0, value = 0, ways = 0, longest = 0;
for (var round = 0; round < Math.max(1, 60 * scale); round++) {
  edits += editDistance(word(400), word(380));
  var items = [];
  for (var k = 0; k < 120; k++) items.push({ weight: 1 + Math.floor(rand() * 60), value: Math.round(rand() * 500) });
  value += knapsack(items, 3000);
  var partitions = memoize(function (n, most) {
    if (n === 0) return 1;
    return n < 0 || most === 0 ? 0 : (partitions(n - most, most) + partitions(n, most - 1)) % 1000000007;
  });
  ways += partitions(90 + (round % 7), 90);
  for (var n = 1; n < 4000; n++) longest = Math.max(longest, collatz(n + round * 4000));
}
console.log(edits, value, ways, longest);
