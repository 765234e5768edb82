// Checks with, mapped arguments, functions in blocks, parameter scopes and vars that are read early.
const show = (name, run) => {
  try { console.log(name, run()); } catch (error) { console.log(name, error.name, error.message); }
};
show("with", () => {
  var x = 1, keys = "outer", scope = { x: 2, self() { return this === scope; } };
  with (scope) { x++; var same = self(); }
  with ([]) var hidden = keys;
  return [x, scope.x, same, hidden];
});
show("mapped", function (a, b) { a = 5; arguments[1] = 6; return [arguments[0], b, arguments.length]; }.bind(null, 1, 2));
show("unmapped by delete", function (a) { delete arguments[0]; a = 2; arguments[0] = 3; return [a, arguments[0]]; }.bind(null, 1));
show("not mapped with a default", function (a, b = 0) { a = 2; return arguments[0]; }.bind(null, 1));
show("callee", function self() { return arguments.callee === self; });
show("function in a block", () => { const before = typeof inner; { function inner() {} } return [before, typeof inner]; });
show("parameter scope", (a = 1, read = () => a) => { var a = 2; return [a, read()]; });
show("later parameter", (a = b, b) => a);
show("early var", () => { const first = read(); var value = 1; function read() { return value; } return [first, read()]; });
show("early let", () => { read(); let value; function read() { return value; } });
show("skipped case", () => { switch (1) { case 0: let value; case 1: return value; } });
show("own name", function name() { name = 1; return typeof name; });
show("labelled block", () => { const log = []; out: { try { break out; } finally { log.push("finally"); } log.push("skipped"); } return log; });
