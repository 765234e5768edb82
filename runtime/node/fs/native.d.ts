type FilePath = string | Uint8Array;

interface FileOptions {
  encoding?: string;
  flag?: string | number;
  mode?: string | number;
  flush?: boolean;
  signal?: AbortSignal;
  bigint?: boolean;
  recursive?: boolean;
  force?: boolean;
  withFileTypes?: boolean;
  throwIfNoEntry?: boolean;
}

/** A native operation, its operands, and what makes its result into the function's. */
type FileCall = [operation: string, operands: unknown[], finish?: (result: never) => unknown];
/** A job of several calls. Each `yield` gives a call's result, or throws its failure. */
type FileJob<Result> = Generator<FileCall | Promise<unknown>, Result, never>;

interface FileKind {
  isDirectory(): boolean;
  isFile(): boolean;
  isSymbolicLink(): boolean;
}

interface FolderEntry extends FileKind {
  name: string;
  parentPath: string;
}

interface FileStatus extends FileKind {
  dev: number;
  ino: number;
  mode: number;
  size: number;
  atime: Date;
  mtime: Date;
  mtimeMs: number;
  ctimeMs: number;
}

/** `crates/perry-platform/src/files` says what each operation takes. */
declare module "node:native/files" {
  const files: { constants(): [string, number][] } & Record<string, (...operands: unknown[]) => unknown>;
  export = files;
}

declare module "node:native/watch" {
  const watch: {
    /** Only the first listener counts: it hears of the changes of every watcher. */
    start(path: string, recursive: boolean, id: number, listener: (id: number, change: [kind: string, name: string]) => void): Opaque;
    stop(watcher: Opaque): void;
    /** Takes a hold on the event loop, or gives one up. */
    hold(take: boolean): void;
  };
  export = watch;
}
