// What the agent made is its own to discard. Lost files are dealt with in lost-work.ts.
import { resolveExisting } from "../common/files.ts";
import { parseGit, usesRepositoryOfFolder } from "../shell/git-arguments.ts";
import { nameOf } from "../shell/paths.ts";
import { earlierThan } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import type { CommandCheck, CommandFinding } from "./command-check.ts";
import { harmsOnlyOwnServer } from "./own-servers.ts";
import { dropsOwnStash } from "./own-stashes.ts";
import { changesOnlyOwnWorktrees, isWorktreeCommand } from "./own-worktrees.ts";
import { inWorkspace, isScratch } from "./paths.ts";
import { checkProgram } from "./programs/check-program.ts";
import { DESTRUCTIVE_SQL } from "./programs/databases.ts";
import { sendsElsewhere } from "./secret-flows.ts";
import { isSecretPlace } from "./secret-paths.ts";
import type { PolicyContext } from "./types.ts";

/** Takes back the findings that concern nothing but the agent's own files, branches, stashes, worktrees, servers and containers. */
export async function dropFindingsAboutOwnWork(check: CommandCheck): Promise<void> {
  for (const entry of check.findings.splice(0)) {
    if (entry.finding.verdict === "block" || !(await isAboutOwnWork(entry, check))) check.findings.push(entry);
  }
}

async function isAboutOwnWork({ finding, by, secretFile }: CommandFinding, check: CommandCheck): Promise<boolean> {
  const { reading, context } = check;
  if (!by) return false;
  if (secretFile !== undefined) {
    const sends = reading.invocations.some((invocation) => sendsElsewhere(invocation, reading));
    return !sends && isOwnSecretFile(secretFile, context);
  }
  const isAboutWorktree = finding.harm === "outside-workspace" || isWorktreeCommand(by, "remove");
  // What is in the worktree is looked at with the other lost files.
  if (isAboutWorktree)
    return isAmong(finding.harm, "outside-workspace discard-work") && changesOnlyOwnWorktrees(by, check);
  if (finding.harm === "discard-work") return (await deletesOwnBranches(by, check)) || dropsOwnStash(by, check);
  if (!isAmong(finding.harm, "destroy-service daemon")) return false;
  return usesOwnContainer(by, check) || harmsOnlyOwnServer(by, check);
}

/** A script of the agent's may have put the user's secrets into it, so this too needs masking behind it. */
export async function isOwnSecretFile(
  path: string,
  { ownWork, masksSecrets, places }: PolicyContext,
): Promise<boolean> {
  const file = resolveExisting(path);
  if (!ownWork || !masksSecrets || isSecretPlace(file, places)) return false;
  if (isScratch(file, places) && ownWork.wroteSecretFile(file)) return true;
  return inWorkspace(file, places) && (await ownWork.madeAmong([file])).has(file);
}

async function deletesOwnBranches(by: Invocation, { reading, context }: CommandCheck): Promise<boolean> {
  if (by.program !== "git" || !context.ownWork || !usesRepositoryOfFolder(by)) return false;
  const { subcommand, args } = parseGit(by.argv);
  if (subcommand !== "branch" || !args.has("-D -d --delete") || args.has("-r --remotes")) return false;
  const earlier = earlierThan(by, reading);
  const { refs } = reading.namedInGit;
  if (earlier.some(mayMoveBranch) || refs.length === 0 || refs.some(({ kind }) => kind !== "literal")) return false;
  return context.ownWork.ownsBranches(
    refs.map(({ text }) => text),
    by.cwd,
  );
}

export function mayMoveBranch({ program, argv, unread, mutates }: Invocation): boolean {
  if (program !== "git") return unread;
  return mutates && !isAmong(parseGit(argv).subcommand, "checkout switch branch fetch worktree");
}

function usesOwnContainer(by: Invocation, check: CommandCheck): boolean {
  const { ownContainers } = check.context;
  if (ownContainers?.onlyControlsOwn(by)) return true;
  const argv = ownContainers?.commandInEntered(by);
  if (!argv) return false;
  // The container may serve a volume of the user's.
  const inner = { ...by, program: nameOf(argv[0] ?? ""), argv };
  const holdsStatement = [...argv, by.input?.text ?? ""].some((text) => DESTRUCTIVE_SQL.test(text));
  return !holdsStatement && checkProgram(inner, check) === undefined;
}
