// Commands that take a branch or a tag away from its commits. They ask only if that loses a commit of the user's.
import { findRepository } from "../git/repository.ts";
import { GitState, SYMBOLIC } from "../git/state.ts";
import type { Arguments } from "../shell/arguments.ts";
import { parseGit, usesRepositoryOfFolder } from "../shell/git-arguments.ts";
import { isKnown } from "../shell/holes.ts";
import { earlierThan, mayRepeat } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { isThrowawayRepository } from "./disposable.ts";
import { ask } from "./objection.ts";
import { mayMoveBranch } from "./own-work.ts";

const BRANCH = "refs/heads/";
const TAG = "refs/tags/";

interface Replacement {
  by: Invocation;
  /** Full names. */
  refs: string[];
  /** The name goes to the commit that is checked out. */
  takesHead: boolean;
}

export async function checkReplacedRefs(check: CommandCheck): Promise<void> {
  const { invocations, namedInGit } = check.reading;
  const replacements = invocations.flatMap((by) => replacementBy(by) ?? []);
  // Two names for one commit must not each vouch for the other.
  const givenUp = [...replacements.flatMap(({ refs }) => refs), ...namedInGit.refs.map(({ text }) => text)];
  for (const replacement of replacements) {
    const { by, refs } = replacement;
    if (check.hasFinding(by) || isThrowawayRepository(by.cwd, check)) continue;
    if (await keepsUsersCommits(replacement, givenUp, check)) continue;
    const names = refs.map(shortName).join(", ");
    check.addFinding(ask("discard-work", `It replaces or deletes ${names}, whose commits may be nowhere else.`), by);
  }
}

/** Whether a hard reset only goes back over commits of the agent's. */
export async function resetsOwnCommits(by: Invocation, revision: string, check: CommandCheck): Promise<boolean> {
  const git = gitOf(by);
  const mayMoveHead = (other: Invocation) => (other.program === "git" ? other.mutates : other.unread);
  if (!git || !check.context.ownWork || !isKnown(revision) || mayRepeat(by, check.reading)) return false;
  if (earlierThan(by, check.reading).some(mayMoveHead)) return false;
  const gained = await commitsOf(git, [revision, "^HEAD"]);
  return gained?.length === 0 && areOwn(await commitsOf(git, ["HEAD", `^${revision}`]), by, check);
}

function replacementBy(by: Invocation): Replacement | undefined {
  if (by.program !== "git" || !by.mutates) return undefined;
  const { subcommand, args } = parseGit(by.argv);
  const replaced = replacedBy(subcommand, args);
  return replaced?.refs.length ? { ...replaced, by } : undefined;
}

function replacedBy(subcommand: string, args: Arguments): Omit<Replacement, "by"> | undefined {
  const { operands } = args;
  const of = (kind: string, names: readonly string[], takesHead: boolean) => ({
    refs: names.map((name) => kind + name),
    takesHead,
  });
  const isForced = args.has("-f --force");
  switch (subcommand) {
    case "checkout":
      return of(BRANCH, args.values("-B"), operands.length === 0);
    case "switch":
      return of(BRANCH, args.values("-C --force-create"), operands.length === 0);
    case "worktree":
      return of(BRANCH, args.values("-B"), operands.length === 2);
    case "branch": {
      const copiesOrMoves = args.has("-M -C -m -c --move --copy");
      if (!(isForced || args.has("-M -C")) || args.has("-d -D --delete")) return undefined;
      return of(BRANCH, copiesOrMoves ? operands.slice(-1) : operands.slice(0, 1), operands.length === 1);
    }
    case "tag":
      if (args.has("-d --delete")) return of(TAG, operands, false);
      return isForced ? of(TAG, operands.slice(0, 1), operands.length === 1) : undefined;
    default:
      return undefined;
  }
}

async function keepsUsersCommits(
  { by, refs, takesHead }: Replacement,
  givenUp: readonly string[],
  check: CommandCheck,
): Promise<boolean> {
  if (!refs.every(isKnown) || !usesRepositoryOfFolder(by)) return false;
  const git = gitOf(by);
  // The same command makes the repository.
  if (!git) return true;
  if (!(await git.canRead("ref"))) return false;
  const earlier = earlierThan(by, check.reading);
  const earlierGit = earlier.filter(({ program, mutates }) => program === "git" && mutates);
  const switchesFirst = earlierGit.some(({ argv }) => isAmong(parseGit(argv).subcommand, "checkout switch"));
  const keepsHead = takesHead && !switchesFirst;
  const head = (await git.values("head")).get("HEAD");
  const mayBeCommittedTo = (ref: string) =>
    (head === SYMBOLIC + ref && !keepsHead) ||
    (ref.startsWith(BRANCH) && earlierGit.some(({ argv }) => argv.includes(shortName(ref))));
  if (earlier.some(mayMoveBranch) && refs.some(mayBeCommittedTo)) return false;

  const all = await git.values("ref");
  const present = refs.filter((ref) => all.has(ref) && !(keepsHead && head === SYMBOLIC + ref));
  if (present.length === 0) return true;
  const kept = [...all.keys().filter((ref) => !givenUp.includes(ref)), ...(keepsHead ? ["HEAD"] : [])];
  return areOwn(await commitsOf(git, [...present, ...kept.map((ref) => `^${ref}`)]), by, check);
}

const shortName = (ref: string): string => ref.replace(/^refs\/\w+\//, "");

function gitOf(by: Invocation): GitState | undefined {
  const repository = usesRepositoryOfFolder(by) ? findRepository(by.cwd) : undefined;
  return repository && new GitState(repository.gitDir);
}

/** Undefined if git cannot say. */
async function commitsOf(git: GitState, revisions: readonly string[]): Promise<string[] | undefined> {
  return (await git.line(["rev-list", "--stdin"], revisions))?.split("\n").filter((id) => id !== "");
}

function areOwn(commits: string[] | undefined, by: Invocation, { context }: CommandCheck): boolean {
  return commits !== undefined && (commits.length === 0 || context.ownWork?.madeCommits(commits, by.cwd) === true);
}
