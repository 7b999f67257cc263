import { isCheckout, repositoryAt } from "../../git/repository.ts";
import { worktreeAddedBy } from "../../policy/own-worktrees.ts";
import type { Reading } from "../../shell/types.ts";
import { statsOf } from "../../snapshot/entry.ts";

/** The worktrees that the agent added. */
export class OwnWorktrees {
  /** By each one's top, since the user may put another in its place. */
  readonly #identities = new Map<string, string>();

  /** Call it as a call starts, and what it returns as the call ends. */
  watch(reading: Reading | undefined): () => void {
    const tops = reading?.effects.flatMap((effect) => worktreeAddedBy(effect) ?? []).filter((top) => !isCheckout(top));
    return () => {
      for (const top of tops ?? []) {
        const identity = identityOf(top);
        if (identity) this.#identities.set(top, identity);
      }
    };
  }

  has(top: string): boolean {
    return this.#identities.has(top) && this.#identities.get(top) === identityOf(top);
  }
}

function identityOf(top: string): string | undefined {
  const gitDir = repositoryAt(top)?.gitDir;
  const stats = gitDir === undefined ? undefined : statsOf(gitDir);
  return stats && `${gitDir} ${stats.ino} ${stats.birthtimeMs}`;
}
