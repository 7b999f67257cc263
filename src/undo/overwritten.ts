// Tells a file whose content was thrown away from one that was edited or formatted.
import { isSecretFileName } from "../secrets/file-names.ts";
import { type Change, type Entry, nameOf } from "../snapshot/entry.ts";
import { DAMAGED, ignoreCodes } from "../snapshot/errors.ts";
import { isGitPath } from "../snapshot/git-files.ts";
import type { Tracker } from "../snapshot/tracker.ts";

const MOST_FILES = 200;
const LARGEST_FILE = 2 ** 20;
/** With fewer words, as in a version or a stamp, an edit looks the same. */
const FEWEST_WORDS = 3;
const SHARE_THAT_AN_EDIT_KEEPS = 0.2;
/** No formatter changes these but for their case. Without digits, a new number or id is no new word. */
const WORD = /(?<![\p{L}\d])\p{L}{2,}(?![\p{L}\d])/gu;

/** Programs rewrite their ignored files all the time, so of those only the secret files count. */
export function mayBeOverwritten({ path, before, after }: Change): boolean {
  if (before?.held !== "copy" || !after?.hash || before.hash === after.hash || isGitPath(path)) return false;
  return Math.max(before.size, after.size) <= LARGEST_FILE && (!before.ignored || isSecretFileName(nameOf(path)));
}

/** The paths of those that have kept next to none of their words. */
export async function findOverwritten(rewritten: Change[], tracker: Tracker): Promise<Set<string>> {
  const overwritten = new Set<string>();
  for (const { path, before, after } of rewritten.slice(0, MOST_FILES)) {
    const old = await wordsIn(before as Entry, tracker);
    if (!old || old.size < FEWEST_WORDS) continue;
    const now = await wordsIn(after as Entry, tracker);
    if (now && old.intersection(now).size < old.size * SHARE_THAT_AN_EDIT_KEEPS) overwritten.add(path);
  }
  return overwritten;
}

/** Undefined if it cannot be read. A binary file has none. */
async function wordsIn(entry: Entry, tracker: Tracker): Promise<Set<string> | undefined> {
  const content = await tracker.read(entry).catch(ignoreCodes([DAMAGED]));
  return content && new Set(content.includes(0) ? [] : content.toString().toLowerCase().match(WORD));
}
