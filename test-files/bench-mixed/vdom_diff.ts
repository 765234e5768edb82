// ui: builds virtual trees from state, diffs them by key, and applies the patches
const scale = Number(process.argv[2] ?? 1);

type Props = Record<string, string | number | boolean | undefined>;
interface VNode { tag: string; key?: string | number; props: Props; children: (VNode | string)[] }
type Patch =
  | { op: "replace"; path: number[]; node: VNode | string }
  | { op: "props"; path: number[]; changes: Props }
  | { op: "insert"; path: number[]; node: VNode | string }
  | { op: "remove"; path: number[] };

function h(tag: string, props: Props | null, ...children: (VNode | string | (VNode | string)[] | null)[]): VNode {
  const { key, ...rest } = props ?? {};
  return { tag, key: key as string | undefined, props: rest, children: children.flat().filter((child) => child !== null) };
}

interface Todo { id: number; title: string; done: boolean; tags: string[] }

const Item = (todo: Todo, selected: boolean): VNode =>
  h("li", { key: todo.id, class: selected ? "row selected" : "row", hidden: false },
    h("input", { type: "checkbox", checked: todo.done }),
    h("span", null, todo.title),
    todo.tags.length > 0 ? h("small", null, todo.tags.map((tag) => h("b", { key: tag }, `#${tag}`))) : null);

const App = (todos: Todo[], selected: number): VNode =>
  h("main", { id: "app" }, h("h1", null, `${todos.filter((todo) => !todo.done).length} left`),
    h("ul", null, todos.map((todo) => Item(todo, todo.id === selected))));

function diff(before: VNode | string, after: VNode | string, path: number[], patches: Patch[]): void {
  if (typeof before === "string" || typeof after === "string" || before.tag !== after.tag) {
    if (before !== after) patches.push({ op: "replace", path, node: after });
    return;
  }
  let changes: Props | undefined;
  for (const name in after.props) if (before.props[name] !== after.props[name]) (changes ??= {})[name] = after.props[name];
  for (const name of Object.keys(before.props)) if (!(name in after.props)) (changes ??= {})[name] = undefined;
  if (changes) patches.push({ op: "props", path, changes });
  const old = new Map(before.children.map((child, index) => [typeof child === "string" ? index : (child.key ?? index), child]));
  after.children.forEach((child, index) => {
    const key = typeof child === "string" ? index : (child.key ?? index);
    const match = old.get(key);
    if (match === undefined) patches.push({ op: "insert", path: [...path, index], node: child });
    else diff(match, child, [...path, index], patches);
    old.delete(key);
  });
  for (const _ of old.keys()) patches.push({ op: "remove", path });
}

let todos: Todo[] = Array.from({ length: 120 }, (_, id) => ({ id, title: `task ${id}`, done: false, tags: ["a", "bb", "ccc"].slice(0, id % 4) }));
let tree = App(todos, 0);
const counts = { replace: 0, props: 0, insert: 0, remove: 0 };
let depth = 0;
for (let frame = 1; frame <= 1500 * scale; frame++) {
  todos = todos.map((todo) => (todo.id % 17 === frame % 17 ? { ...todo, done: !todo.done } : todo));
  if (frame % 3 === 0) todos = [...todos.slice(1), { id: 120 + frame, title: `task ${frame}`, done: false, tags: ["new"] }];
  const next = App(todos, todos[frame % todos.length].id);
  const patches: Patch[] = [];
  diff(tree, next, [], patches);
  for (const { op, path } of patches) {
    counts[op]++;
    depth += path.length;
  }
  tree = next;
}
console.log(counts, depth);
