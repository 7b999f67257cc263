// Compares the frozen files, as the protector has saved them, with git's versions.
import { idOfContent } from "../../../git/history.ts";
import type { Repository } from "../../../git/repository.ts";
import { isCleanMerge } from "../../../protect/clean-merge.ts";
import type { Contents } from "../../../protect/types.ts";
import type { Change, Entry } from "../../../snapshot/entry.ts";
import { type Blob, checkoutAt, type Change as Edit, readBlobs } from "../../git.ts";
import type { Rules } from "../rules.ts";

export interface SavedFiles {
  repository: Repository;
  rules: Rules;
  contents: Contents;
}

/** Undefined, on either side, stands for no file. */
export async function matchesBlob(
  entry: Entry | undefined,
  blob: Blob | undefined,
  path: string,
  { contents, rules, repository }: SavedFiles,
): Promise<boolean> {
  if (gitModeOf(entry) !== blob?.mode) return false;
  if (!entry || !blob || entry.hash === blob.id) return true;
  if (entry.target !== undefined) {
    return (await idOfContent(Buffer.from(entry.target), undefined, repository)) === blob.id;
  }
  // Git may have converted its line ends.
  return contents.holds(entry) && (await idOfContent(contents.read(entry), rules.pathOf(path), repository)) === blob.id;
}

/** Whether the file is now what git makes, with no conflict, of `edit` and the file as it was frozen. */
export async function isMergedWith(edit: Edit, { before, after }: Change, files: SavedFiles): Promise<boolean> {
  const { contents, rules } = files;
  if (!edit.before || !edit.after) return false;
  if (before?.type !== "file" || after?.type !== "file" || !contents.holds(after)) return false;
  const hasModeOfEitherSide = gitModeOf(after) === edit.after.mode || gitModeOf(after) === gitModeOf(before);
  if (!hasModeOfEitherSide) return false;
  const versions = await readBlobs(checkoutAt(rules.root), [edit.before, edit.after]);
  return isCleanMerge(contents.read(after), [contents.read(before)], [...versions.values()]);
}

export const isSameToGit = (one: Entry | undefined, other: Entry | undefined): boolean =>
  one?.hash === other?.hash && one?.target === other?.target && gitModeOf(one) === gitModeOf(other);

/** Git has no entry for a folder. */
function gitModeOf(entry: Entry | undefined): string | undefined {
  if (entry?.type === "link") return "120000";
  if (entry?.type !== "file") return undefined;
  return entry.mode & 0o100 ? "100755" : "100644";
}
