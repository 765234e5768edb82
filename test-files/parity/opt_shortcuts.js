// Each shortcut must give way when a program changes what it rests on, in the middle of a hot loop.
function watch(name, turn, ...changes) {
  const seen = [];
  for (let round = 0; round < 60 * (changes.length + 1); round++) {
    if (round > 0 && round % 60 === 0) changes[round / 60 - 1]();
    let result;
    try {
      result = String(turn(round));
    } catch (error) {
      result = error.name;
    }
    if (!seen.includes(result)) seen.push(result);
  }
  console.log(name, JSON.stringify(seen));
}

const texts = ["", "a", "abc", "ab\u20ac", "abc".repeat(20) + "d".repeat(20), "\ud83d\ude00b"];
const needles = ["", "a", "bc", "\u20ac", "d", "\ude00"];
let digest = 0;
for (const text of texts) for (const needle of needles) for (let at = -2; at < 90; at += at < 5 ? 1 : 37) {
  const answers = [text.indexOf(needle, at), text.includes(needle, at), text.startsWith(needle, at), text.endsWith(needle, at)];
  answers.push(text.indexOf(needle), text.includes(needle), text.startsWith(needle), text.endsWith(needle));
  for (const answer of answers) digest = (digest * 31 + Number(answer) + 2) % 1000003;
}
console.log("search", digest);

const lengths = [3, 0, -1, 2];
watch("from", (i) => Array.from({ length: lengths[i & 3] }, (value, k) => `${value}${k}`), () => (Object.prototype[1] = "inherited"), () => delete Object.prototype[1]);

const [early, late] = [new Date(1000), new Date(5000)];
watch("dates", () => [late - early, early < late, late <= early, +early, early * 2, new Date(NaN) >= early],
  () => (early.valueOf = () => 9000), () => delete early.valueOf, () => (Date.prototype.valueOf = () => 7));

class Animal {}
class Dog extends Animal {}
const things = [new Animal(), new Dog(), {}, [], "text", null, Object.create(null)];
watch("instanceof", () => things.map((thing) => Number(thing instanceof Animal)).join(""),
  () => Object.setPrototypeOf(Dog.prototype, Object.prototype), () => Object.setPrototypeOf(things[2], Animal.prototype),
  () => Object.defineProperty(Animal, Symbol.hasInstance, { value: Array.isArray }));

const key = Symbol("key"), other = Symbol("other"), holder = Object.create({ [other]: "inherited" });
holder[key] = 0;
watch("symbols", (i) => [holder[i & 1 ? key : other], (holder[key] = 1)], () => (holder[other] = "own"),
  () => Object.defineProperty(holder, key, { get: () => "got", set() {} }));

const record = { a: 1, b: 2, 3: 4 };
watch("own", (i) => [Object.hasOwn(record, "abc"[i % 3]), record.hasOwnProperty(i % 5)], () => delete record.a, () => (record.hasOwnProperty = () => "mine"));
watch("for-in", (i) => {
  const object = { a: 1, b: 2, c: 3 }, keys = [];
  for (const name in object) if (keys.push(name) && i >= 60) delete object.c;
  return keys;
}, () => {});

// oxlint-disable-next-line no-sparse-arrays
const frozen = [Object.freeze([1, 2, 3]), Object.freeze([1, , 3]), [4, 5, 6]];
watch("frozen", (i) => {
  const list = frozen[i % 3];
  list[0] = 7;
  return [list.length, list[0], list[1], list[3], 1 in list];
}, () => (Array.prototype[1] = "inherited"), () => delete Array.prototype[1]);

const weak = new WeakMap([[record, 1]]), weakSet = new WeakSet([record]);
watch("weak", (i) => [weak.get(i & 1 ? record : holder), weakSet.has(record)], () => weak.set(holder, 2), () => weakSet.delete(record));

const map = new Map([["a", 1], ["b", 2], ["c", 3]]), set = new Set("abc");
map.delete("b");
watch("changed while stepped", () => {
  const [copy, visited] = [new Set(set), []];
  for (const item of copy) {
    if (visited.push(item) === 1) copy.delete("b");
    if (visited.length === 2) for (let n = 0; n < 9; n++) copy.add(n);
    if (visited.length === 5) copy.clear();
  }
  return [visited, set.size];
});
const iterate = () => {
  const visited = [];
  for (const entry of map) visited.push(entry);
  for (const character of "a\u{1f600}") visited.push(character.length);
  return [visited, [...set], [..."a\xe9\u20acb"], [...new Map(map).values()], new Set(set).size].join("|");
};
const setIterator = Object.getPrototypeOf(set.values()), { next } = setIterator;
watch("iterators", iterate, () => (map[Symbol.iterator] = function* () { yield ["own", 0]; }), () => (setIterator.next = () => ({ done: true })),
  () => (setIterator.next = next), () => (String.prototype[Symbol.iterator] = function* () { yield "patched"; }));

const grown = [];
for (let first = 0; first < 40; first++) {
  const list = Array.from({ length: first }, (_, k) => ({ k }));
  if (first % 3 === 0) list.shift();
  while (list.length < 70) list.push({ k: list.length });
  list.length = 75;
  grown.push(list.reduce((sum, item) => sum + item.k, 0), 72 in list);
}
console.log("growth", grown.join());

const samples = ["a", "m", "z", "", "\u20ac", "az"];
watch("characters", (i) => {
  const [text, other] = [samples[i % 6], samples[(i >> 1) % 6]];
  const [read, got] = [text[1 - (i & 1)], text.charAt(i & 1)];
  const answers = [read === other[0], got === other[1], got === "", read < "m", read <= "m", read > "m", read >= "a", got < "m", "a" <= got];
  return answers.map(Number).join("");
}, () => (String.prototype[1] = "m"), () => delete String.prototype[1]);

function tally(step, item) {
  return `${this.name}${step}${item}`;
}
watch("bound", (i) => [1, 2].map(tally.bind({ name: "n" }, i & 1)), () => (tally.bind = () => String));

watch("pushed", (i) => {
  const [list, more] = [[1, 2], new Array(2)];
  more[1] = i & 1;
  return [list.push(...list), list.push.apply(list, more), 4 in list, list];
}, () => (Array.prototype[0] = "inherited"), () => delete Array.prototype[0]);

const dividends = [0.5, 7.25, 200.1, 2 ** 52 + 0.5, 2 ** 63, 1e-300, -7.5, 0, 1e300];
watch("remainders", (i) => [200, 1, 3, 2 ** 40, 0.7].map((divisor) => dividends[i % 9] % divisor));
watch("signs", (i) => `${(i % 5) - 2},${-(2 ** 31) + (i & 1)},${-99999999 + (i & 1)}`);
watch("fresh collections", (i) => {
  const [first, second] = [new Map(), new Map()];
  return [first.set(i & 1, 1).size, second.size, first === second];
});

const steps = [-1, 0, 1], show = (number) => (Object.is(number, -0) ? "-0" : number);
const scaled = (step, count) => step * count;
watch("zeros", (i) => {
  const [step, other] = [steps[i % 3], steps[(i >> 2) % 3]];
  let last = 9;
  for (let reach = -step; reach <= 0; reach++) last = reach;
  return [-step, scaled(-step, 2), step * other, step * other - other * other, 1 + step * other, (step * other) % 2, Math.round(step / 3), steps[-other], last].map(show);
});
watch("flat", () => {
  const gapped = [1, [2, [3]], "a", new Array(2), []];
  gapped.length = 7;
  return JSON.stringify([gapped.flat(), gapped.flat().length, [0, 1, "", NaN, null].filter(Boolean), ["a", "", "bc"].join("")]);
}, () => (Array.prototype[1] = "inherited"), () => delete Array.prototype[1]);

const place = { x: 1, y: 0.5, name: "a" };
watch("assigned", (i) => {
  const source = { y: i < 100 ? 1.5 : "far", x: i & 1 };
  return JSON.stringify(Object.assign(place, source));
}, () => {}, () => Reflect.apply(Object.freeze, null, [place]));
const ordered = ["", "a", "ab", "ab".repeat(10), "ab".repeat(10) + "c", "a\u20ac", "\xe9"];
watch("order", (i) => ordered.map((text) => Number(text < ordered[i % 7]) + Number(text <= ordered[i % 7])).join(""));
