// Two Pis may guard one worktree. One of them can take what the other's command did for a person's edit, and must not
// then undo the other's putting it back.
import { mkdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt, stateDirectory, writeAtomically } from "../../common/files.ts";
import { type Change, type Entry, isSame } from "../../snapshot/entry.ts";
import { workspaceFolder } from "../../snapshot/layout.ts";

interface Notice {
  at: number;
  wanted: [path: string, entry: Entry | null][];
}

const noticePath = (root: string): string =>
  stateDirectory("put-back", "v1", `${basename(workspaceFolder(root))}.json`);

/** Call before putting back, so that no neighbour sees the result without the notice. */
export function announcePutBack(root: string, changes: readonly Change[]): void {
  const notice: Notice = { at: Date.now(), wanted: changes.map(({ path, before }) => [path, before ?? null]) };
  attempt(() => {
    mkdirSync(dirname(noticePath(root)), { recursive: true, mode: 0o700 });
    writeAtomically(noticePath(root), JSON.stringify(notice), 0o600);
  });
}

/** Those of the changes that are exactly what a Pi has put back since a time. */
export function putBackSince(root: string, since: number, changes: readonly Change[]): Set<Change> {
  if (changes.length === 0) return new Set();
  const wanted = attempt(() => {
    const notice = JSON.parse(readFileSync(noticePath(root), "utf8")) as Notice;
    return new Map(notice.at >= since ? notice.wanted : []);
  });
  return new Set(
    changes.filter(({ path, after }) => wanted?.has(path) && isSame(wanted.get(path) ?? undefined, after)),
  );
}
