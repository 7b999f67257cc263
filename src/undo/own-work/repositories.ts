import { isWithin } from "../../common/files.ts";
import { absolute, type Change, type Entry, isSame, parentOf, statsOf } from "../../snapshot/entry.ts";
import { isGitPath } from "../../snapshot/git-files.ts";
import type { Tracker } from "../../snapshot/tracker.ts";
import { CLOCK_TICK_MS, type EndedCall } from "./attribution.ts";
import type { FileHistories } from "./files.ts";

/** Git's files as the agent left them, by path. */
type GitFiles = Map<string, Entry | undefined>;

/**
 * The nested repositories that the agent made with all that is in them. Whatever is in one's worktree may get into its
 * history, so one that has held anything of the user's never becomes the agent's again.
 */
export class OwnRepositories {
  /** By each one's top, relative to the tracker's root. */
  readonly #repositories = new Map<string, GitFiles>();
  readonly #files: FileHistories;

  constructor(files: FileHistories) {
    this.#files = files;
  }

  /** Call it once the call's changes to files have been noted. */
  note(call: EndedCall, tracker: Tracker): void {
    const { changes, reading, decision } = call;
    const mayRunGit = decision?.unread || reading?.invocations.some(({ program }) => program === "git");
    for (const top of topsMadeBy(call)) this.#repositories.set(top, new Map());
    for (const [top, gitFiles] of this.#repositories) {
      const inside = changes.filter(({ path }) => isWithin(top, path));
      const inGit = inside.filter(({ path }) => isGitPath(path));
      const replacesOnlyOwn = inside.every((change) => this.#wasOwn(change, gitFiles));
      for (const { path, after } of inGit) gitFiles.set(path, after);
      // A change to git's files is the agent's only if the call may have run git. It may have committed any file there.
      const isHistoryOwn = () => inGit.length === 0 || (mayRunGit && this.isOwn(top, tracker));
      if (!replacesOnlyOwn || !isHistoryOwn()) this.#repositories.delete(top);
    }
  }

  knows(top: string): boolean {
    return this.#repositories.has(top);
  }

  /** As of the tracker's last look. */
  isOwn(top: string, tracker: Tracker): boolean {
    const gitFiles = this.#repositories.get(top);
    if (!gitFiles || !tracker.entryAt(`${top}/.git`)) return false;
    return tracker.allPathsIn(top).every((path) => {
      const entry = tracker.entryAt(path);
      if (holdsNoWork(path, entry)) return true;
      return isGitPath(path) ? isSame(gitFiles.get(path), entry) : this.#files.beganAbsent(path, entry);
    });
  }

  /** Whether what a change replaced, if anything, was the agent's. */
  #wasOwn({ path, before, after }: Change, gitFiles: GitFiles): boolean {
    if (!before || holdsNoWork(path, before)) return true;
    return isGitPath(path) ? isSame(gitFiles.get(path), before) : this.#files.beganAbsent(path, after);
  }
}

function topsMadeBy({ changes, root, startedAt }: EndedCall): string[] {
  // One that was moved there is older.
  const isNew = (path: string) => (statsOf(absolute(root, path))?.birthtimeMs ?? 0) >= startedAt - CLOCK_TICK_MS;
  return changes
    .filter(({ path, before, after }) => !before && after?.type === "folder" && path.endsWith("/.git") && isNew(path))
    .map(({ path }) => parentOf(path));
}

/** An editor's `git status` rewrites the index. What the user stages shows as a new object. */
const holdsNoWork = (path: string, entry: Entry | undefined): boolean =>
  entry?.type === "folder" || path.endsWith("/.git/index");
