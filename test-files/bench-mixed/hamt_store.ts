// A persistent hash trie behind a reducer, with memoised selectors.
const scale = Number(process.argv[2] ?? 1);
type Trie<V> = { type: "leaf"; hash: number; key: string; value: V } | { type: "branch"; bitmap: number; children: Trie<V>[] } | null;
const hashOf = (text: string): number => { let hash = 0x811c9dc5; for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193); return hash >>> 0; };
const ones = (bits: number): number => { bits -= (bits >> 1) & 0x55555555; bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333); return (((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101) >> 24; };
function put<V>(node: Trie<V>, key: string, value: V, hash = hashOf(key), shift = 0): Trie<V> {
  if (node === null || (node.type === "leaf" && node.hash === hash)) return { type: "leaf", hash, key, value };
  if (node.type === "leaf") return put({ type: "branch", bitmap: 1 << ((node.hash >>> shift) & 31), children: [node] }, key, value, hash, shift);
  const bit = 1 << ((hash >>> shift) & 31), index = ones(node.bitmap & (bit - 1)), children = node.children.slice();
  if (node.bitmap & bit) children[index] = put(children[index], key, value, hash, shift + 5);
  else children.splice(index, 0, put(null, key, value, hash));
  return { ...node, bitmap: node.bitmap | bit, children };
}
function find<V>(node: Trie<V>, key: string): V | undefined {
  const hash = hashOf(key);
  for (let shift = 0; node?.type === "branch"; shift += 5) {
    const bit = 1 << ((hash >>> shift) & 31);
    node = node.bitmap & bit ? node.children[ones(node.bitmap & (bit - 1))] : null;
  }
  return node?.key === key ? node.value : undefined;
}
function* values<V>(node: Trie<V>): Generator<V> {
  if (node?.type === "leaf") yield node.value;
  else if (node) for (const child of node.children) yield* values(child);
}
interface Todo { id: string; done: boolean; votes: number; tags?: string[] }
interface State { todos: Trie<Todo>; filter: string; count: number }
type Action = { type: "add"; id: string } | { type: "toggle"; id: string } | { type: "vote"; id: string; by: number } | { type: "filter"; filter: string };
const handlers: { [T in Action["type"]]: (state: State, action: Extract<Action, { type: T }>) => State } = {
  add: (state, { id }) => ({ ...state, count: state.count + 1, todos: put(state.todos, id, { id, done: false, votes: 0 }) }),
  toggle: (state, { id }) => { const todo = find(state.todos, id); return todo ? { ...state, todos: put(state.todos, id, { ...todo, done: !todo.done, tags: ["seen"] }) } : state; },
  vote: (state, { id, by }) => { const todo = find(state.todos, id); return todo ? { ...state, todos: put(state.todos, id, Object.assign({}, todo, { votes: todo.votes + by })) } : state; },
  filter: (state, { filter }) => ({ ...state, filter }),
};
function memo<A extends unknown[], R>(compute: (...args: A) => R): (...args: A) => R {
  let last: A | undefined, result: R;
  return (...args) => { if (!last || args.some((arg, i) => arg !== last![i])) { last = args; result = compute(...args); } return result; };
}
const score = memo((todos: Trie<Todo>, filter: string) => { let sum = 0; for (const todo of values(todos)) if (todo.done === (filter === "done")) sum += todo.votes + (todo.tags?.length ?? 0); return sum; });
let seed = 11, state: State = { todos: null, filter: "open", count: 0 }, total = 0;
const random = (bound: number): number => (seed = (seed * 16807) % 2147483647) % bound;
for (let i = 0; i < 900_000 * scale; i++) {
  const id = "todo-" + random(3000), roll = random(10);
  const action: Action = roll < 2 ? { type: "add", id } : roll < 5 ? { type: "toggle", id } : roll < 9 ? { type: "vote", id, by: roll } : { type: "filter", filter: i & 1 ? "done" : "open" };
  state = handlers[action.type](state, action as never);
  if (i % 3000 === 0) total += score(state.todos, state.filter) + score(state.todos, state.filter);
}
console.log(state.count, total);
