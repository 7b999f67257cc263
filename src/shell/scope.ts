import { addHole, oneOf } from "./holes.ts";
import type { Reader } from "./reader.ts";
import { asGlob } from "./wildcards.ts";

/** The state of one shell at one point. Never changed in place, so a subshell or a branch just keeps the old one. */
export interface Scope {
  readonly cwd: string;
  /** Where the shell still is if a `cd` failed and nothing checked. */
  readonly cwdsIfCdFailed: readonly string[];
  /** A scalar is a list of one. The positional parameters are under "@". */
  readonly variables: ReadonlyMap<string, readonly string[]>;
  readonly exported: ReadonlyMap<string, string>;
  readonly exitsOnError?: boolean;
  /** This way through the script has ended. */
  readonly exited?: boolean;
}

export const NO_VARIABLES: ReadonlyMap<string, never> = new Map<string, never>();

export function newShell(
  cwd: string,
  exported: ReadonlyMap<string, string>,
  positional: readonly string[] = [],
): Scope {
  const variables = new Map<string, readonly string[]>();
  for (const [name, value] of exported) variables.set(name, [value]);
  if (positional.length > 0) variables.set("0", positional.slice(0, 1)).set("@", positional.slice(1));
  return { cwd, cwdsIfCdFailed: [], variables, exported };
}

export function assign(reader: Reader, scope: Scope, name: string, values: readonly string[], exports = false): Scope {
  reader.countText(scope.variables.size * 8);
  // The environment's PATH is exported already, and decides which programs the names mean.
  const isExported = exports || name === "PATH" || name === "HOME" || scope.exported.has(name);
  const exported = isExported ? new Map(scope.exported).set(name, values[0] ?? "") : scope.exported;
  return { ...scope, variables: new Map(scope.variables).set(name, values), exported };
}

const NUMERIC_PARAMETER = /^(?:[$!?#]|RANDOM|BASHPID|PPID|UID|SECONDS|LINENO)$/;
const POSITION = /^[1-9]\d*$/;
const NUMBER = [asGlob("[0-9]*")];

export const someNumber = (reader: Reader, source: string): string =>
  addHole(reader.reading, { source, candidates: NUMBER });

export function lookUp(reader: Reader, scope: Scope, name: string): readonly string[] {
  const set = scope.variables.get(name === "*" ? "@" : name);
  if (set) return set;
  const positional = scope.variables.get("@");
  if (positional && POSITION.test(name)) return [positional[Number(name) - 1] ?? ""];
  if (name === "PWD") return [scope.cwd];
  if (name === "HOME") return [reader.options.home];
  if (NUMERIC_PARAMETER.test(name)) return [someNumber(reader, `$${name}`)];
  const { variables = {} } = reader.options;
  const inherited = Object.hasOwn(variables, name) ? variables[name] : undefined;
  if (inherited !== undefined) return [inherited];
  const hole = reader.unsetVariables.getOrInsertComputed(name, () =>
    addHole(reader.reading, { source: `$${name}`, variable: name }),
  );
  return [hole];
}

/** The state after branches of which any one may have run. */
export function merge(reader: Reader, branches: readonly Scope[]): Scope {
  const going = branches.filter((scope) => !scope.exited);
  return (going.length > 0 ? going : branches).reduce((one, other) => mergeTwo(reader, one, other));
}

function mergeTwo(reader: Reader, one: Scope, other: Scope): Scope {
  if (one === other) return one;
  const cwd = oneOf(reader.reading, [one.cwd, other.cwd], "$PWD");
  const cwdsIfCdFailed = [...new Set([...one.cwdsIfCdFailed, ...other.cwdsIfCdFailed])];
  if (one.variables === other.variables) return { ...one, cwd, cwdsIfCdFailed };
  reader.countText((one.variables.size + other.variables.size) * 8);
  const variables = new Map([...one.variables, ...other.variables]);
  const exported = new Map([...one.exported, ...other.exported]);
  for (const name of variables.keys()) {
    if (one.variables.get(name) === other.variables.get(name)) continue;
    const either = oneOf(reader.reading, [...lookUp(reader, one, name), ...lookUp(reader, other, name)], `$${name}`);
    variables.set(name, [either]);
    if (exported.has(name)) exported.set(name, either);
  }
  return { ...one, cwd, cwdsIfCdFailed, variables, exported };
}
