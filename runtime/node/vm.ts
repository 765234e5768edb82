// `node:vm`. There is one realm, so a context is an object whose properties the code sees before the real globals.

import binding = require("node:internal/binding");
import validate = require("node:internal/validate");

type Context = Record<PropertyKey, unknown>;
type Runner = (scope: object, source: string, publish: unknown) => unknown;

const runScript = (source: string): unknown => require("node:native/evaluator?runIn,Script,compileFunction").runScript(source);

/** The globals of the language, which every context has. Node's own are hidden from it. */
const STANDARD = /^(?:[A-Z]\w*(?:Array|Error|Buffer)|Weak(?:Map|Set|Ref)|(?:de|en)codeURI(?:Component)?|(?:un)?escape|parse(?:Int|Float)|is(?:NaN|Finite)|Array|Atomics|BigInt|Boolean|DataView|Date|Error|FinalizationRegistry|Function|Infinity|Intl|Iterator|JSON|Map|Math|NaN|Number|Object|Promise|Proxy|Reflect|RegExp|Set|String|Symbol|console|eval|undefined)$/;
/** Ends the names that the runner keeps to itself. */
const PRIVATE = "\u200d";
const RUNNER = "(function (scope#, source#, publish#) { var start# = () => publish#((text#) => eval(text#)); with (scope#) return eval(source#) })";

/** The scope of each context. */
const scopes = new WeakMap<object, object>();
let runner: Runner | undefined;

function createContext(context: Context = {}): Context {
  if (typeof context === "symbol") context = {};
  if (scopes.has(validate.object(context, "contextObject"))) return context;
  // It claims every name, so that assignments and `var` land in the context.
  const scope: object = new Proxy(context, {
    has: (_, name) => !String(name).endsWith(PRIVATE),
    get(_, name): unknown {
      if (name in context || typeof name === "symbol") return context[name];
      return name === "globalThis" ? scope : STANDARD.test(name) ? (globalThis as Context)[name] : undefined;
    },
  });
  scopes.set(context, scope);
  return context;
}

function runInContext(source: string, context: Context): unknown {
  const scope = scopes.get(validate.object(context, "contextifiedObject"));
  if (scope === undefined) binding.throwWrongType("contextifiedObject", "an vm.Context", context);
  // A declared function becomes a variable of the runner, and is copied from there before the code starts.
  const names = Array.from(validate.string(source, "code").matchAll(/\bfunction[\s*]+([A-Za-z_$][\w$]*)/g), ([, name]) => name);
  const publish = (read: (name: string) => unknown): void => {
    for (const name of new Set(names)) {
      const value = read(`try { ${name} } catch {}`);
      if (typeof value === "function" && value !== (globalThis as Context)[name]) context[name] = value;
    }
  };
  runner ??= runScript(RUNNER.replaceAll("#", PRIVATE)) as Runner;
  return runner.call(scope, scope, /^\s*["']use strict/.test(source) ? source : `var _${PRIVATE} = start${PRIVATE}();${source}`, publish);
}

const runInNewContext = (source: string, context?: Context): unknown => runInContext(source, createContext(context));
const runInThisContext = (source: string): unknown => runScript(validate.string(source, "code"));

class Script {
  readonly #source: string;

  constructor(source: unknown) {
    this.#source = `${source}`;
    // Finds syntax errors now, and runs nothing.
    runScript(`(function () {\n${this.#source.replace(/^#!/, "//")}\n})`);
  }

  runInContext(context: Context): unknown {
    return runInContext(this.#source, context);
  }

  runInNewContext(context?: Context): unknown {
    return runInNewContext(this.#source, context);
  }

  runInThisContext(): unknown {
    return runScript(this.#source);
  }
}

function compileFunction(body: string, parameters: string[] = [], options?: { parsingContext?: Context }): unknown {
  const source = `(function (${validate.array(parameters, "params").join(", ")}) {\n${validate.string(body, "code")}\n})`;
  return options?.parsingContext ? runInContext(source, options.parsingContext) : runScript(source);
}

export = {
  Script,
  compileFunction,
  constants: { DONT_CONTEXTIFY: Symbol("vm_context_no_contextify") },
  createContext,
  createScript: (source: string): Script => new Script(source),
  isContext: (object: object): boolean => scopes.has(validate.object(object, "object")),
  runInContext,
  runInNewContext,
  runInThisContext,
};
