// `fs.cp`.

import errors = require("node:internal/errors");
import calls = require("node:internal/fs/calls");
import path = require("node:path");

interface Options {
  dereference?: boolean;
  errorOnExist?: boolean;
  filter?(from: string, to: string): boolean | Promise<boolean>;
  force?: boolean;
  mode?: number;
  preserveTimestamps?: boolean;
  recursive?: boolean;
  verbatimSymlinks?: boolean;
}

const { plans } = calls;

function fail(code: string, message: string): never {
  throw errors.coded(new Error(message), code);
}

function* copyEntry(from: string, to: string, options: Options, isFirst: boolean): FileJob<void> {
  const wanted = options.filter ? options.filter(from, to) : true;
  if (!(wanted instanceof Promise ? yield wanted : wanted)) return;
  const stat = options.dereference ? plans.stat : plans.lstat;
  const [source, target] = [yield stat(from), yield stat(to, { throwIfNoEntry: false })] as [FileStatus, FileStatus | undefined];
  if (target?.ino === source.ino && target.dev === source.dev) fail("ERR_FS_CP_EINVAL", `src and dest cannot be the same ${to}`);
  if (source.isDirectory()) {
    if (target && !target.isDirectory()) fail("ERR_FS_CP_DIR_TO_NON_DIR", `Cannot overwrite non-directory ${to} with directory ${from}`);
    if (path.resolve(to).startsWith(path.join(path.resolve(from), "/"))) fail("ERR_FS_CP_EINVAL", `Cannot copy ${from}/ to a subdirectory of self ${to}`);
    if (!options.recursive) fail("ERR_FS_EISDIR", `Recursive option not enabled, cannot copy a directory: ${from}/`);
  } else if (target?.isDirectory()) {
    fail("ERR_FS_CP_NON_DIR_TO_DIR", `Cannot overwrite directory ${to} with non-directory ${from}`);
  }
  if (isFirst) yield plans.mkdir(path.dirname(to), { recursive: true });
  if (source.isDirectory()) {
    if (!target) yield plans.mkdir(to);
    for (const name of (yield plans.readdir(from) as FileCall) as string[]) yield* copyEntry(path.join(from, name), path.join(to, name), options, false);
    if (!target) yield plans.chmod(to, source.mode);
  } else if (source.isSymbolicLink()) {
    const link: string = yield plans.readlink(from);
    if (target?.isSymbolicLink()) yield plans.unlink(to);
    yield plans.symlink(options.verbatimSymlinks ? link : path.resolve(path.dirname(from), link), to);
  } else if (!source.isFile()) {
    fail("ERR_FS_CP_UNKNOWN", `Cannot copy an unknown file type: ${to}`);
  } else if (!target || options.force !== false) {
    if (target) yield plans.unlink(to);
    yield plans.copyFile(from, to, options.mode);
    if (options.preserveTimestamps) yield plans.utimes(to, source.atime, source.mtime);
  } else if (options.errorOnExist) {
    fail("ERR_FS_CP_EEXIST", `Target already exists: cp returned EEXIST (${to} already exists) ${to}`);
  }
}

export = { copy: (from: string, to: string, options: Options = {}): FileJob<void> => copyEntry(from, to, options, true) };
