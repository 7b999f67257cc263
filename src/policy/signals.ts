import { argumentsOf } from "../shell/arguments.ts";
import { holesIn, isKnown } from "../shell/holes.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { ask, type Objection, quoteCommand } from "./objection.ts";
import { searchesBehind } from "./process-searches.ts";

export const SIGNALLERS = "kill pkill killall killall5 skill xkill fuser kill-port killport fkill fkill-cli taskkill";

const signalsStayInside = ({ context }: CommandCheck): boolean => context.fenced && context.scopesSignals === true;

/** Asks about a signal that may reach a process that the agent did not start. */
export function checkSignal(check: CommandCheck, invocation: Invocation): Objection | undefined {
  const objection = checkTargets(check, invocation);
  if (!objection || !signalsStayInside(check)) return objection;
  // A number names one process on purpose, and only an approval lets the signal reach it.
  const namesOther = invocation.program === "kill" && othersAmongTargets(check, invocation).some(isKnown);
  return { ...objection, onlyIfUnfenced: !namesOther && searchesBehind(invocation, check.reading).length > 0 };
}

function checkTargets(check: CommandCheck, invocation: Invocation): Objection | undefined {
  const { program, argv } = invocation;
  if (program === "kill") return checkKill(check, invocation);
  const args = argumentsOf(invocation);
  const sendsNothing = program === "fuser" ? !args.has("-k --kill") : args.has("-0 --help --version");
  if (sendsNothing) return undefined;
  const picksOwnChildren = args.has("-P") && argv.length <= 4 && isOurs(check, argv.at(-1) ?? "");
  if (picksOwnChildren) return undefined;
  return ask(
    "kill",
    `${quoteCommand(invocation, 0)} picks processes by name or port, and may hit the user's own. Use \`kill\` with the number of one of your jobs.`,
  );
}

function checkKill(check: CommandCheck, invocation: Invocation): Objection | undefined {
  const [other] = othersAmongTargets(check, invocation);
  if (other === undefined) return undefined;
  return ask(
    "kill",
    `It signals ${other}, which is not known to be a process that the agent started. Use the number of one of your jobs.`,
  );
}

const othersAmongTargets = (check: CommandCheck, kill: Invocation): string[] =>
  killTargets(kill)?.filter((target) => !isOurs(check, target) && !isFromPidFile(check, target)) ?? [];

/** The processes that `kill` is given, or undefined if it sends nothing. */
export function killTargets({ argv }: Invocation): string[] | undefined {
  const [, first = "", second] = argv;
  if (isAmong(first, "-0 -l -L --list --help") || (first === "-s" && second === "0")) return undefined;
  return argv.slice(1 + signalWordCount(first)).filter((arg) => arg !== "--");
}

/** How many arguments name the signal, as `-s TERM` and `-9` do. */
function signalWordCount(first: string): number {
  if (isAmong(first, "-s -n --signal")) return 2;
  return first.startsWith("-") && first !== "--" ? 1 : 0;
}

function isOurs(check: CommandCheck, target: string): boolean {
  // 0 is the command's own process group.
  if (target[0] === "%" || target === "0") return true;
  if (isKnown(target)) return check.context.ownProcesses().some(({ pid }) => pid === Math.abs(Number(target)));
  return holesIn(check.reading, target).every(({ source, from = [] }) => {
    if (source === "$!" || source === "$$") return true;
    // `kill $(jobs -p)`, or a number that the command itself noted down.
    return from.length > 0 && from.every(({ program }) => program === "jobs");
  });
}

/** A pid file may be stale or the user's own, so it is trusted only where a signal reaches none but our processes. */
function isFromPidFile(check: CommandCheck, target: string): boolean {
  const from = holesIn(check.reading, target).flatMap((hole) => hole.from ?? []);
  const readsPidFile = ({ program, argv }: Invocation) =>
    program === "cat" && /^(?!\/(?:var|run)\/).*\.pid$/.test(argv[1] ?? "");
  return signalsStayInside(check) && from.length > 0 && from.every(readsPidFile);
}
