// Code in contexts, which here are scopes of the one realm.
const vm = require("node:vm");

const context = vm.createContext({ count: 1 });
console.log(vm.runInContext("count += 1; var named = 'x'; loose = [typeof process, typeof JSON]; function twice(n) { return n * count } twice(2)", context));
console.log(JSON.stringify(context), context.twice(5), vm.isContext(context), vm.isContext({}), typeof named, typeof loose);
console.log(new vm.Script("twice(a)").runInNewContext({ a: 4, twice: context.twice }), vm.runInThisContext("typeof process"), vm.compileFunction("return a + b", ["a", "b"])(1, 2));
try {
  console.log(new vm.Script("1 +"));
} catch (error) {
  console.log(error.name);
}
