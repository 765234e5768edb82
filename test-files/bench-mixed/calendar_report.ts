// Expands recurring meetings into dated events, finds clashes, and prints a report for each month.
const scale = Number(process.argv[2] ?? 1);

interface Rule { title: string; room: string; start: string; minutes: number; everyDays: number; people: string[] }
interface Meeting { title: string; room: string; from: Date; to: Date; people: string[] }

const DAY = 86_400_000;
const two = (value: number): string => value.toString().padStart(2, "0");
const dayOf = (date: Date): string => `${date.getUTCFullYear()}-${two(date.getUTCMonth() + 1)}-${two(date.getUTCDate())}`;

function parseRule(line: string): Rule {
  const fields = Object.fromEntries(line.split(";").map((field) => field.trim().split("=")));
  const { title, room = "none", start, length, every, people } = fields;
  return { title, room, start, minutes: parseInt(length, 10), everyDays: Number(every), people: people.split(",") };
}

function* expand(rule: Rule, days: number): Generator<Meeting> {
  const first = Date.parse(rule.start);
  for (let day = 0; day < days; day += rule.everyDays) {
    const from = new Date(first + day * DAY);
    if ([0, 6].includes(from.getUTCDay())) continue;
    yield { title: rule.title, room: rule.room, from, to: new Date(from.getTime() + rule.minutes * 60_000), people: rule.people };
  }
}

function groupBy<T>(items: Iterable<T>, key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name)!.push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

let seed = 3;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
const names = ["ada", "bo", "cy", "dee", "eli", "fay", "gus", "hal"];
let [clashes, size] = [0, 0];
for (let round = 0; round < 130 * scale; round++) {
  const lines = Array.from({ length: 40 }, (_, i) =>
    `title=Sync ${i}; room=R${random(5)}; start=2025-01-${two(1 + random(28))}T${two(8 + random(9))}:00:00Z; length=${30 * (1 + random(4))}min; every=${1 + random(14)}; people=${names.filter(() => random(3) === 0).join()}`);
  const meetings = lines.map(parseRule).flatMap((rule) => [...expand(rule, 365)]).sort((a, b) => +a.from - +b.from);
  for (const today of groupBy(meetings, (meeting) => dayOf(meeting.from)).values()) {
    today.forEach((a, index) => {
      clashes += today.slice(index + 1).filter((b) => b.from < a.to && (a.room === b.room || a.people.some((name) => b.people.includes(name)))).length;
    });
  }
  for (const [month, all] of groupBy(meetings, (meeting) => meeting.from.toISOString().slice(0, 7))) {
    const hours: { [name: string]: number } = {};
    for (const { people, from, to } of all) for (const name of people) hours[name] = (hours[name] ?? 0) + (to.valueOf() - from.valueOf()) / 3.6e6;
    size += Object.entries(hours).sort(([, a], [, b]) => b - a).map(([name, total]) => `${month} ${name.padEnd(6)}${total.toFixed(1)}`).join("\n").length;
  }
}
console.log(clashes, size);
