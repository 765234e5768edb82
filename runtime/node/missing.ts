// `node:internal/missing`: stands in for a module of Node that Perry lacks. Many packages import one that they never
// use, so only a call fails.

export = (module: string): object =>
  new Proxy({} as Record<string, unknown>, {
    get(members, name): unknown {
      if (typeof name === "symbol" || name === "then" || name === "__esModule") return undefined;
      return (members[name] ??= function (): never {
        throw new Error(`${name} of node:${module} is not implemented`);
      });
    },
  });
