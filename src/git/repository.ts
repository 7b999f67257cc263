import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { ignoring, OUT_OF_REACH, resolveExisting } from "../common/files.ts";

/** Git refuses a longer `.git` file. */
const LONGEST_LINE = 2 ** 20;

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

/** The top of the worktree around a folder. Undefined also for a path that is not absolute. */
export const worktreeRoot = (folder: string): string | undefined =>
  isAbsolute(folder) ? findRepository(folder)?.root : undefined;

/** The worktree whose top is exactly `root`. Like git, it passes over a `.git` that is no repository. */
export function repositoryAt(root: string): Repository | undefined {
  const named = gitDirNamedAt(root);
  if (!named) return undefined;
  const gitDir = resolveExisting(named);
  const shared = readLine(join(gitDir, "commondir"));
  const commonDir = shared === undefined ? gitDir : resolveExisting(resolve(gitDir, shared));
  const complete = hasHead(gitDir) && ["objects", "refs"].every((name) => existsSync(join(commonDir, name)));
  return complete ? { root, gitDir, commonDir } : undefined;
}

/** Whether a folder is the top of a checkout, even one whose git directory is damaged or out of reach. */
export const isCheckout = (folder: string): boolean => gitDirNamedAt(folder) !== undefined;

/** A linked worktree or a submodule has a small `.git` file in place of the folder. */
function gitDirNamedAt(root: string): string | undefined {
  const marker = join(root, ".git");
  if (!existsSync(marker)) return undefined;
  const named = readLine(marker)?.match(/^gitdir: (.+)/)?.[1];
  if (named) return resolve(root, named);
  return hasHead(marker) ? marker : undefined;
}

const hasHead = (gitDir: string): boolean =>
  ignoring(OUT_OF_REACH, () => lstatSync(join(gitDir, "HEAD"), { throwIfNoEntry: false })) !== undefined;

function readLine(path: string): string | undefined {
  return ignoring(OUT_OF_REACH, () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= LONGEST_LINE ? readFileSync(path, "utf8").trimEnd() : undefined;
  });
}
