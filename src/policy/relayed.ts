// Which programs of a command the host starts by itself, so that nothing beside them shares their credentials.
import { commandsOnPath, resolveExisting } from "../common/files.ts";
import { hooksOf } from "../git/activities.ts";
import { hasLfsHook } from "../git/hooks.ts";
import { addressesOf } from "../git/remotes.ts";
import { gitSetup } from "../git/setup.ts";
import type { CommandPattern, RelayedProgram, WordPattern } from "../sandbox/plan.ts";
import type { Credential } from "../secrets/places.ts";
import { parseGit } from "../shell/git-arguments.ts";
import { alternativesOf, isKnown, knownPrefix } from "../shell/holes.ts";
import { isProgram } from "../shell/invoke.ts";
import { runsUnreadCode } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import { firstWildcard, isGlob } from "../shell/wildcards.ts";
import { activitiesInSubmodules, activitiesOfForgeClient, runsIndirectCode, settingsOf } from "./git-code.ts";

/** Given with `-c`, these would outrank the settings by which git finds the stand-ins. */
const OUTRANKS_STAND_INS = /^(?:gpg\..*(?:program|command)|credential\.(?:.*\.)?helper|core\.hookspath)$/s;
const PLAIN_PATH = /^\/[\w/]+$/;
const MESSAGE_OPTION = /^(?:-[a-z]*m|--message|--author|--date|--trailer)$/;
/** A script could swap such a file for a link to the client's own login. */
const NAMES_FILE = /(?:^|=)@|^--(?:input|[a-z-]+-file)\b|^\/(?:dev|proc)\//;

/** Undefined if the host cannot start this invocation by itself, or could not keep its credentials from other code. */
export async function planRelay(
  by: Invocation,
  credentials: Credential[],
  reading: Reading,
  home: string,
): Promise<RelayedProgram | undefined> {
  // Git runs an alias, and the commits of a rebase, inside the process that the shell started.
  let started = by;
  while (by.program === "git" && started.parent?.program === "git") started = started.parent;
  const wrappers = wrappersOf(started);
  const path = started.argv[0] === started.program ? undefined : started.argv[0];
  const hasStandIn = path === undefined || canStandInFor(started, reading);
  // A wrapper that no table knows stays in the ordinary fence, and can start only what was judged.
  const knownWrappers = wrappers.filter(({ program, wrapper }) => isProgram(program) || !wrapper);
  const isRead = [by, started, ...knownWrappers].every(({ unread, runsOnlyHooks }) => !unread || runsOnlyHooks);
  const isShellKnown = reading.unknowns.every(({ kind }) => kind === "command");
  if (!hasStandIn || !isRead || !isShellKnown) return undefined;

  const repository =
    by.program === "git" ? await judgeGit(by, started, reading, home) : await judgeClient(by, reading, home);
  if (!repository) return undefined;
  return {
    ...patternOf(started),
    ...repository,
    wrappers: wrappers.map(patternOf),
    variables: [...started.env].map(([name, value]) => ({ name, value: isKnown(value) ? value : undefined })),
    besideUnreadCode: runsUnreadCode({
      ...reading,
      invocations: reading.invocations.filter((one) => !one.runsOnlyHooks),
    }),
    credentials,
    grants: [],
    writable: [],
    path,
  };
}

/** Bash lets a function take the place of a path, though not behind a wrapper. The host starts the program on the PATH. */
function canStandInFor({ program, argv: [path = ""], parent }: Invocation, { dialect }: Reading): boolean {
  const [usual] = commandsOnPath(program, process.env.PATH);
  const isUsual = usual !== undefined && PLAIN_PATH.test(path) && resolveExisting(path) === resolveExisting(usual);
  return isUsual && dialect === "bash" && parent === undefined;
}

type Judged = Pick<RelayedProgram, "folders" | "settings" | "addresses" | "git">;

async function judgeGit(
  by: Invocation,
  started: Invocation,
  reading: Reading,
  home: string,
): Promise<Judged | undefined> {
  const runs = reading.gitRuns.filter((run) => [by, started].includes(run.by) || run.by.parent === started);
  const [first] = runs;
  if (!first || first.given.some(({ key }) => OUTRANKS_STAND_INS.test(key))) return undefined;
  const { given, remote } = first;
  const activities = [...new Set(runs.flatMap((run) => run.activities))];
  for (const run of runs) {
    if (hasLfsHook(run.setup, hooksOf(activities)) || (await runsIndirectCode(run, reading, home))) return undefined;
  }
  const settings = runs.flatMap((run) => settingsOf(run, reading));
  // The same command may have cloned the repository.
  const named = reading.gitRuns.flatMap((run) => (run.remote === undefined ? [] : addressesOf(settings, run.remote)));
  const { subcommand } = parseGit(by.argv);
  const inSubmodules = activitiesInSubmodules(activities, settings);
  return {
    folders: foldersOf(by, reading),
    settings,
    addresses: [...addressesOf(settings, undefined), ...named],
    git: { subcommand, activities, inSubmodules, given, remote: remote && isKnown(remote) ? remote : undefined },
  };
}

async function judgeClient(by: Invocation, reading: Reading, home: string): Promise<Judged | undefined> {
  const { program, argv, cwd } = by;
  if (!isAmong(program, "gh glab") || !isKnown(cwd) || isGlob(cwd)) return undefined;
  const hasGitConnect = activitiesOfForgeClient(by).includes("connect") || argv.includes("clone");
  if (hasGitConnect || argv.some((word) => isAmong(word, "auth codespace cs"))) return undefined;
  const usesFiles = reading.effects.some((effect) => effect.by === by) || argv.some((word) => NAMES_FILE.test(word));
  const isSpelledOut = argv.every((word) => isKnown(word) && !isGlob(word));
  if (!isSpelledOut || (usesFiles && runsUnreadCode(reading))) return undefined;
  if (argv.some((word) => word.includes("/dev/fd/"))) return undefined;
  const setup = await gitSetup({ cwd, home });
  if (!setup) return undefined;
  const settings = [...setup.settings, ...reading.storedGitSettings];
  return { folders: foldersOf(by, reading), settings, addresses: addressesOf(settings, undefined), git: undefined };
}

const wrappersOf = ({ parent }: Invocation): Invocation[] => (parent ? [parent, ...wrappersOf(parent)] : []);

const foldersOf = ({ cwd }: Invocation, reading: Reading): string[] =>
  alternativesOf(reading, cwd).filter(isKnown).map(resolveExisting);

function patternOf({ program, argv }: Invocation): CommandPattern {
  const words = argv.slice(1).map((word, at): WordPattern => {
    if (isKnown(word) && !isGlob(word)) return { kind: "exact", text: word };
    const known = knownPrefix(word);
    const text = isGlob(known) ? known.slice(0, firstWildcard(known)) : known;
    const isValue = MESSAGE_OPTION.test(argv[at] ?? "") || /^-(?:m|-.*=)/.test(text) || argv[at] === "-c";
    return { kind: isValue ? "value" : "operands", text };
  });
  return { program, words };
}
