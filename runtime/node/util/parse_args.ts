// `util.parseArgs`.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import validate = require("node:internal/validate");

interface Option {
  type?: string;
  short?: string;
  multiple?: boolean;
  default?: unknown;
}

interface Config {
  args?: string[];
  options?: Record<string, Option>;
  strict?: boolean;
  allowPositionals?: boolean;
  allowNegative?: boolean;
  tokens?: boolean;
}

interface Token {
  kind: string;
  name?: string;
  rawName?: string;
  index: number;
  value?: string;
  inlineValue?: boolean;
}

function tokenize(args: string[], options: Map<string, Option>): Token[] {
  const tokens: Token[] = [];
  for (let position = 0, isOver = false; position < args.length; position++) {
    const [index, argument] = [position, args[position]];
    const add = (name: string, rawName: string, inline: string | undefined): void => {
      const value = inline ?? (options.get(name)?.type === "string" && position + 1 < args.length ? args[++position] : undefined);
      tokens.push({ kind: "option", name, rawName, index, value, inlineValue: value === undefined ? undefined : inline !== undefined });
    };
    if (isOver || argument.length < 2 || argument[0] !== "-") {
      tokens.push({ kind: "positional", index, value: argument });
    } else if (argument === "--") {
      isOver = true;
      tokens.push({ kind: "option-terminator", index });
    } else if (argument[1] === "-") {
      const equals = argument.indexOf("=", 3);
      const rawName = equals < 0 ? argument : argument.slice(0, equals);
      add(rawName.slice(2), rawName, equals < 0 ? undefined : argument.slice(equals + 1));
    } else {
      for (let at = 1; at < argument.length; at++) {
        const name = options.entries().find(([, option]) => option.short === argument[at])?.[0] ?? argument[at];
        const takesRest = options.get(name)?.type === "string" && at + 1 < argument.length;
        add(name, `-${argument[at]}`, takesRest ? argument.slice(at + 1) : undefined);
        if (takesRest) break;
      }
    }
  }
  return tokens;
}

function fail(kind: string, message: string): never {
  throw errors.coded(new TypeError(message), `ERR_PARSE_ARGS_${kind}`);
}

function checkUsage({ name, rawName = "", value, inlineValue }: Token, option: Option | undefined, allowPositionals: boolean): void {
  if (option === undefined) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    fail("UNKNOWN_OPTION", `Unknown option '${rawName}'${allowPositionals ? advice : ""}`);
  }
  const usage = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  if (option.type === "string" && value === undefined) fail("INVALID_OPTION_VALUE", `Option '${usage} <value>' argument missing`);
  if (option.type === "boolean" && value !== undefined) fail("INVALID_OPTION_VALUE", `Option '${usage}' does not take an argument`);
  if (inlineValue === false && value !== "-" && value?.startsWith("-")) {
    const example = rawName.startsWith("--") ? `'${rawName}=-XYZ'` : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    const advice = `Did you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`;
    fail("INVALID_OPTION_VALUE", `Option '${rawName}' argument is ambiguous.\n${advice}`);
  }
}

function checkOption(option: Option, name: string): void {
  const { type, short, multiple } = validate.object(option, `options.${name}`);
  if (type !== "string" && type !== "boolean") binding.throwWrongType(`options.${name}.type`, "('string|boolean')", type);
  if (short !== undefined && validate.string(short, `options.${name}.short`).length !== 1) validate.invalid(`options.${name}.short`, short, "must be a single character");
  if (multiple !== undefined) validate.boolean(multiple, `options.${name}.multiple`);
  if (option.default === undefined) return;
  const check = type === "string" ? validate.string : validate.boolean;
  if (multiple) validate.array(option.default as unknown[], `options.${name}.default`).forEach((it, index) => check(it, `options.${name}.default[${index}]`));
  else check(option.default, `options.${name}.default`);
}

function parseArgs(config: Config = {}): object {
  const { args = process.argv.slice(2), strict = true, allowPositionals = !strict, allowNegative = false } = config;
  const options = new Map(Object.entries(validate.object(config.options ?? {}, "options")));
  options.forEach(checkOption);
  const tokens = tokenize(validate.array(args, "args"), options);
  const [values, positionals]: [Record<string, unknown>, string[]] = [Object.create(null), []];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals) fail("UNEXPECTED_POSITIONAL", `Unexpected argument '${token.value}'. This command does not take positional arguments`);
      positionals.push(token.value ?? "");
    }
    if (token.name === undefined) continue;
    const isNegated = allowNegative && token.value === undefined && token.name.startsWith("no-") && (!strict || options.get(token.name.slice(3))?.type === "boolean");
    const name = (token.name = isNegated ? token.name.slice(3) : token.name);
    if (strict) checkUsage(token, options.get(name), allowPositionals);
    if (name === "__proto__") continue;
    if (options.get(name)?.multiple) ((values[name] ??= []) as unknown[]).push(token.value ?? !isNegated);
    else values[name] = token.value ?? !isNegated;
  }
  for (const [name, option] of options) if (option.default !== undefined) values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}

export = { parseArgs };
