import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { attempt, resolveExisting } from "../common/files.ts";

/** Absolute paths, with links resolved. */
export interface Repository {
  /** The top of the worktree. */
  root: string;
  /** Holds this worktree's HEAD and index. */
  gitDir: string;
  /** Holds the objects, refs, hooks and settings. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

/** The nearest worktree that holds `directory`, which need not exist. Nothing is spawned. */
export function findRepository(directory: string): Repository | undefined {
  for (let root = resolveExisting(resolve(directory)); ; root = dirname(root)) {
    const repository = repositoryAt(root);
    if (repository || root === dirname(root)) return repository;
  }
}

/** The worktree whose top is exactly `root`. Like git, it passes over a `.git` that is no repository. */
export function repositoryAt(root: string): Repository | undefined {
  const marker = join(root, ".git");
  const stats = attempt(() => statSync(marker, { throwIfNoEntry: false }));
  const named = stats?.isFile() ? readLine(marker)?.match(/^gitdir: (.+)/)?.[1] : stats && marker;
  if (!named) return undefined;
  const gitDir = resolveExisting(resolve(root, named));
  const commonDir = resolveExisting(resolve(gitDir, readLine(join(gitDir, "commondir")) ?? "."));
  const hasHead = attempt(() => lstatSync(join(gitDir, "HEAD")));
  const complete = hasHead && ["objects", "refs"].every((name) => existsSync(join(commonDir, name)));
  return complete ? { root, gitDir, commonDir } : undefined;
}

function readLine(path: string): string | undefined {
  return attempt(() =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8").trimEnd() : undefined,
  );
}
