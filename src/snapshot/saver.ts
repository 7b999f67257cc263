import { errorCode } from "../common/files.ts";
import { formatBytes, messageOf } from "../common/text.ts";
import type { Archive } from "./archive.ts";
import { hashFile, saveContent } from "./content.ts";
import { absolute, changedAt, type Entry, inodeOf, parentOf } from "./entry.ts";
import { hasObject, isGitPath, linkObject, objectName } from "./git-files.ts";
import { type FileFacts, LargeFiles } from "./large-files.ts";
import { LIMITS } from "./limits.ts";
import type { Repositories } from "./repositories.ts";
import { saveInChunks } from "./save-chunks.ts";
import type { Steps } from "./steps.ts";

/** When a tree is over the limit, files up to this size are still saved while there is room. */
const SMALL_BYTES = 2 ** 20;
/** A link does not outlast a write through the repository's own name for it, so the newest objects are copied too. */
const SPARE_BYTES = 32 * 2 ** 20;
const LEAST_SPARE_CHARGE = 32 * 1024;
/** Copying a tiny file takes about as long as copying this much of a large one. */
const LEAST_IGNORED_CHARGE = 64 * 1024;
/** A few small files, such as a new `.env`, may go this far past the limit that big data has filled. */
const IGNORED_RESERVE = { factor: 1.25, folderBytes: 8 * 2 ** 20 };

type File = [path: string, entry: Entry];

/** Gets files' content into an archive in the cheapest way that is safe. */
export class Saver {
  /** Why each of these files is not saved. */
  readonly unsaved = new Map<string, string>();
  readonly largeFiles: LargeFiles;
  /** Of the files that are being copied just now. */
  progress: { bytes: number; totalBytes: number } | undefined;
  readonly #root: string;
  readonly #archive: Archive;
  readonly #repositories: Repositories;
  readonly #facts: FileFacts;
  readonly #work = new Allowance();
  readonly #ignored = new Allowance();
  #gone = new Set<string>();

  constructor(root: string, archive: Archive, repositories: Repositories, facts: FileFacts) {
    this.#root = root;
    this.#archive = archive;
    this.#repositories = repositories;
    this.#facts = facts;
    this.largeFiles = new LargeFiles(root, archive, facts);
  }

  /** Fills in each entry's `hash`, if it has none yet, and `held`. Returns the files that have gone meanwhile. */
  *save(files: File[]): Steps<Set<string>> {
    this.#gone = new Set();
    for (const file of files) this.#forget(...file);
    for (const [path, entry] of files) {
      yield* this.#guard(path, this.#saveWithoutCopy(path, entry));
      yield;
    }
    const rest = files.filter(([path, { held }]) => !held && !this.unsaved.has(path) && !this.#gone.has(path));
    const isIgnored = ([path, { ignored }]: File): boolean => ignored === true && !isGitPath(path);
    this.progress = { bytes: 0, totalBytes: totalSize(rest) };
    yield* this.#saveWork(rest.filter((file) => !isIgnored(file)));
    yield* this.#saveIgnored(rest.filter(isIgnored));
    this.progress = undefined;
    yield* this.#copySpares(files.filter(([, { held }]) => held === "link"));
    return this.#gone;
  }

  /** For what has no content of its own. A command can open a folder that its owner has closed, and we may not. */
  passOver(path: string, entry: Entry | undefined): void {
    this.#forget(path, entry);
    const isClosed = entry?.type === "folder" && (entry.mode & 0o500) !== 0o500 && process.getuid?.() !== 0;
    if (isClosed) this.unsaved.set(path, "a folder cannot be read");
  }

  #forget(path: string, now: Entry | undefined): void {
    this.#work.release(path);
    this.#ignored.release(path);
    this.unsaved.delete(path);
    this.largeFiles.follow(path, now);
  }

  *#saveWithoutCopy(path: string, entry: Entry): Steps {
    const file = absolute(this.#root, path);
    const name = objectName(path);
    if (name && this.#link(path, name, entry)) entry.held = "link";
    if (name || !this.#repositories.tracks(path) || this.largeFiles.isBusy(path, entry)) return;
    // Hashed, not taken on the index's word, so filters and line endings cannot make a file come back different.
    entry.hash ??= yield* hashFile(file, entry);
    if (this.#repositories.hasBlob(path, entry.hash)) entry.held = "blob";
  }

  /** A file is linked once. If it has been written over since, a restore may have put a good copy in the link's place. */
  #link(path: string, name: string, entry: Entry): boolean {
    const earlier = this.#facts.earlier(path);
    const wasLinked = earlier?.held === "link" && inodeOf(earlier) === inodeOf(entry);
    if (wasLinked && hasObject(name, this.#archive)) return true;
    return linkObject(absolute(this.#root, path), name, entry.size, this.#archive);
  }

  *#saveWork(files: File[]): Steps {
    const limit = LIMITS.workBytes;
    const total = this.#work.used + totalSize(files);
    for (const [path, entry] of files) {
      const fits = total <= limit || (entry.size <= SMALL_BYTES && this.#work.used < limit);
      if (fits) yield* this.#guard(path, this.#copy(path, entry, this.#work, entry.size));
      else this.unsaved.set(path, `there is ${formatBytes(total)} to save and the limit is ${formatBytes(limit)}`);
      yield* this.#count(entry);
    }
  }

  /** Small files with few neighbours come first, so that a data set does not take the room of settings and notes. */
  *#saveIgnored(files: File[]): Steps {
    const byFolder = Map.groupBy(files, ([path]) => parentOf(path));
    const weighed = files.map(([path, entry]) => {
      const charge = Math.max(entry.size, LEAST_IGNORED_CHARGE);
      const folder = parentOf(path);
      const neighbours = Math.max(byFolder.get(folder)?.length ?? 1, this.#facts.sizeOfIgnored(folder));
      return { path, entry, charge, weight: charge * neighbours };
    });
    for (const { path, entry, charge, weight } of weighed.sort((one, other) => one.weight - other.weight)) {
      const limit = LIMITS.ignoredBytes * (weight <= IGNORED_RESERVE.folderBytes ? IGNORED_RESERVE.factor : 1);
      const fits = entry.size <= LIMITS.largestIgnoredCopy && this.#ignored.used + charge <= limit;
      yield* this.#guard(path, fits ? this.#copy(path, entry, this.#ignored, charge) : this.#linkOrCopy(path, entry));
      yield* this.#count(entry);
    }
  }

  *#linkOrCopy(path: string, entry: Entry): Steps {
    if (this.largeFiles.link(path, entry)) return;
    const fits = this.#ignored.used + entry.size <= LIMITS.workBytes;
    if (!fits) throw new Error("there is no room for a copy, and the store cannot link to it");
    yield* this.#copy(path, entry, this.#ignored, entry.size);
  }

  *#copy(path: string, entry: Entry, allowance: Allowance, charge: number): Steps {
    const file = absolute(this.#root, path);
    const name = objectName(path);
    if (name) yield* this.#copyObject(file, name, entry);
    else if (entry.size > LIMITS.busyFileBytes && !isGitPath(path)) yield* this.largeFiles.copyOrLink(path, entry);
    else yield* saveInChunks(file, entry, this.#archive, this.#facts.earlier(path));
    allowance.charge(path, charge);
  }

  *#copyObject(file: string, name: string, entry: Entry): Steps {
    yield* saveContent(file, entry, this.#archive);
    if (!linkObject(this.#archive.objectPath(entry.hash as string), name, entry.size, this.#archive)) {
      throw new Error("the store's file system has no hard links");
    }
  }

  *#copySpares(objects: File[]): Steps {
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

  *#count({ size }: Entry): Steps {
    if (this.progress) this.progress.bytes += size;
    yield;
  }

  /** A file that cannot be saved must not stop the others. It is reported through `unsaved`. */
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

const totalSize = (files: File[]): number => files.reduce((sum, [, { size }]) => sum + size, 0);

/** How much of a limit the present files of a tree take up. */
class Allowance {
  used = 0;
  readonly #charges = new Map<string, number>();

  charge(path: string, bytes: number): void {
    this.#charges.set(path, bytes);
    this.used += bytes;
  }

  release(path: string): void {
    this.used -= this.#charges.get(path) ?? 0;
    this.#charges.delete(path);
  }
}
