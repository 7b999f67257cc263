// Mends a secret file in which a program has replaced a value by its mask.
import { statSync } from "node:fs";
import { isWithin, resolveExisting, writeAtomically } from "../../common/files.ts";
import { visibleLine } from "../../common/text.ts";
import { applyMasks, masksIn } from "../../secrets/found.ts";
import type { Masker } from "../../secrets/masker.ts";
import { HOW_TO_CHANGE_ONE_KEY } from "./written-masks.ts";

/** `before` has the text of each secret file before the call. Returns a notice for each that was mended. */
export function putValuesBack(
  before: ReadonlyMap<string, string>,
  masker: Masker,
  folders: readonly string[],
): string[] {
  masker.files.readChanged();
  const notices: string[] = [];
  for (const [path, old] of before) {
    const now = masker.files.texts.get(path);
    if (now === undefined || now === old || masksIn(now).length === 0) continue;
    const mended = withOldValues(now, old, masker);
    // We have the user's full rights, so a link must not lead us out of the workspace.
    const real = resolveExisting(path);
    if (mended === now || !folders.some((folder) => isWithin(folder, real))) continue;
    writeAtomically(real, mended, statSync(real).mode & 0o777);
    notices.push(
      `A mask was written over a real value in ${visibleLine(path, 300)}. Automode put the value back, and kept the other changes. ${HOW_TO_CHANGE_ONE_KEY}`,
    );
  }
  return notices;
}

/** Masks of one name, such as the lines of a key, get their values in the old order. */
function withOldValues(now: string, old: string, masker: Masker): string {
  let mended = now;
  for (const found of masker.secretsIn(old)) {
    const value = old.slice(found.start, found.end);
    const mask = applyMasks(value, [{ ...found, start: 0, end: value.length }]);
    if (!now.includes(value) && !old.includes(mask)) mended = mended.replace(mask, () => value);
  }
  return mended;
}
