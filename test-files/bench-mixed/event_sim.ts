// A discrete-event simulation of queues, with a binary heap, running statistics and linked lists. No annotations.
const scale = Number(process.argv[2] || 1);
function createHeap(less) {
  const items = [];
  const swap = (i, j) => { [items[i], items[j]] = [items[j], items[i]]; };
  return {
    get size() { return items.length; },
    push(item) { let i = items.push(item) - 1; while (i > 0) { const parent = Math.floor((i - 1) / 2); if (!less(items[i], items[parent])) break; swap(i, parent); i = parent; } },
    pop() {
      swap(0, items.length - 1);
      const top = items.pop();
      for (let i = 0; ; ) { let best = i; for (const child of [2 * i + 1, 2 * i + 2]) if (child < items.length && less(items[child], items[best])) best = child; if (best === i) return top; swap(i, best); i = best; }
    },
  };
}
class Stats {
  count = 0; mean = 0; squares = 0; max = -Infinity; buckets = {};
  add(value) { const delta = value - this.mean; this.mean += delta / ++this.count; this.squares += delta * (value - this.mean); if (value > this.max) this.max = value; const bucket = Math.min(9, Math.trunc(value)); this.buckets[bucket] = (this.buckets[bucket] || 0) + 1; }
}
let seed = 4, now = 0;
const uniform = () => (seed = (seed * 1664525 + 1013904223) % 2 ** 32) / 2 ** 32, exponential = (mean) => -mean * Math.log(1 - uniform());
const events = createHeap((a, b) => a.time < b.time), after = (delay, action, ...args) => events.push({ time: now + delay, action, args });
class Station {
  constructor(name, servers, service) { this.name = name; this.idle = servers; this.service = service; this.head = this.tail = null; this.waits = new Stats(); }
  arrive(job) { job.since = now; if (this.idle > 0) { this.idle--; this.start(job); } else { const node = { job, next: null }; if (this.tail) this.tail.next = node; else this.head = node; this.tail = node; } }
  start(job) { this.waits.add(now - job.since); after(exponential(this.service), (done) => this.finish(done), job); }
  finish(job) { if (this.head) { const { job: waiting, next } = this.head; if (!(this.head = next)) this.tail = null; this.start(waiting); } else this.idle++; job.route.shift()?.arrive(job); }
}
const stations = Array.from({ length: 12 }, (_, i) => new Station("s" + i, 4, 6 + (i % 3)));
function source(id) { const route = [1, 2, 3].map(() => stations[~~(uniform() * stations.length)]); route.pop().arrive({ id, route }); if (id < 550000 * scale) after(exponential(0.55), source, id + 1); }
source(0);
while (events.size) { const { time, action, args } = events.pop(); now = time; action(...args); }
console.log(stations.map(({ waits }) => waits.mean.toFixed(2)).join(" "), JSON.stringify(stations[0].waits.buckets));
