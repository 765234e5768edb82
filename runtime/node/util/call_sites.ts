// Where the running calls are.

/** As `util.getCallSites` gives them, from the caller of `callee` outwards. */
function above(callee: unknown, count: number): object[] {
  type Site = Record<"getFunctionName" | "getFileName" | "getLineNumber" | "getColumnNumber", () => unknown>;
  const hooks = Error as unknown as Record<string, unknown>;
  const [holder, { prepareStackTrace, stackTraceLimit }] = [{ stack: [] as Site[] }, hooks];
  hooks.stackTraceLimit = count;
  hooks.prepareStackTrace = (_: unknown, sites: Site[]): Site[] => sites;
  Error.captureStackTrace(holder, callee);
  const sites = holder.stack;
  Object.assign(hooks, { prepareStackTrace, stackTraceLimit });
  return sites.map((site) => {
    const [scriptName, column] = [site.getFileName() ?? "", site.getColumnNumber()];
    return { __proto__: null, functionName: site.getFunctionName() ?? "", scriptId: scriptName, scriptName, lineNumber: site.getLineNumber(), columnNumber: column, column };
  });
}

export = { above };
