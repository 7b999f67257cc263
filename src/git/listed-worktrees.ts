import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ignoring, OUT_OF_REACH, resolveExisting } from "../common/files.ts";
import { type Repository, repositoryAt } from "./repository.ts";

/** Far cheaper than to find the repository. False proves that this folder is the top of none that has several worktrees. */
export function mayHaveOtherWorktrees(folder: string): boolean {
  const dotGit = `${folder}/.git`;
  if (!existsSync(dotGit)) return false;
  const isGitDir = existsSync(`${dotGit}/HEAD`);
  return !isGitDir || existsSync(`${dotGit}/worktrees`) || existsSync(`${dotGit}/commondir`);
}

/** The tops of the worktrees that `git worktree list` names, and that are still there. Nothing is spawned. */
export function worktreesOf({ root, commonDir }: Repository): string[] {
  const records = join(commonDir, "worktrees");
  if (!existsSync(records)) return [root];
  const linked = (ignoring(OUT_OF_REACH, () => readdirSync(records)) ?? []).flatMap((name) => {
    const marker = ignoring([...OUT_OF_REACH, "EISDIR"], () => readFileSync(join(records, name, "gitdir"), "utf8"));
    const top = marker && resolveExisting(dirname(resolve(records, name, marker.trimEnd())));
    return top && repositoryAt(top)?.gitDir === join(records, name) ? top : [];
  });
  const main = dirname(commonDir);
  return repositoryAt(main)?.gitDir === commonDir ? [main, ...linked] : linked;
}
