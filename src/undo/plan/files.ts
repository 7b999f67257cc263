import { plural, someOf, visibleLine } from "../../common/text.ts";
import { ignoredPaths } from "../../git/ignored.ts";
import { repositoryAt } from "../../git/repository.ts";
import {
  absolute,
  ancestorsOf,
  type Change,
  changedAt,
  childOf,
  type Entry,
  inodeOf,
  parentOf,
  statsOf,
} from "../../snapshot/entry.ts";
import { isGitPath } from "../../snapshot/git-files.ts";
import { databaseOf, withMatchingSideFiles } from "../database-logs.ts";
import { findUsersWork, isLaterWork } from "./later-work.ts";
import type { GitPlan } from "./repositories.ts";
import { CHANGED_SINCE } from "./shared-parts.ts";
import type { History, Plan, PlannedChange } from "./types.ts";

/** All that `echo >file` leaves. */
const BLANK_LINE = "8b137891791fe96927ad78e64b0aad7bded08bdc";
const NAMES_SHOWN = 10;

/** Which of the worktree's files go back. */
export async function planFiles(history: History, git: GitPlan): Promise<Pick<Plan, "changes" | "onRequest" | "left">> {
  const all = history.changes.filter(({ path }) => !isGitPath(path) || isGitLink(path, history));
  const inOtherWorktree = otherWorktrees(history.point.root, git.linkedTops);
  const parents = new Set(all.map(({ path }) => parentOf(path)));
  const overwritten = new Set(history.point.overwritten);
  const isLost = (change: Change): boolean => {
    // Such a folder comes back with what it holds, or not at all.
    const goesWithContent = change.before?.type === "folder" && parents.has(change.path);
    return (
      !goesWithContent &&
      !git.notLost.has(change.path) &&
      (git.reverted.has(change.path) || overwritten.has(change.path) || wasDamaged(change, history))
    );
  };
  const goesBack = (change: Change): boolean => {
    if (history.goal === "losses" || inOtherWorktree(change.path)) return isLost(change);
    return !history.isIgnored(change) || !change.after || (history.end !== undefined && isLost(change));
  };
  const candidates = all.filter(goesBack);
  const usersWork = await findUsersWork(withFolders(all, candidates), history);
  const isInUsersPlace = ({ path }: Change): boolean => [...ancestorsOf(path), path].some((one) => usersWork.has(one));
  const wanted = withMatchingSideFiles(
    candidates.filter((change) => !isInUsersPlace(change)),
    all,
  );
  const chosen = new Set(withFolders(all, [...wanted, ...(await rulesThatHide(wanted, all, history))]));
  const onRequest = all.filter((change) => !chosen.has(change));
  const others = onRequest.filter((change) => !isInUsersPlace(change));
  const flagged = (change: Change): PlannedChange => ({ ...change, isLaterWork: isLaterWork(change, history) });
  return {
    changes: [...chosen].map(flagged),
    onRequest: onRequest.map(flagged),
    left: [...describeUsersWork(usersWork), ...describeLeft(others, history)],
  };
}

/** The chosen changes with the missing folders that they need, so that those get their own modes back. */
export function withFolders<Item extends Change>(all: readonly Item[], chosen: readonly Change[]): Item[] {
  const paths = new Set(chosen.map(({ path }) => path));
  const folders = new Set(chosen.flatMap(({ path, before }) => (before ? ancestorsOf(path) : [])));
  const isNeeded = ({ path, after }: Change): boolean => folders.has(path) && after?.type !== "folder";
  return all.filter((change) => paths.has(change.path) || isNeeded(change));
}

/** Removed, emptied, or replaced by something of another kind. */
export function isDamage(before: Entry | undefined, after: Entry | undefined): boolean {
  if (!before || !after) return before !== undefined;
  if (before.type !== after.type) return true;
  const isBlank = after.size === 0 || (after.size === 1 && (after.hash ?? BLANK_LINE) === BLANK_LINE);
  return isBlank && before.size > after.size;
}

function wasDamaged(change: Change, { end, point, mayHaveChanged }: History): boolean {
  const { path, before, after } = change;
  if (!mayHaveChanged(path)) return false;
  // A file also leaves the tree by coming under a rule for what is not saved.
  const neverLeft = !end?.has(path) && isStillThere(change, point.root);
  return isDamage(before, end && !neverLeft ? end.get(path) : after);
}

/** A new file often gets the inode of one that has just been deleted, but it has a later birth. */
function isStillThere({ path, before, after }: Change, root: string): boolean {
  if (!before || !after || inodeOf(before) !== inodeOf(after)) return false;
  return (statsOf(absolute(root, path))?.birthtimeMs ?? 0) <= changedAt(before);
}

/** The `.git` file of a submodule or a linked worktree. */
const isGitLink = (path: string, { start }: History): boolean =>
  /^(?:[^/].*\/)?\.git$/s.test(path) && (start.get(path)?.type ?? "folder") !== "folder";

/** Whether a path lies in a linked worktree inside this one, which may be somebody else's to work in. */
function otherWorktrees(root: string, atThePoint: readonly string[]): (path: string) => boolean {
  const isTop = new Map(atThePoint.map((top) => [top, true]));
  const isLinkedTop = (folder: string): boolean =>
    isTop.getOrInsertComputed(folder, () => {
      const repository = repositoryAt(absolute(root, folder));
      return repository?.gitDir !== repository?.commonDir;
    });
  return (path) => isTop.get(path) === true || ancestorsOf(path).some(isLinkedTop);
}

/** A `.gitignore` that the command changed goes back too, if lost work would otherwise come back hidden from git. */
async function rulesThatHide(wanted: Change[], all: Change[], history: History): Promise<Change[]> {
  const { root } = history.point;
  const isNewRule = (change: Change): boolean =>
    /(?:^|\/)\.gitignore$/.test(change.path) && history.mayHaveChanged(change.path) && !isLaterWork(change, history);
  const rules = history.point.kind === "loss" ? all.filter(isNewRule) : [];
  if (rules.length === 0 || !repositoryAt(root)) return [];
  const work = wanted.filter((change) => !history.isIgnored(change)).map(({ path }) => path);
  const hidden = [...(await ignoredPaths(work, { cwd: root }))];
  return rules.filter(({ path }) => hidden.some((file) => file.startsWith(childOf(parentOf(path), ""))));
}

function describeUsersWork(paths: ReadonlySet<string>): string[] {
  const named = [...paths].filter((path) => !paths.has(databaseOf(path) ?? ""));
  return named.map((path) => `${visibleLine(path, 300)}: ${CHANGED_SINCE}. Name it to restore it.`);
}

function describeLeft(changes: Change[], { goal, mayHaveChanged, isIgnored }: History): string[] {
  const files = changes.filter(({ before }) => before && before.type !== "folder");
  const named = files.filter((change) => (goal === "losses" ? mayHaveChanged(change.path) : isIgnored(change)));
  if (named.length === 0) return [];
  const names = someOf(named, NAMES_SHOWN, ({ path }) => visibleLine(path, 80));
  const count = goal === "losses" ? plural(named.length, "other file") : plural(named.length, "ignored file");
  const why = goal === "losses" ? "changed too, and we cannot tell by whom" : "changed since";
  return [`${count} ${why}: ${names}. Name a file to restore it.`];
}
