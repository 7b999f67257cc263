import { type Arguments, argumentsOf } from "../../shell/arguments.ts";
import type { Invocation } from "../../shell/types.ts";
import type { CommandCheck } from "../command-check.ts";
import { ask, type Objection, quoteCommand } from "../objection.ts";
import type { Harm } from "../types.ts";

export type ProgramCheck = (invocation: Invocation, check: CommandCheck) => Objection | undefined;
export type ChecksByProgram = Record<string, ProgramCheck>;

/** What a program is said to do, by kind of harm. */
export const HARM_DESCRIPTIONS = {
  publish: "publishes or deploys, which others will see and cannot be taken back",
  "destroy-service": "changes or destroys a service or its data",
  secret: "prints or changes stored credentials",
  privilege: "runs with, or changes, another user's rights",
  system: "changes the system outside the workspace",
  "outside-workspace": "installs or changes things outside the workspace",
  "startup-file": "sets something up to run later, unattended",
  "git-config": "installs git hooks",
  daemon: "hands work to a daemon or another host, where neither the fence nor the supervisor follows it",
  "run-download": "runs code straight from a URL",
  "discard-work": "discards work or history",
} satisfies Partial<Record<Harm, string>>;

export type ProgramHarm = keyof typeof HARM_DESCRIPTIONS;

export const askAbout = (invocation: Invocation, harm: ProgramHarm): Objection =>
  ask(harm, `${quoteCommand(invocation)} ${HARM_DESCRIPTIONS[harm]}.`);

/** Matched against the operands, joined by spaces. `flags` must also be present, if given. No harm means allowed. */
type Row = readonly [operands: RegExp, harm: ProgramHarm | undefined, flags?: string];

export const ANY_OPERANDS = /^/;

/** A pattern for operands that start with one of these words. */
export const startingWith = (alternatives: string): RegExp =>
  new RegExp(`^(?:${alternatives.trim().replace(/\s*\n\s*/g, "|")})(?: |$)`);

/** The same anywhere among the first four operands. */
export const mentioning = (alternatives: string): RegExp => startingWith(`(?:\\S+ ){0,3}(?:${alternatives.trim()})`);

export function isDryRunOrHelp(args: Arguments): boolean {
  const asksForVersion = args.has("--version") && args.operands.length === 0;
  if (asksForVersion || args.hasInFull("--help --dryrun -dry-run --noop")) return true;
  // To a program with no dry run, a start as short as these means another option.
  const isDryRun = args.isOn("--dry-run") && !args.hasInFull("--d --dr");
  return isDryRun && !/^(?:none|false)$/.test(args.value("--dry-run") ?? "");
}

/** The first row that matches decides. `valued` are the program's options that take a value. */
export const byOperands =
  (valued: string, ...table: Row[]): ProgramCheck =>
  (invocation) => {
    const args = argumentsOf(invocation, valued);
    if (isDryRunOrHelp(args)) return undefined;
    const operands = args.operands
      .filter((operand) => operand[0] !== "+")
      .slice(0, 32)
      .map((operand) => operand.slice(0, 200))
      .join(" ");
    const harm = table.find(([pattern, , flags]) => pattern.test(operands) && (!flags || args.has(flags)))?.[1];
    return harm && askAbout(invocation, harm);
  };

export const alwaysAsks = (harm: ProgramHarm): ProgramCheck => byOperands("", [ANY_OPERANDS, harm]);

export const firstObjection =
  (...checks: ProgramCheck[]): ProgramCheck =>
  (invocation, commandCheck) => {
    for (const check of checks) {
      const objection = check(invocation, commandCheck);
      if (objection) return objection;
    }
    return undefined;
  };
