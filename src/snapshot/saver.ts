import { errorCode } from "../common/files.ts";
import { formatBytes, messageOf } from "../common/text.ts";
import type { Archive } from "./archive.ts";
import { hashFile, saveContent } from "./content.ts";
import { absolute, type Entry } from "./entry.ts";
import { linkObject, objectName } from "./git-files.ts";
import type { Repositories } from "./repositories.ts";
import type { Steps } from "./steps.ts";

/** Of one tree's content that git does not have. */
const MOST_BYTES = 2 * 2 ** 30;
/** When a tree is over the limit, files up to this size are still saved while there is room. */
const SMALL_BYTES = 2 ** 20;
/** A link does not outlast a write through the repository's own name for it, so the newest objects are copied too. */
const SPARE_BYTES = 32 * 2 ** 20;
const LEAST_SPARE_CHARGE = 32 * 1024;

/** Gets files' content into an archive in the cheapest way that is safe. */
export class Saver {
  /** Why each of these files is not saved. */
  readonly unsaved = new Map<string, string>();
  readonly #root: string;
  readonly #archive: Archive;
  readonly #repositories: Repositories;
  readonly #copied = new Map<string, number>();
  #copiedBytes = 0;
  #gone = new Set<string>();

  constructor(root: string, archive: Archive, repositories: Repositories) {
    this.#root = root;
    this.#archive = archive;
    this.#repositories = repositories;
  }

  /** For what has no content of its own. A command can open a folder that its owner has closed, and we may not. */
  passOver(path: string, entry: Entry | undefined): void {
    this.#forget(path);
    const isClosed = entry?.type === "folder" && (entry.mode & 0o500) !== 0o500 && process.getuid?.() !== 0;
    if (isClosed) this.unsaved.set(path, "a folder cannot be read");
  }

  #forget(path: string): void {
    this.#copiedBytes -= this.#copied.get(path) ?? 0;
    this.#copied.delete(path);
    this.unsaved.delete(path);
  }

  /** Fills in each entry's `hash`, if it has none yet, and `held`. Returns the files that have gone meanwhile. */
  *save(files: [string, Entry][]): Steps<Set<string>> {
    this.#gone = new Set();
    for (const [path] of files) this.#forget(path);
    const toCopy: [string, Entry][] = [];
    const linked: [string, Entry][] = [];
    for (const file of files) {
      yield* this.#guard(file[0], this.#saveWithoutCopy(...file));
      if (file[1].held === "link") linked.push(file);
      else if (!file[1].held && !this.unsaved.has(file[0])) toCopy.push(file);
      yield;
    }
    const total = toCopy.reduce((sum, [, { size }]) => sum + size, this.#copiedBytes);
    for (const [path, entry] of toCopy) {
      const fits = total <= MOST_BYTES || (entry.size <= SMALL_BYTES && this.#copiedBytes < MOST_BYTES);
      if (fits) yield* this.#guard(path, this.#copy(path, entry));
      else this.unsaved.set(path, `there is ${formatBytes(total)} to save and the limit is ${formatBytes(MOST_BYTES)}`);
      yield;
    }
    yield* this.#copySpares(linked);
    return this.#gone;
  }

  *#saveWithoutCopy(path: string, entry: Entry): Steps {
    const file = absolute(this.#root, path);
    const name = objectName(path);
    if (name && linkObject(file, name, entry.size, this.#archive)) entry.held = "link";
    if (name || !this.#repositories.tracked.has(path)) return;
    // Hashed, not taken on the index's word, so filters and line endings cannot make a file come back different.
    entry.hash ??= yield* hashFile(file, entry);
    if (this.#repositories.blobs.has(entry.hash)) entry.held = "blob";
  }

  *#copy(path: string, entry: Entry): Steps {
    yield* saveContent(absolute(this.#root, path), entry, this.#archive);
    this.#copied.set(path, entry.size);
    this.#copiedBytes += entry.size;
    const name = objectName(path);
    if (name && !linkObject(this.#archive.objectPath(entry.hash as string), name, entry.size, this.#archive)) {
      throw new Error("the store's file system has no hard links");
    }
  }

  *#copySpares(objects: [string, Entry][]): Steps {
    const changedAt = ({ stamp }: Entry): number => Number(stamp.slice(stamp.indexOf(":") + 1));
    const newestFirst = objects.map((object) => ({ object, at: changedAt(object[1]) })).sort((a, b) => b.at - a.at);
    // Each save has the whole allowance, since new objects are the ones that nobody else has.
    let spareBytes = 0;
    for (const { object } of newestFirst) {
      const [path, entry] = object;
      const charge = Math.max(entry.size, LEAST_SPARE_CHARGE);
      if (spareBytes + charge > SPARE_BYTES) continue;
      spareBytes += charge;
      yield* this.#guard(path, saveContent(absolute(this.#root, path), entry, this.#archive));
      entry.held = "link";
      yield;
    }
  }

  *#guard(path: string, steps: Steps): Steps {
    try {
      yield* steps;
    } catch (error) {
      if (errorCode(error) === "ABORT_ERR") throw error;
      const { path: subject } = error as NodeJS.ErrnoException;
      if (errorCode(error) === "ENOENT" && subject === absolute(this.#root, path)) return void this.#gone.add(path);
      this.unsaved.set(path, errorCode(error) === "ENOSPC" ? "the disk is full" : messageOf(error));
    }
  }
}
