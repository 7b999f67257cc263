// Tells a file whose content was thrown away from one that was edited or formatted.
import { isThrownAway } from "../common/rewritten-text.ts";
import { isSecretFileName } from "../secrets/file-names.ts";
import { type Change, type Entry, nameOf } from "../snapshot/entry.ts";
import { DAMAGED, ignoreCodes } from "../snapshot/errors.ts";
import { isGitPath } from "../snapshot/git-files.ts";
import type { Tracker } from "../snapshot/tracker.ts";

const MOST_FILES = 200;
const LARGEST_FILE = 2 ** 20;

/** Programs rewrite their ignored files all the time, so of those only the secret files count. */
export function mayBeOverwritten({ path, before, after }: Change): boolean {
  if (before?.held !== "copy" || !after?.hash || before.hash === after.hash || isGitPath(path)) return false;
  return Math.max(before.size, after.size) <= LARGEST_FILE && (!before.ignored || isSecretFileName(nameOf(path)));
}

/** The paths of those that have kept next to none of their words. */
export async function findOverwritten(rewritten: Change[], tracker: Tracker): Promise<Set<string>> {
  const overwritten = new Set<string>();
  for (const { path, before, after } of rewritten.slice(0, MOST_FILES)) {
    const old = await textOf(before as Entry, tracker);
    const now = old ? await textOf(after as Entry, tracker) : undefined;
    if (old && now !== undefined && isThrownAway(old, now)) overwritten.add(path);
  }
  return overwritten;
}

/** Undefined if it cannot be read. A binary file has none. */
async function textOf(entry: Entry, tracker: Tracker): Promise<string | undefined> {
  const content = await tracker.read(entry).catch(ignoreCodes([DAMAGED]));
  return content && (content.includes(0) ? "" : content.toString());
}
