// Builds automata from patterns by Thompson's construction, determinises them, and runs them over text.
const scale = Number(process.argv[2] ?? 1);
class State { static count = 0; readonly id = State.count++; moves: [string | null, State][] = []; accepts = false; }
interface Fragment { start: State; end: State }
function compile(pattern: string): State {
  let at = 0;
  const fragment = (build: (start: State, end: State) => void): Fragment => { const start = new State(), end = new State(); build(start, end); return { start, end }; };
  const atom = (): Fragment => { const char = pattern[at++]; if (char !== "(") return fragment((start, end) => start.moves.push([char, end])); const inner = choice(); at++; return inner; };
  const repeat = (): Fragment => { const inner = atom(), mark = pattern[at]; if (mark !== "*" && mark !== "+" && mark !== "?") return inner; at++;
    return fragment((start, end) => { start.moves.push([null, inner.start]); inner.end.moves.push([null, end]); if (mark !== "+") start.moves.push([null, end]); if (mark !== "?") inner.end.moves.push([null, inner.start]); }); };
  const sequence = (): Fragment => { const first = repeat(); let end = first.end; while (at < pattern.length && !"|)".includes(pattern[at])) { const next = repeat(); end.moves.push([null, next.start]); end = next.end; } return { start: first.start, end }; };
  const choice = (): Fragment => fragment((start, end) => { do { const option = sequence(); start.moves.push([null, option.start]); option.end.moves.push([null, end]); } while (pattern[at] === "|" && ++at); });
  const whole = choice();
  whole.end.accepts = true;
  return whole.start;
}
function closure(states: State[]): State[] { const seen = new Set(states); for (const state of seen) for (const [char, next] of state.moves) if (char === null) seen.add(next); return [...seen].sort((a, b) => a.id - b.id); }
interface Row { accepts: boolean; next: Partial<Record<string, Row>> }
function determinise(start: State): Row {
  const rows = new Map<string, Row>();
  const rowOf = (states: State[]): Row => {
    const key = states.map((state) => state.id).join(",");
    let row = rows.get(key);
    if (row) return row;
    rows.set(key, (row = { accepts: states.some((state) => state.accepts), next: {} }));
    for (const char of "abc") { const moved = states.flatMap((state) => state.moves.filter(([on]) => on === char).map(([, next]) => next)); if (moved.length) row.next[char] = rowOf(closure(moved)); }
    return row;
  };
  return rowOf(closure([start]));
}
let seed = 2, matches = 0;
const text = Array.from({ length: 9000 }, () => "abc"[(seed = (seed * 48271) % 2147483647) % 3]).join("");
for (let round = 0; round < 330 * scale; round++) {
  let row: Row | undefined = determinise(compile(`(a|b|c)*a${"(a|b|c)".repeat(3 + (round % 3))}(bc+|c?b)`));
  for (let i = 0; row && i < text.length; i++) if ((row = row.next[text[i]])?.accepts) matches++;
}
console.log(matches);
