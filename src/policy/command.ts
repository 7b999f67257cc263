import { knownVariables } from "../sandbox/places.ts";
import type { Dialect } from "../shell/dialect.ts";
import { readCommand } from "../shell/read.ts";
import { isReadOnly, runsUnreadCode } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading, Unknown } from "../shell/types.ts";
import { CommandCheck, type CommandFinding } from "./command-check.ts";
import { applyRules, proposeRules, type RuleOutcome, UNFENCED_DIRECTIVE } from "./command-rules.ts";
import { checkCredentials, type GrantedCredentials } from "./credentials.ts";
import { decisionOf } from "./decision.ts";
import { destroyedPaths } from "./destroyed-paths.ts";
import { checkEffect } from "./effects.ts";
import { checkExecution } from "./executions.ts";
import { checkInlineCode } from "./inline-code.ts";
import { checkReplacedRefs } from "./lost-commits.ts";
import { checkLostWork } from "./lost-work.ts";
import { grantsFor } from "./network/grants.ts";
import { checkComputedRequests, OPEN_NETWORK, sendsComputedPart } from "./network/no-limit.ts";
import { checkOtherRepositories } from "./network/other-repositories.ts";
import { ask, block, type Objection, quoteCommand } from "./objection.ts";
import { dropFindingsAboutOwnWork } from "./own-work.ts";
import { isTrusted } from "./paths.ts";
import { isForOwnPort, type ProcessSearch, searchesBehind } from "./process-searches.ts";
import { checkProgram } from "./programs/check-program.ts";
import { checkSecretFlow } from "./secret-flows.ts";
import { killTargets } from "./signals.ts";
import { checkSkippedHooks } from "./skipped-hooks.ts";
import { checkStagedSecrets } from "./staged-secrets.ts";
import type { Decision, PolicyContext, Rule } from "./types.ts";

/** Programs that can neither read a file nor show the environment. */
const INERT = "cd true false : sleep wait echo printf set exit";

/** For a command that has not been read yet. */
export async function decideCommand(command: string, context: PolicyContext, dialect?: Dialect): Promise<Decision> {
  const { cwd, places } = context;
  const reading = await readCommand(command, { cwd, home: places.home, variables: knownVariables(places), dialect });
  return decideReading(reading, context);
}

export async function decideReading(reading: Reading, context: PolicyContext): Promise<Decision> {
  const check = new CommandCheck(reading, context);
  const unread = runsUnreadCode(reading);
  checkReading(check);
  const isComplete = !isPastLimit(reading);
  if (isComplete && check.findings.length > 0) await dropFindingsAboutOwnWork(check);
  const touchesFiles = reading.effects.length + reading.worktreeChanges.length > 0;
  if (isComplete && touchesFiles) await checkLostWork(check);
  if (isComplete && reading.gitRuns.length > 0) {
    await checkReplacedRefs(check);
    await checkStagedSecrets(check);
  }
  if (isComplete) checkSkippedHooks(check);
  const granted = isComplete ? await checkCredentials(check) : undefined;
  if (isComplete && context.network !== "open") await checkOtherRepositories(check);
  if (isComplete && context.network === "missing") checkComputedRequests(check);
  const outcome = applyRules(check);
  const { rules, admitted, unfenced } = outcome;
  const { standing, leftToFence } = setAsideWhatFenceCovers(outcome);
  const findings = standing.map(({ finding }) => finding);
  const wouldRunUnlimited = context.network === "missing" && context.fenced && unread && !unfenced;
  if (wouldRunUnlimited) findings.push({ ...OPEN_NETWORK, part: reading.command.trim() });
  return decisionOf(findings, whyAllowed(check, rules[0], unread), {
    unread,
    canWrite: !isReadOnly(reading),
    destroys: destroyedPaths(check),
    namedInGit: reading.namedInGit,
    ...shareOut(granted, check, admitted),
    onlySignalsOwn: !unread && check.findings.length === 0 && onlyKillsByNumber(reading),
    processSearches: leftToFence
      .flatMap((entry) => searchesOf(entry, reading))
      .filter((search) => !isForOwnPort(search, context)),
    leftToFence: leftToFence.map(({ finding }) => finding),
    rules,
    admitted,
    unfenced,
    proposal: proposeRules(check, standing),
  });
}

/** An approval gives the whole command the user's rights, so its question has to name every harm. */
function setAsideWhatFenceCovers({
  standing,
  unfenced,
}: RuleOutcome): Record<"standing" | "leftToFence", CommandFinding[]> {
  const staysFenced = !unfenced && standing.every(({ onlyIfUnfenced }) => onlyIfUnfenced);
  return staysFenced ? { standing: [], leftToFence: standing } : { standing, leftToFence: [] };
}

const searchesOf = ({ finding, by }: CommandFinding, reading: Reading): ProcessSearch[] =>
  by && finding.harm === "kill" ? searchesBehind(by, reading) : [];

/** A program that the host starts takes its hosts with it, so that no script in the shell can pass for it. */
function shareOut(
  granted: GrantedCredentials | undefined,
  check: CommandCheck,
  admitted: readonly Invocation[],
): Pick<Decision, "credentials" | "grants" | "relayed"> {
  if (!granted) return { credentials: [], grants: [], relayed: [] };
  const grantsOf = (among: readonly Invocation[]) =>
    check.context.network === "limited" ? grantsFor(check, admitted, among) : [];
  return {
    credentials: granted.credentials,
    grants: grantsOf(check.reading.invocations.filter((by) => !granted.relayed.has(by))),
    relayed: [...granted.relayed].map(([by, program]) => ({ ...program, grants: grantsOf([by]) })),
  };
}

const isPastLimit = ({ unknowns }: Reading): boolean => unknowns.some(({ kind }) => kind === "limit");

function whyAllowed(check: CommandCheck, rule: Rule | undefined, unread: boolean): string {
  if (rule) return `The user's rule "${rule.text}" allows it.`;
  const isHeld =
    check.context.network === "limited" && check.reading.invocations.some((by) => sendsComputedPart(by, check));
  if (isHeld)
    return "It runs, but a request with a computed part gets no host: its connection asks, unless the host is open.";
  return unread ? "Routine work. What could not be read runs inside the fence." : "Routine work.";
}

function onlyKillsByNumber({ effects, invocations }: Reading): boolean {
  const isKill = ({ program }: Invocation) => program === "kill";
  if (effects.length > 0 || !invocations.some(isKill)) return false;
  const killsByNumber = (invocation: Invocation) =>
    isKill(invocation) && killTargets(invocation)?.every((target) => /^-?\d+$/.test(target));
  return invocations.every((invocation) => killsByNumber(invocation) || isAmong(invocation.program, INERT));
}

/** A command past a limit is held anyway, so a sample of its effects is enough. */
const MOST_EFFECTS_PAST_LIMIT = 200;

/** The checks that need no answer from git. */
function checkReading(check: CommandCheck): void {
  const { reading } = check;
  for (const unknown of reading.unknowns) check.addFinding(checkUnknown(unknown, check), unknown.text);
  for (const invocation of reading.invocations) {
    check.addFinding(checkProgram(invocation, check), invocation);
    check.addFinding(checkSecretFlow(check, invocation), invocation);
  }
  const effects = isPastLimit(reading) ? reading.effects.slice(0, MOST_EFFECTS_PAST_LIMIT) : reading.effects;
  for (const effect of effects) check.addFinding(checkEffect(check, effect), effect.by);
  for (const execution of reading.executions) check.addFinding(checkExecution(execution), execution.by);
  for (const code of reading.inlineCode) check.addFinding(checkInlineCode(code, check), code.by);
  checkUnreadCode(check);
  checkDirectives(check);
}

function checkUnreadCode(check: CommandCheck): void {
  const { fenced, places } = check.context;
  if (fenced && isTrusted(places)) return;
  const why = fenced ? "a workspace that is the home or the root earns no trust" : "there is no fence to confine it";
  for (const invocation of check.reading.invocations.filter(({ unread }) => unread)) {
    const reason = `${quoteCommand(invocation)} runs code that cannot be read, and ${why}.`;
    check.addFinding(ask("unread-code", reason), invocation);
  }
}

function checkDirectives(check: CommandCheck): void {
  const { keep, unfenced } = check.reading.directives;
  if (keep !== undefined) {
    check.addFinding(ask("directive", "It asks that what it leaves running outlive Pi."), `# keep: ${keep}`);
  }
  if (unfenced !== undefined) {
    const reason = "It asks to run outside the fence, with the user's full rights.";
    check.addFinding(ask("directive", reason), `${UNFENCED_DIRECTIVE} ${unfenced}`);
  }
}

const ADVICE: Partial<Record<Unknown["kind"], string>> = {
  syntax: "Check its quoting.",
  limit: "Split it, or put it in a script.",
};

function checkUnknown({ kind, detail, text }: Unknown, { reading, context }: CommandCheck): Objection | undefined {
  const { fenced, places } = context;
  // The model can mend its own text, but not at once that of a script which the command runs.
  if (kind === "syntax" && reading.command.includes(text)) return block("syntax", `It has a syntax error: ${detail}.`);
  if (kind === "fork-bomb") return block("wipe", `It is a fork bomb: ${detail}.`);
  if (kind === "command" && fenced) return undefined;
  if (kind === "dialect" && fenced && isTrusted(places)) return undefined;
  const advice = ADVICE[kind] ?? "Spell it out.";
  return ask("unreadable", `The command could not be read in full: ${detail}. ${advice}`);
}
