// Builds a heap of 1 GB, drops it, and prints resident memory: after a wait, or with `busy`, after more allocation.
const resident = (): string => `${Math.round(process.memoryUsage().rss / 2 ** 20)} MB`;
const held: object[][] = [];
while (process.memoryUsage().rss < 2 ** 30) held.push(Array.from({ length: 50_000 }, (_, id) => ({ id, parts: [id] })));
console.log(`held: ${resident()}`);
held.length = 0;
if (process.argv[2] === "busy") {
  for (let id = 0; id < 10_000_000; id++) held[id & 63] = [{ id }];
  console.log(`after ten million short-lived objects: ${resident()}`);
} else {
  setTimeout(() => console.log(`after a second's wait: ${resident()}`), 1000);
}
