import type { GitState } from "../../git/state.ts";
import { splitNames } from "../../git/status.ts";
import { ABSENT } from "./files.ts";

/** The fields of `git log --raw` before a path: two modes, the old id, the new id and the status. */
const RAW_EDIT = /^:\d+ \d+ (\w+) (\w+) \w+$/;
const FORMAT = ["--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--format=%H"];

/** What a commit does to one path, which starts at the top of its worktree. */
export interface Edit {
  path: string;
  /** Undefined for what a merge adds of its own. */
  versions: { from: string; to: string } | undefined;
}

/** Whether it was the agent that made all of these. */
export type AreOwnEdits = (edits: readonly Edit[]) => Promise<boolean>;

/** By commit, of those that `git log` lists with these flags. */
export async function editsOfCommits(
  git: GitState,
  flags: readonly string[],
  revisions: readonly string[],
): Promise<Map<string, Edit[]>> {
  const fields = splitNames(await git.output(["log", ...FORMAT, ...flags, "--stdin"], revisions));
  const versionOf = (id: string) => (/^0+$/.test(id) ? ABSENT : id);
  const byCommit = new Map<string, Edit[]>();
  let edits: Edit[] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = (fields[at] as string).trim();
    if (field.startsWith(":")) {
      const [, from, to] = RAW_EDIT.exec(field) ?? [];
      const versions = from && to ? { from: versionOf(from), to: versionOf(to) } : undefined;
      edits.push({ path: fields[++at] ?? "", versions });
    } else if (field !== "") {
      edits = [];
      byCommit.set(field, edits);
    }
  }
  return byCommit;
}
