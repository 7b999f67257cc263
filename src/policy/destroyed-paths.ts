import { worktreeRoot } from "../git/repository.ts";
import { literalPath, type PathSpec } from "../shell/path-spec.ts";
import type { PathEffect, Reading, WorktreeChange } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { isReadFromFile } from "./network/plain-reads.ts";
import { inWorkspace, realPathOf } from "./paths.ts";

/** The paths in the workspace that a command's text says it removes, moves or overwrites. */
export function destroyedPaths({ reading, context: { places } }: CommandCheck): PathSpec[] {
  const byEffects = reading.effects.filter((effect) => announcesLoss(effect, reading)).map(realPathOf);
  const byGit = reading.worktreeChanges.flatMap((change) => pathsChangedBy(change, places.workspace));
  const distinct = new Map([...byEffects, ...byGit].map((path) => [path.text, path]));
  return [...distinct.values()].filter(({ text }) => inWorkspace(text, places) || text === worktreeRoot(text));
}

function announcesLoss({ action, path, by }: PathEffect, { effects }: Reading): boolean {
  if (path.kind === "unknown") return false;
  if (action !== "write") return action === "remove" || action === "move";
  // Nothing asks about an overwrite, and in a package's script the command does not even show it.
  if (isReadFromFile(by)) return false;
  // A file that is read and then overwritten, as in `sort a > a`, is lost without the text saying so.
  return !effects.some((other) => other.action === "read" && other.path.text === path.text);
}

function pathsChangedBy({ paths, directory }: WorktreeChange, workspace: string): PathSpec[] {
  if (paths.length === 0) return [literalPath(worktreeRoot(directory) ?? workspace)];
  return paths.filter(({ kind }) => kind !== "unknown").map((path) => realPathOf({ action: "remove", path }));
}
