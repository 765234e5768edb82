// `node:internal/errors`: errors that have one of Node's codes.

function coded<Made extends Error>(error: Made, code: string): Made & { code: string } {
  return Object.assign(error, { code });
}

function aborted(signal?: AbortSignal): Error {
  const error = new Error("The operation was aborted", signal === undefined ? undefined : { cause: signal.reason });
  return Object.assign(coded(error, "ABORT_ERR"), { name: "AbortError" });
}

export = { aborted, coded };
