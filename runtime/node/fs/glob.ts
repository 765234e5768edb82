// `fs.glob`.

import args = require("node:internal/fs/arguments");
import calls = require("node:internal/fs/calls");
import status = require("node:internal/fs/status");
import patterns = require("node:internal/path/glob");
import validate = require("node:internal/validate");
import path = require("node:path");

interface Options {
  cwd?: unknown;
  exclude?: string[] | ((entry: unknown) => boolean);
  withFileTypes?: boolean;
}

const { plans } = calls;

/** What cannot be read matches nothing. */
function* attempt<Result>(call: FileCall): FileJob<Result | undefined> {
  try {
    return yield call;
  } catch {
    return undefined;
  }
}

function* glob(given: string | string[], { cwd = ".", exclude, withFileTypes }: Options = {}): FileJob<unknown[]> {
  const [root, found] = [path.resolve(`${args.path(cwd)}`), new Map<string, unknown>()];
  const isExcluded = (place: string, entry: FolderEntry): boolean =>
    typeof exclude === "function" ? exclude(withFileTypes ? entry : place) : exclude?.some((it) => patterns.matches(path.resolve(root, place), path.resolve(root, it))) === true;

  function* visit(place: string, [pattern, ...rest]: string[]): FileJob<void> {
    const absolute = path.resolve(root, place);
    if (pattern === undefined || (pattern === "" && rest.length === 0)) {
      const stats = yield* attempt<FileStatus>(plans.lstat(absolute));
      if (stats === undefined || (pattern === "" && !stats.isDirectory())) return;
      const entry = new status.Dirent(path.basename(absolute), status.typeOf(stats.mode), path.dirname(absolute)) as unknown as FolderEntry;
      if (!isExcluded(place, entry)) found.set(place, withFileTypes ? entry : place);
    } else if (!/[*?[\\]/.test(pattern)) {
      yield* visit(path.join(place, pattern), rest);
    } else {
      const entries = yield* attempt<FolderEntry[]>(plans.readdir(absolute, { withFileTypes: true }) as FileCall);
      if (entries !== undefined && pattern === "**") yield* visit(place, rest);
      for (const entry of entries ?? []) {
        const inner = path.join(place, entry.name);
        if (!patterns.matchesName(entry.name, pattern) || isExcluded(inner, entry)) continue;
        if (pattern !== "**") yield* visit(inner, rest);
        else if (entry.isDirectory()) yield* visit(inner, [pattern, ...rest]);
        else if (rest.length === 0) yield* visit(inner, rest);
      }
    }
  }

  for (const pattern of [given].flat().flatMap((it) => patterns.alternatives(validate.string(it, "patterns")))) {
    yield* visit(pattern.startsWith("/") ? "/" : ".", pattern.split("/"));
  }
  return [...found.values()];
}

export = { glob };
