// Keeps up with the workspace's secret files. A folder is listed again only when it has changed.
import { readdirSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoring, readText, UNREADABLE } from "../common/files.ts";
import type { Watcher } from "../snapshot/watcher.ts";
import { isSecretFileName } from "./file-names.ts";

const MOST_FOLDERS = 20_000;
const TOO_MANY_FOLDERS = "a secret file beyond the workspace's first 20,000 folders is not found";
const LARGEST_FILE = 1024 * 1024;
/** A change within the same tick of the kernel's clock leaves a time as it was. */
const TICK_MS = 20;
/** What others made, whose keys are test data. */
const SKIPPED_FOLDER =
  /^(?:\.git|node_modules|site-packages|vendor|\.?venv|target|__pycache__|\.cache|\.gradle|\.next|\.yarn|\.tox)$/;

export class SecretFiles {
  /** What each held when it was last read. */
  readonly texts = new Map<string, string>();
  /** Each says which secret file is not read, and why. */
  readonly gaps = new Set<string>();
  /** Each path with its stamp when it was last read. Folders come in the order of their depth. */
  readonly #folders = new Map<string, string | undefined>();
  readonly #files = new Map<string, string | undefined>();
  readonly #subfolders = new Map<string, string[]>();
  readonly #workspace: string;
  readonly #onRead: (path: string, text: string) => void;
  #watcher: Watcher | undefined;

  constructor(workspace: string, otherFiles: readonly string[], onRead: (path: string, text: string) => void) {
    this.#workspace = workspace;
    this.#folders.set(workspace, undefined);
    for (const path of otherFiles) this.#files.set(path, undefined);
    this.#onRead = onRead;
  }

  /** Looks at every folder, and from then on only at those in which the watcher has seen a change. */
  follow(watcher: Watcher): void {
    this.#watcher = watcher;
    for (const folder of this.#folders.keys()) this.#folders.set(folder, undefined);
    this.#lookAtNearest(MOST_FOLDERS);
    this.readChanged();
  }

  /** Takes in one more folder with all that is beneath it, and reads its files. */
  addFolder(folder: string): void {
    this.#folders.set(folder, undefined);
    this.#lookAtTouched([folder]);
    this.readChanged();
  }

  /** Looks for new files, and reads every file that has changed. With no watcher at work, only so many folders count. */
  refresh(folderCount = MOST_FOLDERS): void {
    const touches = this.#watcher?.has(this.#workspace) ? this.#watcher.take() : undefined;
    if (!touches) this.#lookAtNearest(folderCount);
    else if (touches.complete) this.#lookAtTouched([...touches.paths.keys()]);
    else this.#lookAtNearest(MOST_FOLDERS);
    this.readChanged();
  }

  readChanged(): void {
    for (const [path, known] of this.#files) {
      const stats = statsOf(path);
      if (stats && !hasChanged(this.#files, path, known, stats)) continue;
      if (stats?.isFile() && stats.size > LARGEST_FILE) this.gaps.add(`${path} is over 1 MiB and is not read`);
      const text = stats && readSmallText(path);
      if (text === undefined) this.texts.delete(path);
      else if (text !== this.texts.get(path)) {
        this.#onRead(path, text);
        this.texts.set(path, text);
      }
    }
  }

  #lookAtNearest(folderCount: number): void {
    let left = folderCount;
    for (const folder of this.#folders.keys()) {
      if (left-- === 0) break;
      this.#lookAt(folder);
    }
  }

  #lookAtTouched(paths: readonly string[]): void {
    const isFolder = (path: string): boolean => this.#folders.has(path);
    for (const parent of new Set(paths.map((path) => dirname(path)))) if (isFolder(parent)) this.#lookAt(parent);

    // A folder that was made or moved here brings all that is below it, with no event for any of that.
    const folders = new Set(paths.filter(isFolder));
    for (const folder of folders) {
      this.#lookAt(folder);
      for (const subfolder of this.#subfolders.get(folder) ?? []) folders.add(subfolder);
    }
  }

  #lookAt(folder: string): void {
    const stats = statsOf(folder);
    if (!stats?.isDirectory()) {
      this.#folders.set(folder, undefined);
      this.#watcher?.remove(folder);
    } else if (hasChanged(this.#folders, folder, this.#folders.get(folder), stats)) {
      // The watch comes first, so that nothing falls between it and the listing.
      this.#watcher?.add(folder);
      this.#list(folder);
    }
  }

  #list(folder: string): void {
    const holdsOnlySecrets = /\/\.?secrets$/.test(folder);
    const subfolders: string[] = [];
    for (const entry of ignoring(UNREADABLE, () => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (entry.isDirectory()) {
        if (!SKIPPED_FOLDER.test(entry.name)) subfolders.push(join(folder, entry.name));
      } else if (isSecretFileName(entry.name) || (holdsOnlySecrets && DATA_FILE.test(entry.name))) {
        const path = join(folder, entry.name);
        this.#files.set(path, this.#files.get(path));
      }
    }
    this.#addSubfolders(folder, subfolders);
  }

  #addSubfolders(folder: string, subfolders: readonly string[]): void {
    for (const path of subfolders) {
      if (this.#folders.size < MOST_FOLDERS && !this.#folders.has(path)) this.#folders.set(path, undefined);
    }
    const kept = subfolders.filter((path) => this.#folders.has(path));
    if (kept.length < subfolders.length) this.gaps.add(TOO_MANY_FOLDERS);
    this.#subfolders.set(folder, kept);
  }
}

const DATA_FILE = /^[\w-]+(?:\.(?:txt|json|ya?ml))?$/;

const statsOf = (path: string): Stats | undefined =>
  ignoring(UNREADABLE, () => statSync(path, { throwIfNoEntry: false }));

/** Notes the new stamp too. */
function hasChanged(stamps: Map<string, string | undefined>, path: string, known: string | undefined, stats: Stats) {
  const stamp = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  if (stamp === known) return false;
  stamps.set(path, Date.now() - stats.ctimeMs > TICK_MS ? stamp : undefined);
  return true;
}

/** Undefined for what is missing, large, binary or no regular file. Opening a named pipe would hang. */
export function readSmallText(path: string): string | undefined {
  const stats = statsOf(path);
  if (!stats?.isFile() || stats.size > LARGEST_FILE) return undefined;
  const text = ignoring(UNREADABLE, () => readText(path));
  return text?.includes("\0") ? undefined : text;
}
