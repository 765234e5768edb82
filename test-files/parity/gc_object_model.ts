// Applies seeded random operations to objects, arrays and their prototypes through shared access sites, so that every
// cache is filled, invalidated and refilled, and prints a digest of everything that could be observed.
let seed = 20240229;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
const pick = <T>(items: T[]): T => items[random(items.length)];

class Point { a = 1; b = 2.5; sum() { return 3; } }
class Derived extends Point { c: any = null; get d() { return "derived"; } }
function Legacy(this: any) { this.a = 0; this.c = 0.5; }
const mark = Symbol("mark");
const keys: any[] = ["a", "b", "c", "d", "e", "f", "g", "sum", "length", "name", mark, 0, 1, 2, "3", 40, 5000, -1, 1.5, 4294967294];
const values = [(): any => random(9), () => random(9) + 0.5, () => "s" + random(9), () => undefined, () => -0, () => [random(3)]];
const value = (): any => pick(values)();
const makers: (() => any)[] = [
  () => ({}), () => ({ a: 1, b: 2 }), () => ({ a: 0.5, b: value(), c: value() }), () => new Point(), () => new Derived(),
  () => new (Legacy as any)(), () => Object.create(pick(pool)), () => Object.create(null), () => [1, , 3], () => [],
  () => ({ ...pick(pool) }), () => { const { a, c, ...rest } = pick(pool); return rest; }, () => () => 0, () => new Map(),
  () => ({ ...pick(pool), e: value(), ...pick(pool) }), () => JSON.parse('{"a":1,"b":"x"}'), () => new Proxy({}, {}),
];
const pool: any[] = [{}];
for (let i = 0; i < 12; i++) pool.push(pick(makers)());
const target = (): any => (random(25) === 0 ? pick([Point.prototype, Derived.prototype, Legacy.prototype]) : pick(pool));
const key = (object: any): any => {
  const chosen = pick(keys);
  // Engines differ on how long a sparse array takes to walk, not on what they find.
  return Array.isArray(object) && chosen === 4294967294 ? 7 : random(4) === 0 && typeof chosen === "string" ? ("_" + chosen).slice(1) : chosen;
};

const show = (found: any): string => (typeof found === "function" ? "fn" : Object.is(found, -0) ? "-0" : typeof found === "object" ? "obj" : String(found));
const operations: ((o: any) => any)[] = [
  (o) => o.a, (o) => o.b, (o) => o.c, (o) => o.d, (o) => o.sum, (o) => o.length, (o) => o[key(o)], (o) => o[key(o)],
  (o) => (o.a = value()), (o) => (o.b = value()), (o) => (o.c = value()), (o) => (o.d = value()), (o) => (o.g = value()),
  (o) => (o[key(o)] = value()), (o) => (o[key(o)] = value()), (o) => delete o[key(o)], (o) => key(o) in o,
  (o) => Object.hasOwn(o, key(o)), (o) => o instanceof Point, (o) => Reflect.ownKeys(o).map(String).join(),
  (o) => Object.values(o).map(show).join(), (o) => { let all = ""; for (const k in o) all += k; return all; },
  (o) => { const fixed = value(); return Reflect.defineProperty(o, key(o), { get: () => fixed, set: pick([undefined, () => {}]), configurable: true }); },
  (o) => Reflect.defineProperty(o, key(o), { value: value(), writable: random(4) > 0, enumerable: random(2) > 0, configurable: true }),
  (o) => (random(6) === 0 ? Reflect.setPrototypeOf(o, pick([null, Point.prototype, Object.prototype, Object.create({ d: 4, 1: 1 })])) : 0),
  (o) => (random(12) === 0 && pool.includes(o) ? pick([Object.freeze, Object.seal, Object.preventExtensions])(o) : 0),
  (o) => Object.assign(o, { a: value(), f: value() }),
  (o) => (Array.isArray(o) ? pick([[].push, [].pop, [].shift, [].unshift, [].reverse] as Function[]).call(o, value()) : 0),
  () => (pool[random(pool.length)] = pick(makers)()), () => (pool[random(pool.length)] = pick(makers)()),
];

let digest = 0;
for (let step = 1; step <= 30000; step++) {
  let seen: string;
  try { seen = show(pick(operations)(target())); } catch (error: any) { seen = error.name; }
  for (let i = 0; i < seen.length; i++) digest = (digest * 31 + seen.charCodeAt(i)) % 1000000007;
  if (step % 2500 === 0) console.log(step, digest);
}
