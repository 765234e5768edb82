// `fs.Dir`. The folder is read whole when it is opened.

import errors = require("node:internal/errors");

type Callback = (error: unknown, result?: unknown) => void;

/** Gives a promise of what `act` does, or calls back with it. */
function later<Result>(act: () => Result, callback?: Callback): Promise<Result> | undefined {
  const result = Promise.resolve().then(act);
  if (callback === undefined) return result;
  result.then((value) => process.nextTick(callback, null, value), (error) => process.nextTick(callback, error));
  return undefined;
}

class Dir {
  readonly #path: FilePath;
  #entries: Iterator<FolderEntry> | undefined;

  constructor(path: FilePath, entries: FolderEntry[]) {
    this.#path = path;
    this.#entries = entries.values();
  }

  get path(): FilePath {
    return this.#path;
  }

  #open(): Iterator<FolderEntry> {
    if (this.#entries === undefined) throw errors.coded(new Error("Directory handle was closed"), "ERR_DIR_CLOSED");
    return this.#entries;
  }

  readSync(): FolderEntry | null {
    return this.#open().next().value ?? null;
  }

  read(callback?: Callback): Promise<FolderEntry | null> | undefined {
    return later(() => this.readSync(), callback);
  }

  closeSync(): void {
    this.#open();
    this.#entries = undefined;
  }

  close(callback?: Callback): Promise<void> | undefined {
    return later(() => this.closeSync(), callback);
  }

  async *entries(): AsyncGenerator<FolderEntry> {
    try {
      for (let entry = this.readSync(); entry !== null; entry = this.readSync()) yield entry;
    } finally {
      this.#entries = undefined;
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<FolderEntry> {
    return this.entries();
  }

  [Symbol.dispose](): void {
    this.#entries = undefined;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#entries = undefined;
  }
}

export = { Dir };
