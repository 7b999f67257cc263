import { existsSync, type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { resolveExisting, unlessMissing } from "../common/files.ts";
import { gitFileStamp } from "./answers.ts";

/**
 * Notices any change to the files behind git's settings, even one that is taken back at once. A stamp shows a write by
 * any name. Events show a file that came and went, and a folder on the way that was swapped.
 */
export class SettingsWatch implements Disposable {
  readonly #isWritable: (path: string) => boolean;
  readonly #stamps = new Map<string, string>();
  readonly #folders = new Map<string, { names: Set<string>; watcher: FSWatcher | undefined }>();
  #sawEvent = false;

  /** Only what commands can write is watched. */
  constructor(isWritable: (path: string) => boolean) {
    this.#isWritable = isWritable;
  }

  covers(files: readonly string[]): boolean {
    return files.every((file) => this.#stamps.has(file) || !this.#isWritable(file));
  }

  add(files: readonly string[]): void {
    for (const file of files.filter((one) => !this.covers([one]))) {
      this.#watchWayTo(file);
      this.#watchWayTo(resolveExisting(file));
      this.#stamps.set(file, gitFileStamp(file));
    }
  }

  async hasSeenChange(): Promise<boolean> {
    // The kernel has queued the event of any earlier change, and a whole turn of the loop delivers it.
    await setImmediate();
    await setImmediate();
    return this.#sawEvent || [...this.#stamps].some(([file, stamp]) => gitFileStamp(file) !== stamp);
  }

  [Symbol.dispose](): void {
    for (const { watcher } of this.#folders.values()) watcher?.close();
  }

  #watchWayTo(file: string): void {
    for (let path = file; path !== dirname(path); path = dirname(path)) {
      const folder = dirname(path);
      if (this.#isWritable(folder) && existsSync(folder)) this.#namesWatchedIn(folder).add(basename(path));
    }
  }

  #namesWatchedIn(folder: string): Set<string> {
    const known = this.#folders.get(folder);
    if (known) return known.names;
    const names = new Set<string>();
    const onEvent = (kind: string, name: string | null): void => {
      if (kind === "rename" && names.has(name ?? "")) this.#sawEvent = true;
    };
    const watcher = unlessMissing(() => watch(folder, { persistent: false }, onEvent));
    watcher?.on("error", () => {
      this.#sawEvent = true;
    });
    this.#folders.set(folder, { names, watcher });
    return names;
  }
}
