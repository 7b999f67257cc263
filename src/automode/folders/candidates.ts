import { existsSync } from "node:fs";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { ignoredPaths } from "../../git/ignored.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { findWorktree } from "../../git/worktrees.ts";
import type { ParsedCall } from "../../host/tool-call.ts";
import { inWorkspace, isTrusted } from "../../policy/paths.ts";
import { whyNeverWritable } from "../../sandbox/never-writable.ts";
import type { OtherFolder, Places } from "../../sandbox/places.ts";
import { runsUnreadCode } from "../../shell/summary.ts";
import { pathsReachedBy } from "./destinations.ts";

/** Knows which folders may join one workspace. */
export class Candidates {
  /** As it was before any command could change what `.git` leads to. */
  readonly #repository: Repository | undefined;
  #enclosingRoot: Promise<string | undefined> | undefined;

  constructor(places: Places) {
    this.#repository = isTrusted(places) ? findRepository(places.workspace) : undefined;
  }

  /** Those that a call goes to and that are not open yet. `granted` are the ones that the user has named. */
  async reachedBy(
    call: Pick<ParsedCall, "tool" | "reading" | "path">,
    granted: string[],
    places: Places,
  ): Promise<string[]> {
    const outside = pathsReachedBy(call).filter((path) => !inWorkspace(path, places));
    // Unread code does not say where it goes, as when `npm install` in a package writes at the root.
    const mayGoAnywhere = call.reading !== undefined && runsUnreadCode(call.reading);
    if (outside.length === 0 && !mayGoAnywhere) return [];

    this.#enclosingRoot ??= this.#findEnclosingRoot(places);
    const root = await this.#enclosingRoot;
    const isReached = (folder: string) => mayGoAnywhere || outside.some((path) => isWithin(folder, path));
    const reached = [...(root ? [root] : []), ...granted].filter(isReached);
    for (const path of this.#hasWorktrees() ? outside : []) {
      const isCovered = reached.some((folder) => isWithin(folder, path));
      const worktree = this.#repository && !isCovered ? await findWorktree(path, this.#repository) : undefined;
      if (worktree && worktree !== this.#repository?.root) reached.push(worktree);
    }
    // A link put in a granted folder's place must not pass the grant on.
    const mayJoin = (folder: string) => resolveExisting(folder) === folder && !whyNeverWritable(folder, places);
    return [...new Set(reached)].filter((folder) => !inWorkspace(folder, places) && mayJoin(folder));
  }

  #hasWorktrees(): boolean {
    return this.#repository !== undefined && existsSync(`${this.#repository.commonDir}/worktrees`);
  }

  /** A workspace that the repository around it ignores is no package of it. */
  async #findEnclosingRoot({ workspace, home }: Places): Promise<string | undefined> {
    const root = this.#repository?.root;
    if (root === undefined || root === workspace || isWithin(root, home)) return undefined;
    // Where git cannot say, the workspace stays as narrow as it is.
    const ignored = await ignoredPaths([workspace], { cwd: root }).catch(() => undefined);
    return ignored?.size === 0 ? root : undefined;
  }
}

/** A folder, with the git directories that work in it must be able to write. */
export function withGitDirs(path: string, places: Places): OtherFolder {
  const repository = findRepository(path);
  const gitDirs =
    repository && !isWithin(repository.root, places.home) ? [repository.gitDir, repository.commonDir] : [];
  return { path, gitDirs: gitDirs.filter((folder) => !isWithin(path, folder) && !whyNeverWritable(folder, places)) };
}
