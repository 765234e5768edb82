// A template engine in the old style: no annotations, regular expressions, contexts and escaping.
var scale = Number(process.argv[2] || 1);
var entities = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
function escape(value) { return String(value).replace(/[&<>"]/g, function (mark) { return entities[mark]; }); }
function Context(view, parent) { this.view = view; this.parent = parent; this.cache = { ".": view }; }
Context.prototype.lookup = function (name) {
  if (this.cache.hasOwnProperty(name)) return this.cache[name];
  var value;
  for (var context = this; context && value === undefined; context = context.parent) {
    value = name.indexOf(".") > 0 ? name.split(".").reduce(function (at, part) { return at == null ? undefined : at[part]; }, context.view) : context.view[name];
  }
  if (typeof value === "function") value = value.call(this.view);
  return (this.cache[name] = value);
};
function parse(template) {
  var tag = /\{\{([#^\/&]?)\s*([\w.]+)\s*\}\}/g, stack = [[]], last = 0, match;
  while ((match = tag.exec(template))) {
    var top = stack[stack.length - 1];
    if (match.index > last) top.push(["text", template.substring(last, match.index)]);
    last = tag.lastIndex;
    if (match[1] === "/") stack.pop();
    else if (match[1] === "#" || match[1] === "^") { var children = []; top.push([match[1], match[2], children]); stack.push(children); }
    else top.push([match[1] || "name", match[2]]);
  }
  stack[0].push(["text", template.slice(last)]);
  return stack[0];
}
function render(tokens, context) {
  var output = "";
  for (var i = 0, count = tokens.length; i < count; ++i) {
    var token = tokens[i], value = token[0] === "text" ? token[1] : context.lookup(token[1]);
    if (token[0] === "#") {
      if (Array.isArray(value)) for (var j = 0; j < value.length; j++) output += render(token[2], new Context(value[j], context));
      else if (value) output += render(token[2], typeof value === "object" ? new Context(value, context) : context);
    } else if (token[0] === "^") output += !value || value.length === 0 ? render(token[2], context) : "";
    else if (value != null) output += token[0] === "name" ? escape(value) : value;
  }
  return output;
}
var page = "<h1>{{title}}</h1>{{#items}}<li class='{{kind}}'>{{name}} by {{author.name}}: {{price}} {{currency}}{{#sale}} <b>sale</b>{{/sale}}{{#tags}}<i>{{.}}</i>{{/tags}}{{^tags}}none{{/tags}}</li>{{/items}}{{&footer}}";
function price() { return (this.cents / 100).toFixed(2); }
var size = 0;
for (var round = 0; round < 14000 * scale; round++) {
  var items = [];
  for (var k = 0; k < 20; k++) items.push({ name: "Item <" + k + ">", kind: k % 2 ? "odd" : "even", author: { name: "A & B" }, cents: round + k * 99, price: price, sale: k % 3 === 0, tags: k % 4 ? ["new", "hot"] : [] });
  var html = render(parse(page), new Context({ title: "Shop " + round, items: items, currency: "EUR", footer: "<hr>" }));
  size += html.length + html.charCodeAt(round % 100);
}
console.log(size);
