function add(a, b) { return a + b; }
const adders = [add, (a, b) => a - b, (a, b) => a ^ b, (a, b) => a | b];
function* count(n) { for (let k = 0; k < n; k++) yield k; }

idiom("call", () => (i) => adders[i & 3].call(null, i, 1));
idiom("apply", () => (i) => adders[i & 3].apply(null, [i, 1]));
idiom("bind", () => (i) => adders[i & 3].bind(null, i)(1));
idiom("bound call", () => { const bound = adders.map((it) => it.bind(null, 1)); return (i) => bound[i & 3](i); });
idiom("spread call", () => { const pair = [1, 2]; return (i) => adders[i & 3](...pair); });
idiom("rest parameters", () => { const forward = (...list) => adders[list[0] & 3](...list); return (i) => forward(i, 2); });
idiom("arguments", () => { function sum() { let n = 0; for (let k = 0; k < arguments.length; k++) n += arguments[k]; return n; } return (i) => sum(i, 1, 2); });
idiom("slice of arguments", () => { function rest() { return Array.prototype.slice.call(arguments, 1); } return (i) => rest(i, 1, 2).length; });
idiom("closure", () => { const kept = []; return (i) => (kept[i & 7] = () => i)(); });
idiom("Reflect.construct", () => { class A { constructor(x) { this.x = x; } } return (i) => Reflect.construct(A, [i]).x; });
idiom("throw a value", () => (i) => { try { adders.forEach(() => { throw i; }); } catch (thrown) { return thrown; } });
idiom("throw an error", () => () => { try { throw new Error("failed"); } catch (error) { return error.message.length; } });
idiom("error subclass", () => { class Failure extends Error { constructor(code) { super("failed"); this.code = code; } } return (i) => new Failure(i).code; });
idiom("error stack", () => () => new Error("failed").stack.length > 0);
idiom("TypeError from null", () => { const values = [null, undefined]; return (i) => { try { return values[i & 1].x; } catch { return 1; } }; });
idiom("generator", () => (i) => { let n = i; for (const x of count(size)) n += x; return n; });
idiom("generator spread", () => () => [...count(size)].length);
idiom("yield*", () => { function* outer() { yield* count(size); } return (i) => { let n = i; for (const x of outer()) n += x; return n; }; });
idiom("custom iterator", () => { const iterable = { [Symbol.iterator]() { let k = 0; return { next: () => ({ done: k >= size, value: k++ }) }; } }; return (i) => { let n = i; for (const x of iterable) n += x; return n; }; });
idiom("await", () => async (i) => await i);
idiom("then chain", () => (i) => Promise.resolve(i).then((x) => x + 1).then((x) => x * 2));
idiom("new Promise", () => (i) => new Promise((resolve) => resolve(i)));
idiom("Promise.all", () => () => Promise.all(range(size, async (k) => k)).then((all) => all.length));
idiom("rejection", () => async (i) => { try { await Promise.reject(i); } catch (reason) { return reason; } });
idiom("async generator", () => { async function* source() { for (let k = 0; k < size; k++) yield k; } return async (i) => { let n = i; for await (const x of source()) n += x; return n; }; });
idiom("queueMicrotask", () => (i) => new Promise((resolve) => queueMicrotask(() => resolve(i))));
idiom("new Function, same text", () => (i) => new Function("a", "return a + 1")(i));
idiom("new Function, new text", () => { let serial = 0; return (i) => new Function("a", `return a + ${serial++} * 0`)(i); });
idiom("code from a string, hot", () => { const sum = new Function("list", "let n = 0; for (const x of list) n += x; return n"), list = range(size); return () => sum(list); });
