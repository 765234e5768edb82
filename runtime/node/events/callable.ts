// `node:internal/events/callable`. Old code inherits with `Readable.call(this)`, which a class refuses. So the methods of
// such a type are written as a class that is never constructed, and a function takes the place of its constructor.

interface Callable<Instance, Operands extends unknown[]> {
  new (...operands: Operands): Instance;
  call(target: object, ...operands: Operands): void;
  prototype: Instance;
}

function callable<Instance extends object, Operands extends unknown[]>(
  methods: { prototype: Instance },
  construct: (this: Instance, ...operands: Operands) => unknown,
): Callable<Instance, Operands> {
  const { prototype } = methods;
  // The same code copies methods with `for...in`.
  for (const name of Object.getOwnPropertyNames(prototype)) {
    const isMethod = name !== "constructor" && Object.getOwnPropertyDescriptor(prototype, name)?.writable;
    if (isMethod) Object.defineProperty(prototype, name, { enumerable: true });
  }
  prototype.constructor = construct;
  construct.prototype = prototype;
  return Object.setPrototypeOf(construct, Object.getPrototypeOf(methods));
}

export = callable;
