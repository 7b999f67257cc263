import { headCommit, headRef } from "../../../git/head.ts";
import type { Repository } from "../../../git/repository.ts";
import type { Change, Entry } from "../../../snapshot/entry.ts";
import { isSameToGit } from "./blobs.ts";

/** Where HEAD is. It has no ref while it is detached, and no commit before the first. */
export interface Position {
  ref: string | undefined;
  commit: string | undefined;
}

/** What HEAD did between two comparisons of the frozen files. */
export interface Move {
  from: Position;
  to: Position;
}

export const positionIn = (repository: Repository): Position => ({
  ref: headRef(repository),
  commit: headCommit(repository),
});

const keyOf = ({ ref, commit }: Position): string => `${commit} ${ref}`;

/** What the frozen files were at each position that HEAD has left, so that they may come back with it. */
export class LeftPositions {
  /** By position, and then by path. Only the paths that changed on leaving are there. */
  readonly #files = new Map<string, Map<string, Entry | undefined>>();

  remember(left: Position, { path, before }: Change): void {
    this.#files.getOrInsertComputed(keyOf(left), () => new Map()).set(path, before);
  }

  pathsAt(position: Position): string[] {
    return [...(this.#files.get(keyOf(position))?.keys() ?? [])];
  }

  /** By a switch, or by giving a merge or a rebase up. Resetting the same branch takes nothing back. */
  hasComeBack({ path, after }: Change, { from, to }: Move): boolean {
    const isReset = to.ref === from.ref && to.commit !== from.commit;
    const files = this.#files.get(keyOf(to));
    return !isReset && files?.has(path) === true && isSameToGit(files.get(path), after);
  }
}
