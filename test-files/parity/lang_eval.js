// Checks direct and indirect eval, and the function constructors.
const show = (name, run) => {
  try { console.log(name, run()); } catch (error) { console.log(name, error.name); }
};
let outer = 1;
show("reads and writes locals", () => { let a = 2; eval("a += outer; outer++"); return [a, outer]; });
show("adds a var", function () { eval("var added = 3"); return [added, delete added, typeof added]; });
show("strict code keeps its vars", function () { "use strict"; eval("var kept = 3"); return typeof kept; });
show("a var cannot pass a let", function () { let taken; eval("var taken"); });
show("completion value", () => [eval("1; if (false) 2;"), eval("3; try { 4 } finally { 5 }"), eval("6; var x;")]);
show("uninitialised", () => { eval("late"); let late; });
show("constant", () => { const fixed = 1; eval("fixed = 2"); });
show("each turn", () => { const all = []; for (let i = 0; i < 2; i++) all.push(eval("() => i")); return all.map((f) => f()); });
show("nested", function (a) { return eval("let b = 2; eval('var c = a + b'); c"); }.bind(null, 1));
show("this and arguments", function () { return eval("[this.name, arguments.length, new.target]"); }.bind({ name: "n" }, 1, 2));
class Base { hello() { return "base"; } }
class Derived extends Base {
  #secret = 7;
  #method() { return 8; }
  constructor() { eval("super()"); }
  hello() { return eval("[super.hello(), this.#secret, this.#method()]"); }
}
show("class", () => new Derived().hello());
show("indirect", () => [(0, eval)("var everywhere = typeof outer; everywhere"), globalThis.everywhere]);
show("not a string", () => eval(show) === show);
show("shadowed", () => { const eval = (text) => `called with ${text}`; return eval("outer"); });
show("syntax", () => eval("1 +"));
show("keys", () => eval("({ freshKey: 1 })")["fresh" + "Key"]);
show("Function", () => { const add = new Function("a", "b = 2", "return a + b"); return [add(1), add.name, `${add}`]; });
show("pasted parts stay apart", () => new Function("/*", "*/){"));
show("with", () => new Function("o", "with (o) return x")({ x: 9 }));
show("generator", () => [...(function* () {}).constructor("a", "yield a; yield 2")(1)]);
(async () => {}).constructor("return await 5")().then((value) => console.log("async", value));
