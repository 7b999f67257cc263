// The commits and branches of a session, from git's files at its first point and at its end.
import { repositoryAt } from "../../git/repository.ts";
import { GitState, SYMBOLIC, type Values } from "../../git/state.ts";
import { isGitPath } from "../../snapshot/git-files.ts";
import { gitDirectoriesIn, type SavedFiles, Scratch } from "../../snapshot/saved-git.ts";
import type { Comparison } from "./comparison.ts";

const HOLDS_REFS = /\/(?:HEAD|packed-refs|refs\/.*|reftable\/.*)$/s;
const SHOWN_REF = /^refs\/(?:heads|tags|remotes)\//;
const MOST_COMMITS = 1000;

export interface HistoryChanges {
  /** Newest first. */
  commits: { id: string; subject: string }[];
  /** Tags and remote branches too. */
  branches: { name: string; status: "created" | "moved" | "deleted" }[];
}

/** Of the workspace's own repository. A subject may quote a secret of one of the `others` too. */
export async function compareHistory(
  comparison: Comparison,
  others: readonly Comparison[],
  since: number,
): Promise<HistoryChanges> {
  const { first, last, changes } = comparison;
  const mayHaveMoved = changes.some(({ path }) => isGitPath(path) && HOLDS_REFS.test(path));
  if (!mayHaveMoved) return { commits: [], branches: [] };
  using scratch = new Scratch();
  const [start, end] = await Promise.all([
    openSaved(first, scratch),
    last ? openSaved(last, scratch) : openLive(first),
  ]);
  const [before = new Map(), after = new Map()] = await Promise.all([start?.values("ref"), end?.values("ref")]);
  const history = { commits: end ? await commitsMade(end, before, since) : [], branches: compareRefs(before, after) };
  const { maskerFor } = await import("./masker.ts");
  return (await maskerFor(comparison, others)).maskAtOnce(history);
}

async function openSaved(saved: SavedFiles, scratch: Scratch): Promise<GitState | undefined> {
  const directory = (await gitDirectoriesIn(saved)).find(({ top }) => top === "");
  return directory && scratch.open(saved, directory);
}

async function openLive({ root }: SavedFiles): Promise<GitState | undefined> {
  const repository = repositoryAt(root);
  const state = repository && new GitState(repository.gitDir);
  return (await state?.canRead("ref")) ? state : undefined;
}

/** Older commits that a pull has brought in are not the session's. */
async function commitsMade(end: GitState, before: Values, since: number): Promise<HistoryChanges["commits"]> {
  const known = [...before.values()].filter((id) => !id.startsWith(SYMBOLIC)).map((id) => `^${id}`);
  const limits = [`--max-count=${MOST_COMMITS}`, `--max-age=${Math.floor(since / 1000)}`];
  const args = ["log", "--format=%h %s", "--ignore-missing", ...limits, "--branches", "HEAD", "--stdin", "--"];
  const lines = (await end.line(args, known))?.split("\n").filter(Boolean) ?? [];
  return lines.map((line) => ({ id: line.split(" ")[0] as string, subject: line.replace(/^\w+ ?/, "") }));
}

function compareRefs(before: Values, after: Values): HistoryChanges["branches"] {
  const refs = [...new Set([...before.keys(), ...after.keys()])].filter((ref) => SHOWN_REF.test(ref));
  const statusOf = (ref: string): HistoryChanges["branches"][number]["status"] => {
    if (!before.has(ref)) return "created";
    return after.has(ref) ? "moved" : "deleted";
  };
  return refs
    .filter((ref) => before.get(ref) !== after.get(ref))
    .map((ref) => ({ name: ref.replace(/^refs\/(?:heads\/|remotes\/)?/, ""), status: statusOf(ref) }));
}
