// untyped: parser combinators read a small configuration language, and a visitor prints it again
const scale = Number(process.argv[2] ?? 1);

class ParseError extends Error {}
const ok = (value, index) => ({ ok: true, value, index });
const fail = (index, expected) => ({ ok: false, index, expected });
const literal = (text) => (input, index) => (input.startsWith(text, index) ? ok(text, index + text.length) : fail(index, text));
const pattern = (regex) => (input, index) => {
  regex.lastIndex = index;
  const match = regex.exec(input);
  return match ? ok(match[0], regex.lastIndex) : fail(index, regex.source);
};
const sequence = (...parsers) => (input, index) => {
  const values = [];
  for (const parser of parsers) {
    const result = parser(input, index);
    if (!result.ok) return result;
    values.push(result.value);
    index = result.index;
  }
  return ok(values, index);
};
const either = (...parsers) => (input, index) => {
  let furthest;
  for (const parser of parsers) {
    const result = parser(input, index);
    if (result.ok) return result;
    if (!furthest || result.index > furthest.index) furthest = result;
  }
  return furthest;
};
const many = (parser) => (input, index) => {
  const values = [];
  for (let result; (result = parser(input, index)).ok; index = result.index) values.push(result.value);
  return ok(values, index);
};
const map = (parser, transform) => (input, index) => {
  const result = parser(input, index);
  return result.ok ? ok(transform(result.value), result.index) : result;
};
const lazy = (make) => {
  let parser;
  return (input, index) => (parser ??= make())(input, index);
};
const token = (parser) => map(sequence(parser, pattern(/\s*/y)), ([value]) => value);
const mark = (text) => token(literal(text));

const name = token(pattern(/[a-z_]\w*/y));
const value = lazy(() => either(number, string, list, block));
const number = map(token(pattern(/-?\d+(\.\d+)?/y)), (text) => ({ type: "Number", value: parseFloat(text) }));
const string = map(token(pattern(/"[^"]*"/y)), (text) => ({ type: "String", value: text.slice(1, -1) }));
const list = map(sequence(mark("["), many(map(sequence(value, mark(",")), (parts) => parts[0])), mark("]")), ([, items]) => ({ type: "List", items }));
const field = map(sequence(name, mark("="), value, mark(";")), ([key, , item]) => ({ type: "Field", key, item }));
const block = map(sequence(mark("{"), many(field), mark("}")), ([, fields]) => ({ type: "Block", fields }));

const printer = {
  Number: (node) => String(node.value),
  String: (node) => JSON.stringify(node.value),
  List(node, depth) { return "[" + node.items.map((item) => this.print(item, depth) + ",").join(" ") + "]"; },
  Field(node, depth) { return "  ".repeat(depth) + node.key + " = " + this.print(node.item, depth) + ";\n"; },
  Block(node, depth) { return "{\n" + node.fields.map((item) => this.print(item, depth + 1)).join("") + "  ".repeat(depth) + "}"; },
  print(node, depth = 0) { return this[node.type](node, depth); },
};
function parse(input) {
  const result = block(input, 0);
  if (!result.ok) throw new ParseError(`expected ${result.expected} at ${result.index}`);
  return result.value;
}

const service = (n) => `service_${n} = { port = ${8000 + n}; ratio = ${n / 8}; hosts = ["a${n}", "b", ]; limits = { cpu = [1, 2.5, ]; name = "x"; }; };`;
const source = `{ ${Array.from({ length: 150 }, (_, n) => service(n)).join("\n")} }`;
let size = 0, errors = 0;
for (let round = 0; round < 220 * scale; round++) {
  size += printer.print(parse(printer.print(parse(source)))).length;
  try {
    parse(source.slice(0, 500 + round));
  } catch (error) {
    if (error instanceof ParseError) errors++;
  }
}
console.log(size, errors);
