import { readDirectives } from "../../host/directives.ts";
import { parseGit } from "../../shell/git-arguments.ts";
import { worktreeRoot } from "../../shell/git-repository.ts";
import { isKnown } from "../../shell/holes.ts";
import { readCommand } from "../../shell/read.ts";
import { isReadOnly, runsUnreadCode } from "../../shell/summary.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation, Reading, Unknown } from "../../shell/types.ts";
import { needsOf } from "./credentials.ts";
import { decisionOf } from "./decision.ts";
import { judgeEffect } from "./effects.ts";
import { judgeExecution, judgeInlineCode, judgeSecretFlow } from "./flows.ts";
import { ask, block, Hearing, named, type Objection } from "./hearing.ts";
import { inWorkspace, isTrusted, realPathOf } from "./paths.ts";
import { judgeProgram } from "./programs/judge.ts";
import { findRule, proposeRule, spellingsOf } from "./rules.ts";
import { killTargets } from "./signals.ts";
import { blockedBy } from "./tools.ts";
import type { Credential, Decision, PolicyContext, Rule } from "./types.ts";
import { judgeWork } from "./work.ts";

/** Programs that can neither read a file nor show the environment. */
const INERT = "cd true false : sleep wait echo printf set exit";

export async function decideCommand(command: string, context: PolicyContext): Promise<Decision> {
  const { home, agentDir, temporary } = context.places;
  const variables = {
    TMPDIR: temporary[0],
    PI_CODING_AGENT_DIR: agentDir,
    USER: home.slice(home.lastIndexOf("/") + 1),
  };
  const reading = readCommand(command, { cwd: context.cwd, home, variables });
  const hearing = new Hearing(reading, context);
  const unread = runsUnreadCode(reading);
  judgeText(hearing, command);
  const complete = !reading.unknowns.some(({ kind }) => kind === "limit");
  if (complete && reading.effects.length + reading.worktreeChanges.length > 0) await judgeWork(hearing);
  const credentials = complete ? judgeCredentials(hearing, unread) : [];
  const { standing, rules, unfenced } = applyRules(hearing, command);
  const proposal = standing.map(({ finding, by }) =>
    finding.verdict === "ask" ? proposeRule(reading, by, finding.harm) : undefined,
  );
  const routine = unread ? "Routine work. What could not be read runs inside the fence." : "Routine work.";
  const because = rules[0] ? `The user's rule "${rules[0].text}" allows it.` : routine;
  const kills = ({ program }: Invocation) => program === "kill";
  const ownNumbers = (invocation: Invocation) =>
    kills(invocation) && killTargets(invocation)?.every((target) => /^-?\d+$/.test(target));
  return decisionOf(
    standing.map(({ finding }) => finding),
    because,
    {
      unread,
      canWrite: !isReadOnly(reading),
      destroys: destroyedPaths(hearing),
      credentials,
      onlySignalsOwn:
        !unread &&
        hearing.findings.length === 0 &&
        reading.effects.length === 0 &&
        reading.invocations.some(kills) &&
        reading.invocations.every((invocation) => ownNumbers(invocation) || isAmong(invocation.program, INERT)),
      rules,
      unfenced,
      proposal: proposal.every((rule) => rule !== undefined)
        ? [...new Map(proposal.map((rule) => [rule.text, rule])).values()]
        : [],
    },
  );
}

function judgeText(hearing: Hearing, command: string): void {
  const { reading, context } = hearing;
  for (const unknown of reading.unknowns) hearing.object(judgeUnknown(unknown, context), unknown.text);
  for (const invocation of reading.invocations) {
    hearing.object(judgeProgram(invocation, hearing), invocation);
    hearing.object(judgeSecretFlow(hearing, invocation), invocation);
  }
  const pastLimit = reading.unknowns.some(({ kind }) => kind === "limit");
  for (const effect of pastLimit ? reading.effects.slice(0, 200) : reading.effects)
    hearing.object(judgeEffect(hearing, effect), effect.by);
  for (const execution of reading.executions) hearing.object(judgeExecution(execution), execution.by);
  for (const code of reading.inlineCode) hearing.object(judgeInlineCode(code), code.by);
  if (!context.fenced || !isTrusted(context.places)) {
    const why = context.fenced
      ? "a workspace that is the home or the root earns no trust"
      : "there is no fence to confine it";
    for (const invocation of reading.invocations.filter(({ unread }) => unread)) {
      hearing.object(ask("unread-code", `${named(invocation)} runs code that cannot be read, and ${why}.`), invocation);
    }
  }
  const { keep, unfenced } = readDirectives(command);
  if (keep !== undefined)
    hearing.object(ask("directive", "It asks that what it leaves running outlive Pi."), `# keep: ${keep}`);
  if (unfenced !== undefined)
    hearing.object(
      ask("directive", "It asks to run outside the fence, with the user's full rights."),
      `# unfenced: ${unfenced}`,
    );
}

function judgeUnknown({ kind, detail }: Unknown, { fenced }: PolicyContext): Objection | undefined {
  if (kind === "fork-bomb") return block("wipe", `It is a fork bomb: ${detail}.`);
  if (kind === "command" && fenced) return undefined;
  const advice =
    kind === "syntax" ? "Check its quoting." : kind === "limit" ? "Split it, or put it in a script." : "Spell it out.";
  return ask("unreadable", `The command could not be read in full: ${detail}. ${advice}`);
}

function judgeCredentials(hearing: Hearing, unread: boolean): Credential[] {
  const { reading, context } = hearing;
  const needs = reading.invocations.flatMap((by) => needsOf(by, context.places.home).map((need) => ({ ...need, by })));
  if (needs.length === 0 || !context.fenced) return [];
  const exposes = ({ program, wrapper, argv }: Invocation) =>
    (isAmong(program, "env printenv ps declare export") && !wrapper && argv.length <= 2) ||
    (/^(?:[gjy]o?j?q|[gm]?awk)$/.test(program) && argv.some((arg) => /\benv\b|ENV/.test(arg)));
  const blind = reading.effects.find(({ action, path }) => action === "read" && !isKnown(path))?.by;
  const other = reading.invocations.find((invocation) => invocation.unread || exposes(invocation)) ?? blind;
  if (!unread && !other) return [...new Set(needs.map(({ credential }) => credential))];
  for (const { by, credential } of needs.filter(({ optional }) => !optional)) {
    const beside =
      other === by
        ? "runs hooks or helpers that cannot be read"
        : `shares the command with ${other ? named(other) : "code"}, which could take them. Run it in a call of its own`;
    hearing.object(ask("credentials", `${named(by, 1)} needs the user's ${credential} credentials and ${beside}.`), by);
  }
  return [];
}

/** An allow rule lifts the questions about one simple command, and about the package script that it stands for. */
function applyRules(hearing: Hearing, command: string) {
  const { reading, context } = hearing;
  const blocking = findBlocks(hearing, command);
  if (blocking.length > 0 || context.allowlist.length === 0)
    return { standing: hearing.findings, rules: blocking, unfenced: false };
  const admitting = (invocation: Invocation | undefined): Rule | undefined => {
    if (!invocation) return undefined;
    const own =
      invocation.program === "" ? undefined : findRule(context.allowlist, "bash", spellingsOf(reading, invocation));
    const { parent } = invocation;
    // `npm run x` and `sudo x` are whole commands to the user, while `sh -c` and `xargs` can carry anything.
    const inherits =
      parent &&
      (parent.text === invocation.text
        ? !isAmong(parent.program, "xargs find env")
        : isAmong(parent.program, "npm pnpm yarn bun"));
    return own ?? (inherits ? admitting(parent) : undefined);
  };
  const rules = new Set<Rule>();
  const standing = hearing.findings.filter(({ finding, by }) => {
    const rule = finding.verdict === "ask" && by ? (admitting(by) ?? admitsWhole(context, command)) : undefined;
    if (rule) rules.add(rule);
    return !rule;
  });
  const frees = (invocation: Invocation) => admitting(invocation)?.unfenced === true;
  const freed = reading.invocations.filter(frees);
  const rest = reading.invocations.filter((invocation) => !frees(invocation));
  const unfenced =
    freed.length > 0 &&
    reading.unknowns.length === 0 &&
    rest.every(({ unread }) => !unread) &&
    reading.effects.every(({ by, path }) => isKnown(path) || frees(by));
  if (unfenced) for (const invocation of freed) rules.add(admitting(invocation) as Rule);
  return { standing, rules: [...rules], unfenced };
}

const admitsWhole = ({ allowlist }: PolicyContext, command: string): Rule | undefined =>
  findRule(
    allowlist.filter(({ mode }) => mode === "exact"),
    "bash",
    [command.trim()],
  );

/** A block rule may match the whole text or any simple command, however that is spelled. */
function findBlocks(hearing: Hearing, command: string): Rule[] {
  const { reading, context } = hearing;
  if (context.blocklist.length === 0) return [];
  const found = new Set<Rule>();
  const check = (subjects: string[], about: Invocation | string) => {
    const rule = findRule(context.blocklist, "bash", subjects);
    if (rule && !found.has(rule)) hearing.object(blockedBy(rule), about);
    if (rule) found.add(rule);
  };
  for (const invocation of reading.invocations) {
    const bare = { ...invocation, argv: [invocation.program, ...withoutGitOptions(invocation)] };
    check([...spellingsOf(reading, invocation), ...spellingsOf(reading, bare), invocation.text], invocation);
  }
  check([command.trim()], command);
  return [...found];
}

const withoutGitOptions = ({ program, argv }: Invocation): readonly string[] =>
  program === "git" ? parseGit(argv).global.operands : argv.slice(1);

/** A file that is read and then overwritten, as in `sort a > a`, is lost without the text saying so. */
function destroyedPaths({ reading, context }: Hearing): string[] {
  const isRead = (path: string) => reading.effects.some((effect) => effect.action === "read" && effect.path === path);
  const effects = reading.effects.filter(
    ({ action, path }) =>
      isKnown(path) && (action === "remove" || action === "move" || (action === "write" && !isRead(path))),
  );
  const all = [...effects.map(realPathOf), ...reading.worktreeChanges.flatMap((change) => changedBy(change, context))];
  return [...new Set(all)].filter((path) => inWorkspace(path, context.places) || path === worktreeRoot(path));
}

const changedBy = ({ paths, directory }: Reading["worktreeChanges"][number], { places }: PolicyContext): string[] =>
  paths.length > 0
    ? paths.filter(isKnown).map((path) => realPathOf({ action: "remove", path, recursive: true }))
    : [worktreeRoot(directory) ?? places.workspace];
