// A toy compiler: expression trees to three-address code, folding, liveness and register allocation. No annotations.
const scale = Number(process.argv[2] || 1);
let seed = 12;
const random = (bound) => (seed = (seed * 16807) % 2147483647) % bound;
const tree = (depth) => depth === 0 ? (random(2) ? { type: "Literal", value: random(9) - 2 } : { type: "Identifier", name: "abcd"[random(4)] }) : random(8) === 0 ? { type: "Unary", operator: "-", argument: tree(depth - 1) } : { type: "Binary", operator: "+-*"[random(3)], left: tree(depth - 1), right: tree(depth - 1) };
function transform(node, visitor) {
  const copy = {};
  for (const key of Object.keys(node)) copy[key] = node[key] && typeof node[key] === "object" ? transform(node[key], visitor) : node[key];
  return (visitor[copy.type] && visitor[copy.type](copy)) || copy;
}
const apply = { "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b };
const folder = {
  Unary: ({ argument }) => argument.type === "Literal" && { type: "Literal", value: -argument.value },
  Binary({ operator, left, right }) { if (left.type === "Literal" && right.type === "Literal") return { type: "Literal", value: apply[operator](left.value, right.value) }; if (operator === "*" && right.value === 1) return left; },
};
function lower(root) {
  const code = [], known = new Map();
  const emit = (op, ...args) => { const key = `${op} ${args.join(" ")}`; if (!known.has(key)) known.set(key, `t${code.push({ op, args, target: `t${code.length + 1}` })}`); return known.get(key); };
  (function visit(node) { switch (node.type) { case "Literal": return emit("const", node.value); case "Identifier": return emit("load", node.name); case "Unary": return emit("neg", visit(node.argument)); default: return emit(node.operator, visit(node.left), visit(node.right)); } })(root);
  return code;
}
function allocate(code) {
  const lastUse = {}, free = [], place = {};
  let count = 0;
  code.forEach(({ args }, index) => args.forEach((arg) => { lastUse[arg] = index; }));
  return code.map(({ op, args, target }, index) => {
    const operands = args.map((arg) => (arg in place ? "r" + place[arg] : arg));
    for (const arg of new Set(args)) if (lastUse[arg] === index && arg in place) { free.push(place[arg]); delete place[arg]; }
    place[target] = free.length ? free.pop() : count++;
    return `  ${op.padEnd(6)} r${place[target]}, ${operands.join(", ")}`;
  }).join("\n");
}
let size = 0;
for (let round = 0; round < 3600 * scale; round++) size += allocate(lower(transform(tree(7), folder))).length;
console.log(size);
