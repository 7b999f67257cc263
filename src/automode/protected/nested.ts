import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { ignoring, isWithin, OUT_OF_REACH } from "../../common/files.ts";
import { type Repository, repositoryAt } from "../../git/repository.ts";
import { absolute, childOf, statsOf } from "../../snapshot/entry.ts";
import { trackersAround } from "../../snapshot/tracker.ts";
import { Watcher } from "../../snapshot/watcher.ts";

/** How far below the workspace we look ourselves. Undo lists the whole tree, and so knows of the deeper ones. */
const NESTING = 2;
const MOST_FOLDERS = 2000;

/** The repositories inside a workspace. The folders are searched again only when one of them may have gained one. */
export class NestedRepositories {
  readonly #workspace: string;
  readonly #watcher: Watcher;
  #searched = new Set<string>();
  #tops = new Set<string>();
  #found: Repository[] = [];
  #mustSearch = true;

  constructor(workspace: string) {
    this.#workspace = workspace;
    this.#watcher = new Watcher(workspace);
  }

  /** The same array for as long as they are the same. */
  current(): Repository[] {
    const { paths, complete } = this.#watcher.take();
    const isUpToDate = complete && !this.#mustSearch && !this.hasMissedSome();
    if (isUpToDate && !paths.keys().some((path) => this.#matters(path))) return this.#found;
    const found = this.#search();
    if (JSON.stringify(found) !== JSON.stringify(this.#found)) this.#found = found;
    return this.#found;
  }

  /** Whether undo has seen a repository that `current` has yet to give. */
  hasMissedSome(): boolean {
    return this.#seenByUndo().some((top) => !this.#tops.has(top) && statsOf(`${top}/.git`));
  }

  /** Linked worktrees have no hooks or settings of their own. */
  #seenByUndo(): string[] {
    return trackersAround(this.#workspace)
      .flatMap(({ repositories }) => [...repositories.values()])
      .filter(({ root, gitDir, commonDir }) => gitDir === commonDir && root !== this.#workspace)
      .map(({ root }) => root)
      .filter((root) => isWithin(this.#workspace, root));
  }

  close(): void {
    this.#watcher.close();
  }

  #matters(path: string): boolean {
    if (basename(path) === ".git" || this.#searched.has(path)) return true;
    return path.split("/").length <= NESTING && statsOf(absolute(this.#workspace, path))?.isDirectory() === true;
  }

  #search(): Repository[] {
    const searched = new Set<string>();
    let level = [""];
    for (let depth = 0; depth <= NESTING; depth++) {
      // Watched before it is listed, so that nothing falls between the two.
      for (const folder of level) this.#watcher.add(folder);
      for (const folder of level) searched.add(folder);
      if (depth < NESTING) level = level.flatMap((folder) => this.#subfolders(folder)).slice(0, MOST_FOLDERS);
    }
    for (const gone of this.#searched.difference(searched)) this.#watcher.remove(gone);
    this.#searched = searched;

    const near = [...searched].filter((folder) => folder !== "").map((folder) => absolute(this.#workspace, folder));
    const tops = [...new Set([...near, ...this.#seenByUndo()])].filter((folder) => statsOf(`${folder}/.git`));
    this.#tops = new Set(tops);
    const found = tops.flatMap((top) => repositoryAt(top) ?? []);
    // No event will tell when a `.git` that is still being made is complete.
    this.#mustSearch = found.length < tops.length;
    return found;
  }

  #subfolders(folder: string): string[] {
    const list = () => readdirSync(absolute(this.#workspace, folder), { withFileTypes: true });
    return (ignoring(OUT_OF_REACH, list) ?? [])
      .filter((entry) => entry.isDirectory() && entry.name !== "node_modules" && !entry.name.startsWith("."))
      .map(({ name }) => childOf(folder, name));
  }
}
