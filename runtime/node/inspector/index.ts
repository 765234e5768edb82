// `node:inspector`. Packages ask it whether a debugger is attached. None can be.

export = { url: (): undefined => undefined, close: (): void => {} };
