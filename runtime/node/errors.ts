// `node:internal/errors`: errors that have one of Node's codes.

import binding = require("node:internal/binding");

interface SystemError extends Error {
  errno: number;
  code: string;
  syscall: string;
}

function coded<Made extends Error>(error: Made, code: string): Made & { code: string } {
  return Object.assign(error, { code });
}

function aborted(signal?: AbortSignal): Error {
  const error = new Error("The operation was aborted", signal === undefined ? undefined : { cause: signal.reason });
  return Object.assign(coded(error, "ABORT_ERR"), { name: "AbortError" });
}

/** The code of a negated `errno`, such as `ENOENT`. */
function errnoName(errno: number): string {
  return binding.describeErrno(errno)[0];
}

/** The failure of a call on files, from a negated `errno`. */
function system(errno: number, syscall: string, path?: string, dest?: string): SystemError {
  const [code, description] = binding.describeErrno(errno);
  const where = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${description}, ${syscall}${where}`), { errno, code, syscall });
  return Object.assign(error, path === undefined ? {} : { path }, dest === undefined ? {} : { dest });
}

export = { aborted, coded, errnoName, system };
