import * as z from "zod/mini";
import { mergeCleanly } from "../../../protect/clean-merge.ts";
import type { Entry } from "../../evidence/entry.ts";
import { isBookkeeping, isRevisionOf } from "../../evidence/revision.ts";
import { askGit, type Blob, type Change, type Checkout, changesBetween, lookUp, readBlobs, treeOf } from "../../git.ts";
import { versionOf } from "../records.ts";
import type { Branch } from "./branch.ts";
import { mergeLines } from "./merge-lines.ts";

/** How far back on the trunk the branch may have stood when it was accepted. */
const MOST_TRUNK_COMMITS = 500;

export type Tree = Map<string, Blob>;

const COMMIT_ID = /^[0-9a-f]{40,64}$/;
const Heads = z.catch(z.array(z.string().check(z.regex(COMMIT_ID))), []);

/**
 * Whether the branch's own change is the one that an acceptance or a test run was about. A revision names a whole tree,
 * and the trunk may have been merged in since, or the branch rebased. So the trunk's later commits are taken back out.
 * `leftOut` are files that lay in the worktree then, and belong in no commit.
 */
export async function isAsRecorded(branch: Branch, entry: Entry, leftOut: Tree): Promise<boolean> {
  const { checkout, fork, head } = branch;
  const revision = String(entry.revision);
  const tree = await treeOf(checkout, head.id);
  for (const earlier of await possibleForks(branch, entry)) {
    const undoing = await changesBetween(checkout, "--no-renames", fork.id, earlier);
    const candidate = await withChanges(checkout, tree, undoing);
    if (candidate && (await isRevisionOf(checkout, revision, new Map([...leftOut, ...candidate])))) return true;
  }
  return false;
}

/** Where the branch may have left the trunk at the time. It is known unless a rebase has dropped the entry's commits. */
async function possibleForks({ checkout, fork }: Branch, entry: Entry): Promise<string[]> {
  const heads = Heads.parse(entry.heads);
  const known = heads.length > 0 ? await lookUp(checkout, ["merge-base", "--all", fork.id, ...heads]) : undefined;
  const listing = known ?? (await askGit(checkout, ["rev-list", `--max-count=${MOST_TRUNK_COMMITS}`, fork.id, "--"]));
  return String(listing).match(/\w+/g) ?? [];
}

/** Undefined for a conflict. */
async function withChanges(checkout: Checkout, tree: Tree, changes: Change[]): Promise<Tree | undefined> {
  const result = new Map(tree);
  for (const { path, before, after } of changes.filter((change) => !isBookkeeping(change.path))) {
    const own = tree.get(path);
    if (versionOf(own) !== versionOf(before)) {
      const merged = own && before && after && (await mergeBlobs(checkout, own, before, after));
      if (!merged) return undefined;
      result.set(path, merged);
    } else if (after) result.set(path, after);
    else result.delete(path);
  }
  return result;
}

async function mergeBlobs(checkout: Checkout, ours: Blob, base: Blob, theirs: Blob): Promise<Blob | undefined> {
  const contents = await readBlobs(checkout, [ours, base, theirs]);
  const [one, common, other] = [ours, base, theirs].map(({ id }) => contents.get(id));
  if (!one || !common || !other) return undefined;
  const hasUndoneMode = base.mode !== theirs.mode && ours.mode === theirs.mode;
  if (hasUndoneMode) return undefined;
  const merged =
    (await mergeReversibly(one, common, other)) ??
    (await mergeLines(checkout, [
      { ...ours, content: one },
      { ...base, content: common },
      { ...theirs, content: other },
    ]));
  if (!merged) return undefined;
  const id = String(await askGit(checkout, ["hash-object", "--no-filters", "--stdin"], merged)).trim();
  return { id, mode: ours.mode === base.mode ? theirs.mode : ours.mode };
}

/** Taking the trunk's edit out also succeeds where the branch has undone it, so putting it in again must lead back. */
async function mergeReversibly(ours: Buffer, base: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
  const merged = await mergeCleanly([ours, base, theirs]);
  const reversed = merged && (await mergeCleanly([merged, theirs, base]));
  return reversed?.equals(ours) ? merged : undefined;
}
