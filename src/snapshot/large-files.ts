import { errorCode } from "../common/files.ts";
import type { Archive } from "./archive.ts";
import { chunksOf, findChunks } from "./chunks.ts";
import { SHRANK } from "./content.ts";
import { absolute, changedAt, type Entry, inodeOf, type LastCopy, stampFrom, statsOf } from "./entry.ts";
import { LIMITS } from "./limits.ts";
import { linkOriginal, unlinkOriginal } from "./originals.ts";
import { saveInChunks } from "./save-chunks.ts";
import type { Steps } from "./steps.ts";

/** What the tracker knows of a file, beyond its entry. */
export interface FileFacts {
  /** Its entry before this save. */
  earlier(path: string): Entry | undefined;
  isOpenForWriting(path: string): boolean;
  isMapped(path: string): boolean;
  /** How many paths an ignored folder has. Any other folder has none. */
  sizeOfIgnored(folder: string): number;
}

/** Saves files that are too large to copy, or to copy at every call while a program keeps writing them. */
export class LargeFiles {
  readonly #root: string;
  readonly #archive: Archive;
  readonly #facts: FileFacts;
  /** Files that a program keeps writing. */
  readonly #busy = new Set<string>();
  readonly #triedAt = new Map<string, number>();
  readonly #copiedAt = new Map<string, number>();
  readonly #linked = new Map<string, Entry>();
  /** Inodes that have left a path at which a point has them. */
  readonly #departed = new Set<number>();

  constructor(root: string, archive: Archive, facts: FileFacts) {
    this.#root = root;
    this.#archive = archive;
    this.#facts = facts;
  }

  /** These are to be looked at again, to be copied once they have come to rest. */
  get busy(): ReadonlySet<string> {
    return this.#busy;
  }

  /** Those that there is no room to copy. */
  get onlyLinked(): string[] {
    return [...this.#linked.keys()].filter((path) => !this.#busy.has(path));
  }

  isBusy(path: string, { size }: Entry): boolean {
    if (size <= LIMITS.busyFileBytes) return false;
    if (this.#facts.isMapped(path)) return true;
    const isRecent = Date.now() - (statsOf(this.#file(path))?.mtimeMs ?? 0) < LIMITS.quietMs;
    return isRecent && (this.#busy.has(path) || this.#facts.isOpenForWriting(path));
  }

  /** Copies a file, unless it is busy: then it is linked, and its last copy stands. */
  *copyOrLink(path: string, entry: Entry): Steps {
    const lastCopy = this.#lastCopyOf(path);
    const wasTriedLately = Date.now() - (this.#triedAt.get(path) ?? 0) < LIMITS.lastCopyAgeMs;
    if (lastCopy && wasTriedLately && this.isBusy(path, entry)) return this.#keepBusy(path, entry, lastCopy);

    this.#triedAt.set(path, Date.now());
    const hasWholeCopy = lastCopy !== undefined && !lastCopy.torn;
    const isWhole = yield* this.#copy(path, entry, lastCopy, hasWholeCopy);
    if (isWhole) return this.#keepCopy(path, entry);
    const { hash, size } = entry;
    const tornCopy =
      !hasWholeCopy && hash && entry.held ? { hash, size, at: Date.now(), torn: true as const } : undefined;
    this.#keepBusy(path, entry, tornCopy ?? lastCopy);
  }

  /** For a file that there is no room to copy. False if the file system will not link it. */
  link(path: string, entry: Entry): boolean {
    this.#busy.delete(path);
    return this.#link(path, entry, this.#lastCopyOf(path));
  }

  /** To be called whenever something else may stand at a path. */
  follow(path: string, now: Entry | undefined): void {
    if (!now || now.size <= LIMITS.busyFileBytes) this.#busy.delete(path);
    const linked = this.#linked.get(path);
    if (!linked || (now && inodeOf(now) === inodeOf(linked))) return;
    this.#linked.delete(path);
    this.#departed.add(inodeOf(linked));
    // Its space is now the store's.
    this.#archive.count(linked.size);
  }

  /** Leaves no link on a file that is still in its place. */
  close(): void {
    for (const path of this.#linked.keys()) this.#unlink(path);
  }

  /** False if the file changed meanwhile. */
  *#copy(path: string, entry: Entry, lastCopy: LastCopy | undefined, stopsAtChange: boolean): Steps<boolean> {
    const file = this.#file(path);
    const start = statsOf(file);
    const hasChanged = (): boolean => statsOf(file)?.mtimeMs !== start?.mtimeMs || start?.size !== entry.size;
    try {
      for (const _step of saveInChunks(file, entry, this.#archive, lastCopy)) {
        if (stopsAtChange && hasChanged()) return false;
        yield;
      }
      return !hasChanged();
    } catch (error) {
      if (errorCode(error) === SHRANK && lastCopy) return false;
      throw error;
    }
  }

  #keepCopy(path: string, entry: Entry): void {
    this.#busy.delete(path);
    this.#copiedAt.set(path, Date.now());
    if (!this.#linked.has(path)) return;
    this.#unlink(path);
    const stats = statsOf(this.#file(path));
    if (stats) entry.stamp = stampFrom(stats);
  }

  #keepBusy(path: string, entry: Entry, lastCopy: LastCopy | undefined): void {
    this.#busy.add(path);
    // Where no link can be made, the last copy has to do.
    entry.held = "original";
    this.#link(path, entry, lastCopy);
  }

  #link(path: string, entry: Entry, lastCopy: LastCopy | undefined): boolean {
    delete entry.hash;
    if (lastCopy && chunksOf(this.#archive, lastCopy)) entry.lastCopy = lastCopy;
    const isLinked = linkOriginal(this.#file(path), entry, this.#archive);
    if (isLinked) this.#linked.set(path, entry);
    return isLinked;
  }

  #unlink(path: string): void {
    const entry = this.#linked.get(path) as Entry;
    this.#linked.delete(path);
    if (!this.#departed.has(inodeOf(entry))) unlinkOriginal(this.#file(path), entry, this.#archive);
  }

  #lastCopyOf(path: string): LastCopy | undefined {
    const earlier = this.#facts.earlier(path);
    const { hash, size = 0, held } = earlier ?? {};
    const at = this.#copiedAt.get(path) ?? (earlier ? changedAt(earlier) : 0);
    const copy = hash && held === "copy" ? { hash, size, at } : earlier?.lastCopy;
    return copy && findChunks(this.#archive, copy) ? copy : undefined;
  }

  #file(path: string): string {
    return absolute(this.#root, path);
  }
}
