import { resolveExisting } from "../common/files.ts";
import type { ToolCall } from "../host/tool-call.ts";
import { realPathOf } from "../policy/paths.ts";
import { covers, matchesGlob } from "../shell/glob.ts";
import { literalPath } from "../shell/path-spec.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, PathEffect } from "../shell/types.ts";
import { absolute, type Entry, statsOf } from "../snapshot/entry.ts";
import { LIMITS } from "../snapshot/limits.ts";
import type { Tracker } from "../snapshot/tracker.ts";

type Overwrite = Pick<PathEffect, "path" | "recursive">;

/** What a call is seen to write over in place, which also changes the file behind a hard link. */
export function overwritesOf({ tool, path, reading }: ToolCall): Overwrite[] {
  if (tool === "write" && path !== undefined) return [{ path: literalPath(resolveExisting(path)), recursive: false }];
  return (reading?.effects ?? [])
    .filter(({ action, path, by }) => action === "write" && path.kind !== "unknown" && !keepsOldContent(by))
    .map((effect) => ({ path: realPathOf(effect), recursive: effect.recursive }));
}

/** It appends, or puts another file in the old one's place. */
function keepsOldContent({ program, argv, text }: Invocation): boolean {
  if (program === "") return text.includes(">>");
  if (program === "tee") return argv.some((word) => isAmong(word, "-a --append"));
  return isAmong(program, "mv ln install sed") || (program === "rsync" && !argv.includes("--inplace"));
}

/** Of the files that only a link keeps, those that would be written over. */
export async function onlyLinkedAmong(
  overwrites: Overwrite[],
  tracker: Tracker,
): Promise<{ path: string; entry: Entry }[]> {
  if (overwrites.length === 0) return [];
  // A large file may have come since the last call. A save that fails is dealt with where the call needs its point.
  const namesLargeFile = overwrites.some(
    ({ path }) => path.kind === "literal" && (statsOf(path.text)?.size ?? 0) > LIMITS.busyFileBytes,
  );
  if (namesLargeFile) await tracker.mark().catch(() => {});
  return tracker.onlyLinked.flatMap((path) => {
    const entry = tracker.entryAt(path);
    const isOverwritten = overwrites.some((overwrite) => reaches(overwrite, absolute(tracker.root, path)));
    return entry && isOverwritten ? { path, entry } : [];
  });
}

function reaches({ path, recursive }: Overwrite, file: string): boolean {
  if (recursive) return covers(path, file);
  return path.kind === "glob" ? matchesGlob(path.text, file) : path.text === file;
}
