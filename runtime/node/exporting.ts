// `node:internal/exporting`: exports that load on first use, and stand-ins for those that cannot be had.

function thrower(name: string, problem: string): () => never {
  function standIn(): never {
    throw new Error(`${name} ${problem}`);
  }
  return standIn;
}

/** Defines each of the space-separated `names` as that export of the module that `load` gives, which may be gated. */
function lazy(target: object, names: string, load: () => object): void {
  for (const name of names.split(" ")) {
    let value: unknown;
    const get = (): unknown =>
      (value ??= (load() as Record<string, unknown>)[name] ?? thrower(name, "was left out of this executable; compile with --whole-library to keep it"));
    function set(this: object, replacement: unknown): void {
      Object.defineProperty(this, name, { value: replacement, writable: true, enumerable: true, configurable: true });
    }
    Object.defineProperty(target, name, { get, set, enumerable: true, configurable: true });
  }
}

/** Many packages import what they never use, so only a call fails. */
function absent(target: object, module: string, names: string): void {
  for (const name of names.split(" ")) {
    if (name in target) continue;
    Object.defineProperty(target, name, { value: thrower(name, `of node:${module} is not implemented`), writable: true, configurable: true });
  }
}

export = { absent, lazy };
