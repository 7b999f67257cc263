// Git's files as they were before a command that has just ended.
import type { Repository } from "../git/repository.ts";
import { GitState } from "../git/state.ts";
import { absolute, type Change, type Entry, namesIn } from "../snapshot/entry.ts";
import { type GitDirectory, isStateFile, type SavedFiles, Scratch } from "../snapshot/saved-git.ts";
import type { Tracker } from "../snapshot/tracker.ts";

const MOST_REPOSITORIES = 20;

/** Git before and after a command. All who ask share its answers, so that no question is put to git twice. */
export class GitAroundCommand implements Disposable {
  readonly changes: Change[];
  readonly tracker: Tracker;
  readonly #scratch = new Scratch();
  readonly #starts = new Map<string, Promise<GitState | undefined>>();
  readonly #ends = new Map<string, GitState>();

  constructor(changes: Change[], tracker: Tracker) {
    this.changes = changes;
    this.tracker = tracker;
  }

  /** Undefined if git cannot read what was saved. */
  start(directory: GitDirectory): Promise<GitState | undefined> {
    return this.#starts.getOrInsertComputed(directory.path, () =>
      this.#scratch.open(filesBefore(this.changes, this.tracker, directory), directory),
    );
  }

  end({ path }: GitDirectory): GitState {
    return this.#ends.getOrInsertComputed(path, () => new GitState(absolute(this.tracker.root, path)));
  }

  [Symbol.dispose](): void {
    this.#scratch[Symbol.dispose]();
  }
}

/** The worktrees whose index has been rewritten. */
export function withNewIndex(changes: Change[], tracker: Tracker): GitDirectory[] {
  const indexes = changes.filter(({ path, before, after }) => path.endsWith("/index") && before && after?.size);
  const paths = new Set(indexes.map(({ path }) => path));
  if (paths.size === 0) return [];
  const directories = [...tracker.repositories].map(([top, repository]) => directoryOf(top, repository, tracker));
  return directories.filter(({ path }) => paths.has(`${path}/index`)).slice(0, MOST_REPOSITORIES);
}

export function directoryOf(top: string, { gitDir, commonDir }: Repository, tracker: Tracker): GitDirectory {
  const inTree = (folder: string): string => {
    const relative = folder.slice(tracker.root.length + 1);
    return folder.startsWith(`${tracker.root}/`) && tracker.entryAt(relative) ? relative : folder;
  };
  return { path: inTree(gitDir), common: inTree(commonDir), top };
}

/** The changes tell what the changed files were, and the others are as the tracker has them now. */
export function filesBefore(changes: Change[], tracker: Tracker, { path, common }: GitDirectory): SavedFiles {
  const entries = new Map<string, Entry>();
  const visit = (folder: string, name: string): void => {
    const entry = tracker.entryAt(`${folder}/${name}`);
    if (!entry || !isStateFile(name)) return;
    entries.set(`${folder}/${name}`, entry);
    if (entry.type !== "folder") return;
    for (const child of namesIn(absolute(tracker.root, `${folder}/${name}`))) visit(folder, `${name}/${child}`);
  };
  for (const folder of new Set([path, common])) {
    for (const name of [...namesIn(absolute(tracker.root, folder)), "logs/refs/stash"]) visit(folder, name);
  }
  for (const change of changes) {
    if (change.before) entries.set(change.path, change.before);
    else entries.delete(change.path);
  }
  return { root: tracker.root, archive: tracker.archive, entries };
}
