import { relative } from "node:path";
import { isWithin } from "../../common/files.ts";
import { absolute, type Change } from "../../snapshot/entry.ts";
import type { Tracker } from "../../snapshot/tracker.ts";
import { directoryOf, GitAroundCommand } from "../before-command.ts";
import { ABSENT, type FileHistories } from "./files.ts";

/** The files as a call found them. Make it before the call's changes are noted. */
export class CallStart implements Disposable {
  readonly #around: GitAroundCommand;
  readonly #files: FileHistories;
  readonly #ofChanged: Map<string, string[]>;

  constructor(changes: Change[], tracker: Tracker, files: FileHistories) {
    this.#around = new GitAroundCommand(changes, tracker);
    this.#files = files;
    this.#ofChanged = new Map(changes.map(({ path, before }) => [path, files.versionsUpTo(path, before)]));
  }

  /** Those in which the user had no uncommitted work, staged or not. Paths are relative to the tracker's root. */
  async withoutUsersWork(paths: readonly string[]): Promise<Set<string>> {
    const { tracker } = this.#around;
    const innermostFirst = [...tracker.repositories].sort(([one], [other]) => other.length - one.length);
    const worktreeOf = (path: string) =>
      innermostFirst.find(([, { root }]) => isWithin(root, absolute(tracker.root, path)));
    const found = new Set<string>();
    for (const [worktree, inside] of Map.groupBy(paths, worktreeOf)) {
      const git = worktree && (await this.#around.start(directoryOf(...worktree, tracker)));
      if (!git) continue;
      const names = inside.map((path) => relative(worktree[1].root, absolute(tracker.root, path)));
      const ids = await git.idsOf(names.flatMap((name) => [`HEAD:${name}`, `:0:${name}`]));
      for (const [at, path] of inside.entries()) {
        const versions = this.#ofChanged.get(path) ?? this.#files.versionsUpTo(path, tracker.entryAt(path));
        const [committed = ABSENT, staged = ABSENT] = ids.slice(2 * at, 2 * at + 2);
        if (versions.includes(committed) && versions.includes(staged)) found.add(path);
      }
    }
    return found;
  }

  [Symbol.dispose](): void {
    this.#around[Symbol.dispose]();
  }
}
