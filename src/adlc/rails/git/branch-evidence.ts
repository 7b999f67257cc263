import { lastEdit } from "../../../git/history.ts";
import type { CommitOrigins } from "../../../protect/commit-origins.ts";
import type { Change } from "../../../snapshot/entry.ts";
import { checkoutAt, treeOf } from "../../git.ts";
import type { Rules } from "../rules.ts";
import { matchesBlob, type SavedFiles } from "./blobs.ts";
import type { Move } from "./positions.ts";

/** Committed evidence belongs to its branch, so a switch takes one branch's away and brings another's. */
export class BranchEvidence {
  /** The hash and path of each version that has stood in this session. */
  readonly #known = new Set<string>();

  noteAccepted(changes: readonly Change[], rules: Rules): void {
    for (const { path, before } of changes) {
      if (before && rules.isEvidence(rules.pathOf(path))) this.#known.add(`${before.hash} ${path}`);
    }
  }

  /** Those of the changes that a switch made, and that neither lose an entry nor bring one of the agent's making. */
  async switchedAmong(
    changes: Change[],
    { from, to }: Move,
    files: SavedFiles,
    origins: CommitOrigins,
  ): Promise<Change[]> {
    const { rules } = files;
    const evidence = changes.filter(({ path }) => rules.isEvidence(rules.pathOf(path)));
    if (evidence.length === 0 || !from.commit || !to.commit || from.ref === to.ref) return [];
    const treeAt = (commit: string) => treeOf(checkoutAt(rules.root), commit, ".adlc");
    const [oldTree, newTree] = await Promise.all([treeAt(from.commit), treeAt(to.commit)]);
    const switched: Change[] = [];
    for (const change of evidence) {
      const { path, before, after } = change;
      const staysOnOldBranch = await matchesBlob(before, oldTree.get(path), path, files);
      if (!staysOnOldBranch) continue;
      const isAsOnNewBranch = await matchesBlob(after, newTree.get(path), path, files);
      if (isAsOnNewBranch && (await this.#isTrusted(change, files, origins))) switched.push(change);
    }
    return switched;
  }

  /** The agent could have committed a forgery, or a removal, on the branch that it then switched to. */
  async #isTrusted(
    { path, after }: Change,
    { rules, repository }: SavedFiles,
    origins: CommitOrigins,
  ): Promise<boolean> {
    if (after && this.#known.has(`${after.hash} ${path}`)) return true;
    const edit = await lastEdit(rules.pathOf(path), repository);
    // This branch never had the file.
    if (!edit) return !after;
    const byOthers = await origins.among([edit.commit], repository);
    return byOthers.size > 0;
  }
}
