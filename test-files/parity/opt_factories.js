// Classes whose definitions run more than once, constructors that get their keys from elsewhere, and tests of types.
function define(label, Base) {
  return class extends Base {
    static count = 0;
    #label = label;
    size = label.length;
    constructor(x) {
      super(x);
      new.target.count++;
    }
    static made() { return label; }
    #shout() { return this.#label.toUpperCase(); }
    describe() { return `${super.describe()}:${this.#shout()}`; }
  };
}
function defineBase(offset) {
  return class {
    constructor(x) { this.x = x + offset; }
    describe() { return this.x + offset; }
  };
}
const classes = ["a", "bb", "ccc"].map((label, index) => define(label, defineBase(index / 2)));
const lines = new Set();
for (let i = 0; i < 300; i++) {
  const Class = classes[i < 100 ? 0 : i % 3], made = new Class(i & 1);
  Class.count += 2;
  lines.add([made.describe(), made.size, Class.made(), made instanceof classes[0]].join());
}
console.log([...lines], classes.map((Class) => Class.count));

const extend = (target, source) => { for (const key in source) target[key] = source[key]; };
function Assigned(options) { Object.assign(this, { speed: 1, sight: 2 }, options); this.last = 0.5; }
function Extended(options) { this.first = 1; extend(this, options); this.last = 2; }
const made = new Set();
for (let i = 0; i < 300; i++) {
  const options = { sight: i < 200 ? 3 : "far", age: 4 };
  if (i > 250) delete options.age;
  made.add(JSON.stringify([new Assigned(options), new Extended(options)]));
}
console.log([...made]);

function Vector(x, y) { this.x = x || 0; this.y = y ?? 0.5; }
const widthOf = (item) => (typeof item === "number" ? item : typeof item === "function" ? item() : item && item.width);
const items = [1.5, () => 2, { width: 3 }, { width: 4 }];
const results = new Set();
for (let i = 0; i < 300; i++) {
  const vector = i & 1 ? new Vector() : new Vector(i < 200 ? 0.25 : "wide", i < 250 ? 1.5 : false);
  if (i === 280) items.push(null, 0, "");
  results.add(`${vector.x},${vector.y},${widthOf(items[i % (items.length + 1)])}`);
}
console.log([...results].join(" "));
