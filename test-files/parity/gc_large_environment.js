// A scope with thousands of captured variables, made while everything that is allocated lasts.
const names = Array.from({ length: 2200 }, (_, index) => `v${index}`);
const make = new Function("seed", `let ${names.map((name) => `${name} = [seed]`)}; return () => [${names}];`);
const kept = Array.from({ length: 150 }, (_, seed) => make(seed));
console.log(kept.every((read, seed) => read().every(([value]) => value === seed)));
