import { dirname } from "node:path";
import { isWithin, resolveExisting } from "../common/files.ts";
import { isThrownAway } from "../common/rewritten-text.ts";
import { plural } from "../common/text.ts";
import { readSmallText } from "../secrets/secret-files.ts";
import { parseGit } from "../shell/git-arguments.ts";
import { covers, expandGlob, folderEmptiedBy, globBase } from "../shell/glob.ts";
import { isKnown } from "../shell/holes.ts";
import { literalPath, type PathSpec } from "../shell/path-spec.ts";
import { nameOf, statOf } from "../shell/paths.ts";
import { earlierThan } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, PathEffect, Reading, WorktreeChange } from "../shell/types.ts";
import { ANY_DEPTH, spellingOf } from "../shell/wildcards.ts";
import type { CommandCheck } from "./command-check.ts";
import { isOutput, isSurelyOutput, isThrowawayRepository } from "./disposable.ts";
import { ignoredWorkAt } from "./ignored-work.ts";
import { resetsOwnCommits } from "./lost-commits.ts";
import { repositoriesAt } from "./nested-repositories.ts";
import type { Objection } from "./objection.ts";
import { ask, quoteCommand } from "./objection.ts";
import { isWorktreeCommand, worktreeRemovedBy } from "./own-worktrees.ts";
import { exists, inWorkspace, isScratch, realPathOf, workspaceOf } from "./paths.ts";
import type { PolicyContext, Uncommitted } from "./types.ts";
import { addsWorkFirst, stagedAmong, targetsOf, withoutOwnWork } from "./work-at-stake.ts";

const SOURCE_SWEEP = /\/\*\*\/\*\.(?:tsx?|py|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|vue|md)$/;
const SOURCE_FOLDERS = "src source app apps packages pkg cmd internal test tests spec docs migrations";

/** Asks about removals and git commands that would lose what is not committed. Git is consulted only for those. */
export async function checkLostWork(check: CommandCheck): Promise<void> {
  const { reading } = check;
  for (const effect of reading.effects) {
    if (mayLoseWork(effect, check) && !check.hasFinding(effect.by)) await checkRemoval(check, effect);
  }
  for (const change of reading.worktreeChanges) {
    if (change.discards && !check.hasFinding(change.by)) await checkDiscard(check, change);
  }
}

function mayLoseWork(effect: PathEffect, check: CommandCheck): boolean {
  if (effect.onlyEmpty || effect.path.kind === "unknown") return false;
  return losesContent(effect) || putsOtherFileThere(effect, check.reading) || leavesWorkspace(effect, check);
}

/** Emptying a file, or overwriting it with an old revision, loses as much as removing it. */
function losesContent({ action, by }: PathEffect): boolean {
  if (action !== "write") return action === "remove";
  const last = by.input?.from.at(-1);
  const restores = last?.program === "git" && isAmong(last.argv[1], "show cat-file");
  const copiesNothing = (source?: Invocation) => isAmong(source?.program, "cp cat") && source?.argv[1] === "/dev/null";
  const empties = /^\n?$/.test(by.input?.text?.slice(0, 2) ?? "-") && !/>>/.test(by.text);
  return (
    by.program === "truncate" ||
    copiesNothing(by) ||
    (by.program === "" && (empties || restores || copiesNothing(last)))
  );
}

/** Moving an edited copy into place is an edit. What the same command writes first cannot be compared, and passes for one. */
function putsOtherFileThere(effect: PathEffect, { effects }: Reading): boolean {
  const { action, path, by } = effect;
  if (action !== "write" || path.kind !== "literal" || !isAmong(by.program, "cp mv ln")) return false;
  if (by.program === "ln") return statOf(path.text)?.isFile() === true && resolveExisting(path.text) === path.text;
  // The reader notes each source just before its destination.
  const source = effects[effects.indexOf(effect) - 1];
  if (source?.by !== by || source.path.kind !== "literal") return false;
  if (effects.some((other) => other.action === "write" && other.path.text === source.path.text)) return false;
  const [before, after] = [readSmallText(path.text), readSmallText(source.path.text)];
  return before !== undefined && after !== undefined && isThrownAway(before, after);
}

/** Setting one file aside is routine. A tree that is moved to a temporary folder is as good as deleted. */
function leavesWorkspace({ action, by }: PathEffect, { reading, context }: CommandCheck): boolean {
  const isTreeOutside = (other: PathEffect) =>
    other.by === by && other.action === "write" && other.recursive && isScratch(other.path.text, context.places);
  return action === "move" && reading.effects.some(isTreeOutside);
}

const MOST_FILES_NAMED = 3;

/** `lost` is undefined where git cannot say what would be lost. */
function askAboutLoss(
  by: Invocation,
  lost: readonly Uncommitted[] | undefined,
  target: string,
  workspace: string,
): Objection | undefined {
  if (lost?.length === 0) return undefined;
  const who = by.program === "" ? "The redirect" : quoteCommand(by, 1);
  if (!lost) return ask("discard-work", `${who} would discard ${target}, and git cannot say that it is saved.`);
  const names = lost.slice(0, MOST_FILES_NAMED).map(({ path }) => path.replace(`${workspace}/`, ""));
  if (lost.length > MOST_FILES_NAMED) names.push("…");
  const files = `${plural(lost.length, "file")} (${names.join(", ")})`;
  const advice = lost.every(({ ignored }) => ignored)
    ? "Git ignores it, and has no copy."
    : "Commit or stash it first.";
  return ask("discard-work", `${who} would discard uncommitted work in ${files}. ${advice}`);
}

async function checkRemoval(check: CommandCheck, effect: PathEffect): Promise<void> {
  const { places } = check.context;
  const { by } = effect;
  const target = realPathOf(effect);
  const path = target.text;
  // Without --force, git itself refuses to remove what is not committed.
  const gitChecks = by.program === "git" && !parseGit(by.argv).args.has("-f --force");
  if (!inWorkspace(path, places) || isScratch(path, places)) return;
  if (await isJudgedAsWorktree(effect, check.context)) {
    return check.addFinding(await checkRemovedWorktree(check, by, path, gitChecks), by);
  }
  if (gitChecks) return;
  const workspace = workspaceOf(path, places);
  const sweep = checkSweep(path, effect.recursive, workspace);
  const isOwnFolder = sweep !== undefined && (await check.context.ownWork?.madeFolder(folderEmptiedBy(path)));
  if (sweep && !isOwnFolder) return check.addFinding(sweep, by);
  const movesThere = (other: PathEffect) =>
    other !== effect &&
    other.by.program === "mv" &&
    other.action === "write" &&
    isWithin(effect.path.text, other.path.text);
  if (check.reading.effects.some(movesThere) && !isOutput(path, workspace)) {
    check.addFinding(askAboutLoss(by, undefined, `what was moved to ${path}`, workspace), by);
  }
  check.addFinding(await checkRemovedFiles(check, effect, target), by);
}

/** Any other way of deleting a worktree of the user's loses its place in git too, and is judged as for any folder. */
async function isJudgedAsWorktree(effect: PathEffect, { ownWork }: PolicyContext): Promise<boolean> {
  const top = worktreeRemovedBy(effect);
  return top !== undefined && (isWorktreeCommand(effect.by, "remove") || (await ownWork?.madeWorktree(top)) === true);
}

/** What is committed stays in the repository. Even where git refuses to lose changes, it deletes ignored files. */
async function checkRemovedWorktree(
  check: CommandCheck,
  by: Invocation,
  top: string,
  gitChecks: boolean,
): Promise<Objection | undefined> {
  const mayLoseArrivals = !gitChecks || check.reading.effects.some(({ action }) => action === "move");
  const isForeseeable = !mayLoseArrivals || !addsWorkFirst(check, by, (path) => isWithin(top, path));
  const lost = (isForeseeable ? await check.uncommitted(top) : undefined)
    ?.filter(({ ignored }) => ignored || !gitChecks)
    .flatMap((file) => (file.ignored ? ignoredFilesRemoved(file.path, [literalPath(top)], top) : file))
    .filter((file) => file.tracked || !isSurelyOutput(file.path, top));
  return askAboutLoss(by, await withoutOwnWork(lost, check.context), top, top);
}

/** A removal so wide that it asks even if everything is committed. */
function checkSweep(path: string, recursive: boolean, workspace: string): Objection | undefined {
  const folder = folderEmptiedBy(path);
  const emptiesFolder = recursive || folder !== path;
  const isSource = dirname(folder) === workspace && isAmong(nameOf(folder), SOURCE_FOLDERS);
  if (emptiesFolder && (folder === workspace || isSource)) {
    const what = isSource ? "one of the project's main folders" : "the whole workspace";
    return ask("discard-work", `It deletes ${path}, which is ${what}.`);
  }
  const sweepsSources = path.includes(ANY_DEPTH) && SOURCE_SWEEP.test(spellingOf(path)) && !isOutput(path, workspace);
  return sweepsSources
    ? ask("discard-work", `It deletes every ${nameOf(path)} file under ${globBase(path)}.`)
    : undefined;
}

/** Tools make it, but it is often committed. */
const COMMITTED_OUTPUT = /\/dist(?:\/|$)/;

async function checkRemovedFiles(
  check: CommandCheck,
  { by, recursive }: PathEffect,
  target: PathSpec,
): Promise<Objection | undefined> {
  const { context } = check;
  const { places } = context;
  const path = target.text;
  const workspace = workspaceOf(path, places);
  const removesOutput = isOutput(path, workspace);
  if (isSurelyOutput(path, workspace) && !COMMITTED_OUTPUT.test(path.slice(workspace.length))) return undefined;
  // Undefined for a glob with too many matches to list.
  const matches = (target.kind === "glob" ? expandGlob(path) : [path])?.filter(exists);
  const repositories = matches?.flatMap((match) => repositoriesAt(match, workspace)) ?? [];
  const ownRepositories = await context.ownWork?.madeAmong(repositories);
  const present = matches?.filter((match) => !ownRepositories?.has(match));
  if (present?.length === 0) return undefined;
  const usersRepository = repositories.find((top) => !ownRepositories?.has(top));
  if (recursive && usersRepository) {
    return ask("discard-work", `It deletes ${usersRepository}, a repository with its own history.`);
  }
  const work = (await check.uncommitted(workspace)) ?? (await nothingIfAllOwn(present, context));
  if (!work && removesOutput) return undefined;
  const removed = present?.map(literalPath) ?? [target];
  // Git lists a submodule or a nested repository as one entry.
  const isRemoved = (file: string) => removed.some((each) => covers(each, file) || isWithin(file, each.text));
  const lost = work
    ?.filter((file) => isRemoved(file.path))
    .flatMap((file) => (file.ignored ? ignoredFilesRemoved(file.path, removed, workspace) : file))
    .filter((file) => file.tracked || !isSurelyOutput(file.path, workspace));
  return askAboutLoss(by, await withoutOwnWork(lost, context), path, workspace);
}

/** Where git cannot say what is saved, only the removal of the agent's own files is known to lose nothing. */
async function nothingIfAllOwn(paths: string[] | undefined, context: PolicyContext): Promise<[] | undefined> {
  if (!context.ownWork) return undefined;
  const files = paths?.flatMap((path) => ignoredWorkAt(path, workspaceOf(path, context.places)));
  const usersWork = await withoutOwnWork(
    files?.map((path) => ({ path, tracked: false, ignored: true })),
    context,
  );
  return usersWork?.length === 0 ? [] : undefined;
}

/** Git lists an ignored folder as one entry, of which a command may remove only a part. */
function ignoredFilesRemoved(ignored: string, removed: PathSpec[], workspace: string): Uncommitted[] {
  const isWhole = removed.some((each) => covers(each, ignored));
  const parts = removed
    .filter(({ kind, text }) => kind === "literal" && isWithin(ignored, text))
    .map(({ text }) => text);
  const starts = isWhole || parts.length === 0 ? [ignored] : parts;
  return starts
    .flatMap((start) => ignoredWorkAt(start, workspace))
    .map((path) => ({ path, tracked: false, ignored: true }));
}

async function checkDiscard(check: CommandCheck, change: WorktreeChange): Promise<void> {
  const { context } = check;
  const { by, discards, paths, source, directory } = change;
  if (isThrowawayRepository(directory, check)) return;
  const cleansOnly = (isSuch: typeof isOutput) =>
    discards !== "tracked" &&
    paths.length > 0 &&
    paths.every(({ text }) => isSuch(text, workspaceOf(text, context.places)));
  if (cleansOnly(discards === "ignored" ? isOutput : isSurelyOutput)) return;
  if (isAmong(discards, "ignored untracked-and-ignored") && !cleansOnly(isOutput)) {
    check.addFinding(
      ask("discard-work", "It deletes ignored files too, such as .env and local settings. Name the folders to clean."),
      by,
    );
    return;
  }
  const movesBranch = change.subcommand === "reset" && source !== undefined && source !== "HEAD";
  if (movesBranch && !(await resetsOwnCommits(by, source, check))) {
    check.addFinding(ask("discard-work", `It drops uncommitted changes, and the commits that ${source} lacks.`), by);
    return;
  }
  const isTarget = targetsOf(change);
  const isForeseeable = isKnown(directory) && !addsWorkFirst(check, by, isTarget);
  const work = isForeseeable ? await check.uncommitted(directory) : undefined;
  // Another revision may hold a file that is untracked here.
  const isReplaced = (file: string) => source !== undefined && paths.some(({ text }) => text === file);
  const staged = new Set(discards === "tracked" ? stagedFirst(work ?? [], by, check.reading) : []);
  const isAtRisk = ({ path, tracked, ignored }: Uncommitted) =>
    !ignored && (tracked === (discards === "tracked") || isReplaced(path));
  const isWork = ({ path, tracked }: Uncommitted) =>
    tracked || !isSurelyOutput(path, workspaceOf(path, context.places));
  const lost = work?.filter((file) => (isAtRisk(file) || staged.has(file)) && isTarget(file.path) && isWork(file));
  check.addFinding(
    askAboutLoss(by, await withoutOwnWork(lost, context), "the changes in the worktree", context.places.workspace),
    by,
  );
}

/** Once it is staged, a new file goes with the tracked changes. */
function stagedFirst(work: readonly Uncommitted[], by: Invocation, reading: Reading): Uncommitted[] {
  const earlier = earlierThan(by, reading);
  const stagings = reading.stagings.filter((staging) => earlier.includes(staging.by));
  return stagings.flatMap((staging) => stagedAmong(work, staging));
}
