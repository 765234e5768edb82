// Selectors, cascaded styles and box layout over a tree of elements. No annotations.
var scale = Number(process.argv[2] || 1);
function inherit(Child, Parent) { Child.prototype = Object.create(Parent.prototype, { constructor: { value: Child } }); }
function Node() { this.parent = null; this.box = { x: 0, y: 0, width: 0, height: 0 }; }
function Text(text) { Node.call(this); this.text = text; }
function Element(tag, classes) { Node.call(this); this.tag = tag; this.classes = classes ? classes.split(" ") : []; this.children = []; for (var i = 2; i < arguments.length; i++) this.append(arguments[i]); }
inherit(Text, Node); inherit(Element, Node);
Element.prototype.append = function (child) { if (typeof child === "string") child = new Text(child); child.parent = this; this.children.push(child); return this; };
Element.prototype.matches = function (part) { return part.charAt(0) === "." ? this.classes.indexOf(part.slice(1)) !== -1 : this.tag === part; };
var rules = [["div", { padding: 4 }], [".row", { direction: "row" }], ["p", { margin: 2, size: 14 }], [".card p", { size: 12, color: "grey" }], [".card .wide", { grow: 2 }], ["div .title", { size: 18.5 }]].map(function (rule) { return { parts: rule[0].split(" ").reverse(), style: rule[1] }; });
function applies(rule, element) {
  if (!element.matches(rule.parts[0])) return false;
  for (var i = 1, at = element.parent; at && i < rule.parts.length; at = at.parent) if (at.matches(rule.parts[i])) i++;
  return i === rule.parts.length;
}
Text.prototype.cascade = function (style) { this.style = style; };
Element.prototype.cascade = function (inherited) {
  var style = (this.style = { size: inherited.size, color: inherited.color }), self = this;
  rules.forEach(function (rule) { if (applies(rule, self)) for (var name in rule.style) style[name] = rule.style[name]; });
  this.children.forEach(function (child) { child.cascade(style); });
};
Text.prototype.layout = function (x, y, width) { var box = this.box; box.x = x; box.y = y; box.width = width; box.height = Math.ceil((this.text.length * this.style.size * 0.5) / width) * this.style.size; return box; };
Element.prototype.layout = function (x, y, width) {
  var style = this.style, gap = (style.padding || 0) + (style.margin || 0), isRow = style.direction === "row", offset = 0, height = 0;
  var shares = this.children.reduce(function (sum, child) { return sum + (child.style.grow || 1); }, 0);
  for (var i = 0; i < this.children.length; i++) {
    var child = this.children[i], room = isRow ? ((width - 2 * gap) * (child.style.grow || 1)) / shares : width - 2 * gap, box = child.layout(x + gap + offset, y + gap + (isRow ? 0 : height), room);
    if (isRow) { offset += room; height = Math.max(height, box.height); } else height += box.height;
  }
  return (this.box = { x: x, y: y, width: width, height: height + 2 * gap });
};
var total = 0;
for (var round = 0; round < 5000 * scale; round++) {
  var page = new Element("div");
  for (var k = 0; k < 30; k++) page.append(new Element("div", "card row", new Element("span", "title", "Title " + k), new Element("div", k % 2 ? "wide" : "", new Element("p", null, "Some text of round " + round), new Element("p", null, "more"))));
  page.cascade({ size: 16, color: "black" });
  total += page.layout(0, 0, 300 + (round % 500)).height;
}
console.log(total);
