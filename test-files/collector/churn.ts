// Replaces parts of a fixed live set for some minutes, and prints resident memory at each tenth of the time.
const [minutes, restMs] = [Number(process.argv[2] ?? 10), Number(process.argv[3] ?? 0)];
const LIVE = 100_000;
let seed = 1;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;

function make(id: number): unknown {
  switch (random(6)) {
    case 0: return { id, [`key${random(1e6)}`]: id };
    case 1: return new Array(random(60)).fill(id);
    case 2: return `text ${id} `.repeat(1 + random(12)).toUpperCase();
    case 3: return new Map([[id, { id }]]);
    case 4: return new Uint8Array(random(400));
    default: return () => id;
  }
}

const slots = Array.from({ length: LIVE }, (_, id) => ({ value: make(id) }));
const [recent, notes] = [new Map<number, object>(), new WeakMap<object, number[]>()];
const start = performance.now();
let [id, reports] = [0, 0];

function work(): void {
  for (const end = id + 20_000; id < end; id++) {
    const slot = (slots[random(LIVE)] = { value: make(id) });
    if (id % 8 === 0) notes.set(slot, [id]);
    recent.set(id, slot).delete(id - 5000);
  }
  if (performance.now() - start > (reports + 1) * minutes * 6000) {
    console.log(`${++reports}0%: ${id} replaced, ${Math.round(process.memoryUsage().rss / 2 ** 20)} MB`);
  }
  if (reports < 10) setTimeout(work, restMs);
}
work();
