// Picks, from what is not committed, the files that a command reaches and that are the user's.
import { isWithin } from "../common/files.ts";
import { covers, pathspecCovers } from "../shell/glob.ts";
import type { PathSpec } from "../shell/path-spec.ts";
import { changesPath, earlierThan } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, PathEffect, Staging, WorktreeChange } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { MOST_FILES } from "./ignored-work.ts";
import { exists, inWorkspace, realPathOf } from "./paths.ts";
import type { PolicyContext, Uncommitted } from "./types.ts";

export async function withoutOwnWork(
  lost: readonly Uncommitted[] | undefined,
  { ownWork }: PolicyContext,
): Promise<readonly Uncommitted[] | undefined> {
  // A list that was cut short proves nothing about the rest.
  if (!lost || !ownWork || lost.filter(({ ignored }) => ignored).length >= MOST_FILES) return lost;
  const pathsOf = (isTracked: boolean) => lost.filter(({ tracked }) => tracked === isTracked).map(({ path }) => path);
  const [changed, made] = [await ownWork.changedAmong(pathsOf(true)), await ownWork.madeAmong(pathsOf(false))];
  return lost.filter(({ path }) => !changed.has(path) && !made.has(path));
}

/** Whether a git command's pathspecs may take in a path. With none, or an unknown one, they take in any. */
export function targetsOf({ paths, directory, excluded = [] }: WorktreeChange | Staging): (path: string) => boolean {
  // If the folder is not there, a `cd` may fail and leave git somewhere else.
  const takesAll = paths.length === 0 || !exists(directory) || paths.some(({ kind }) => kind === "unknown");
  // A link at the end is the file that git restores, or else the folder that git was started in.
  const realPaths = (path: PathSpec) => [realPathOf({ action: "remove", path }), realPathOf({ action: "write", path })];
  const named = takesAll ? [] : paths.flatMap(realPaths);
  // Git lists a submodule as one entry.
  const isNamed = (path: string) => named.some((spec) => pathspecCovers(spec, path) || isWithin(path, spec.text));
  const isExcluded = (path: string) => excluded.some((spec) => spec.kind === "literal" && covers(spec, path));
  return (path) => (takesAll || isNamed(path)) && !isExcluded(path);
}

export function stagedAmong(work: readonly Uncommitted[], staging: Staging): Uncommitted[] {
  const { takes } = staging;
  const isTarget = targetsOf(staging);
  const isTaken = ({ tracked, ignored }: Uncommitted) =>
    tracked || takes === "all" || (takes === "unignored" && !ignored);
  return work.filter((file) => isTaken(file) && isTarget(file.path));
}

/** Whether the command may bring in work of the user's before `by` runs. What git says now does not cover that. */
export function addsWorkFirst(
  { reading, context }: CommandCheck,
  by: Invocation,
  isTarget: (path: string) => boolean,
): boolean {
  const earlier = earlierThan(by, reading);
  const bringsWork = ({ program, argv }: Invocation) =>
    program === "git" && argv.some((arg) => isAmong(arg, "pop apply reset"));
  const movesFirst = reading.effects.some(({ action, by }) => action === "move" && earlier.includes(by));
  // What the command writes is the agent's own work, unless a move brings the user's.
  const mayBeUsers = movesFirst || !context.ownWork;
  const changesTarget = (effect: PathEffect) =>
    changesPath(effect) &&
    effect.action !== "create" &&
    earlier.includes(effect.by) &&
    inWorkspace(effect.path.text, context.places) &&
    (effect.path.kind !== "literal" || isTarget(realPathOf(effect).text));
  return earlier.some(bringsWork) || (mayBeUsers && reading.effects.some(changesTarget));
}
