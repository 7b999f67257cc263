import { existsSync, type Stats, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { ignoring, OUT_OF_REACH } from "../common/files.ts";
import { formatBytes } from "../common/text.ts";
import { Archive } from "./archive.ts";
import { absolute, type Change, type Entry, isSame, isUntouched, statsOf } from "./entry.ts";
import { CANNOT_WRITE, DAMAGED, ignoreCodes, succeeds } from "./errors.ts";
import { isGitPath } from "./git-files.ts";
import { Journal } from "./journal.ts";
import { archivesOf, TREE, WHOLE } from "./layout.ts";
import { LIMITS } from "./limits.ts";
import { type Found, Listing } from "./listing.ts";
import { Mappings } from "./mappings.ts";
import { PackedTree } from "./packed-tree.ts";
import { notePath } from "./renames.ts";
import { Saver } from "./saver.ts";
import { paced, type Steps } from "./steps.ts";
import { Watcher } from "./watcher.ts";

const FILES_PER_STEP = 64;
const FILES_PER_SWEEP_STEP = 16;
/** There, even a new mapping can be written without moving the ctime. */
const TMPFS = 0x01021994;

/** Keeps one archive up to date with a tree. A tracker begins a new run with each archive. */
export class Run {
  readonly listing: Listing;
  readonly journal: Journal;
  readonly savesIgnored: boolean;
  /** The tree as last seen. The next run takes it over. */
  entries: PackedTree;
  readonly #root: string;
  readonly #watcher: Watcher;
  readonly #mappings: Mappings;
  readonly #saver: Saver;
  readonly #rest: () => Promise<void>;
  /** No earlier run has handed over a tree, so nobody can ask what the first scan has changed. */
  readonly #isNewTracker: boolean;
  readonly #startedAt = Date.now();
  /** What the first scan wrote. Undefined until that is complete. */
  #firstBytes: number | undefined;
  /** In this update, the paths whose timestamps prove nothing. */
  #written = new Set<string>();
  /** What `sweep` has found changed. */
  #swept: string[] = [];

  constructor(root: string, entries: PackedTree | undefined, savesIgnored: boolean, signal: AbortSignal) {
    this.savesIgnored = savesIgnored;
    this.#root = root;
    this.#isNewTracker = entries === undefined;
    this.entries = entries ?? new PackedTree();
    this.#rest = () => nextTurn(undefined, { signal });
    this.#watcher = new Watcher(root);
    this.#mappings = new Mappings(root);
    this.journal = new Journal(Archive.for(root));
    this.listing = new Listing(root, {
      watcher: this.#watcher,
      listsIgnored: savesIgnored,
      signal,
      rest: this.#rest,
      isSaved: (path, now) => this.#isSaved(path, now),
      isSavedAsCommitted: (path, stats) => this.#isSavedAsCommitted(path, stats),
    });
    this.#saver = new Saver(root, this.journal.archive, this.listing.repositories, {
      earlier: (path) => this.entries.get(path),
      isOpenForWriting: (path) => this.#watcher.isOpenForWriting(path),
      sizeOfIgnored: (folder) => this.listing.sizeOfIgnored(folder),
      isMapped: (path) => this.#mappings.paths.has(path),
    });
  }

  get onlyLinked(): string[] {
    return this.#saver.largeFiles.onlyLinked;
  }

  /** Saves what has changed, and returns it. Work that can wait is done only where a command is about to start. */
  async update(isStart: boolean): Promise<Change[]> {
    if (isStart) await this.listing.caughtUp;
    if (this.#isFirst) return this.#scanFirst();
    if (isStart) await this.#lookAtMappings();
    const found = await this.#look();
    return found.size > 0 ? this.#take(found) : [];
  }

  /** Finds the writes that no watch tells of, for the next update: through a new hard link, or a far-off mapping. */
  *sweep(): Steps {
    let count = 0;
    for (const path of this.entries.files()) {
      if (isGitPath(path)) continue;
      const stats = statsOf(absolute(this.#root, path));
      if (stats && !this.entries.hasStamp(path, stats)) this.#swept.push(path);
      if (++count % FILES_PER_SWEEP_STEP === 0) yield;
    }
    yield* this.#mappings.look(true);
  }

  /** Why each of these paths is not saved. */
  get unsaved(): Map<string, string> {
    return new Map([...this.#saver.unsaved, ...this.listing.unlisted]);
  }

  /** How far the present update has come. */
  get progress(): string {
    const copying = this.#saver.progress;
    if (copying) return `${formatBytes(copying.bytes)} of ${formatBytes(copying.totalBytes)}`;
    return `${this.listing.size.toLocaleString("en")} files`;
  }

  get needsNewArchive(): boolean {
    const { archive } = this.journal;
    const hasGrown = archive.bytesWritten - (this.#firstBytes ?? 0) > LIMITS.archiveGrowthBytes;
    return hasGrown || Date.now() - this.#startedAt > LIMITS.archiveAgeMs || archive.isGone;
  }

  close(): void {
    this.#saver.largeFiles.close();
    this.journal.archive.close();
    this.#watcher.close();
  }

  get #isFirst(): boolean {
    return this.#firstBytes === undefined;
  }

  async #scanFirst(): Promise<Change[]> {
    // Git answers while the last session's log is being read.
    await Promise.all([
      this.listing.learnRoot(),
      this.#lookAtMappings(),
      this.#isNewTracker && this.#continueLastSession(),
    ]);
    const found = await this.#look();
    await paced(this.#findGone(found), this.#rest);
    const changes = await this.#take(found);
    if (this.journal.isEmpty) for (const [path, entry] of this.entries) this.journal.note(path, entry);
    // What cannot be written now is tried again, and reported, when a point needs it.
    await paced(this.journal.flush(), this.#rest).catch(ignoreCodes(CANNOT_WRITE));
    succeeds(CANNOT_WRITE, () => {
      writeFileSync(this.journal.archive.place(WHOLE), "");
      notePath(this.#root);
    });
    this.#firstBytes = this.journal.archive.bytesWritten;
    return changes;
  }

  /** Its tree tells which files need not be hashed again, and its log needs only the differences added. */
  async #continueLastSession(): Promise<void> {
    const archives = archivesOf(this.#root);
    const newestWith = (name: string): string | undefined => archives.find((each) => existsSync(join(each, name)));
    const folder = newestWith(WHOLE) ?? newestWith(TREE);
    if (!folder) return;
    const tree = await paced(this.journal.continueFrom(folder), this.#rest).catch(
      ignoreCodes([...CANNOT_WRITE, DAMAGED]),
    );
    if (tree) this.entries = tree;
  }

  #lookAtMappings(): Promise<void> {
    return paced(this.#mappings.look(false), this.#rest);
  }

  #look(): Promise<Found> {
    const { paths, complete } = this.#watcher.take();
    // Timestamps cannot clear a file that the kernel says was written: a mapping may not move them.
    const written = paths.keys().filter((path) => paths.get(path) && !this.#isComparedByStamp(path));
    this.#written = new Set([...written, ...this.#mappings.paths, ...this.#saver.largeFiles.busy]);
    for (const path of [...this.#written, ...this.#swept.splice(0), ...this.#saver.unsaved.keys()])
      paths.set(path, true);
    return this.listing.refresh(paths, this.#isFirst || !complete);
  }

  /** A database is opened for writing by every query, and reading all of it each time would cost too much. */
  #isComparedByStamp(path: string): boolean {
    const isLarge = (this.entries.get(path)?.size ?? 0) > LIMITS.busyFileBytes;
    return isLarge && ignoring(OUT_OF_REACH, () => statfsSync(this.#root).type) !== TMPFS;
  }

  #isSaved(path: string, now: Entry): boolean {
    const known = this.entries.get(path);
    const isAsKnown = isUntouched(known, now) && known.ignored === now.ignored && !this.#written.has(path);
    if (!isAsKnown) return false;
    if (!this.#isFirst) return !this.#saver.unsaved.has(path);
    // A new archive has to take over every copy, but git's objects come with the tree.
    return known.held === "blob" && this.listing.repositories.hasBlob(path, known.hash as string);
  }

  #isSavedAsCommitted(path: string, stats: Stats): boolean {
    const hash = this.entries.hashIfUntouched(path, stats);
    return hash !== undefined && !this.#written.has(path) && this.listing.repositories.hasBlob(path, hash);
  }

  *#findGone(found: Found): Steps {
    let count = 0;
    for (const path of this.entries.keys()) {
      if (!this.listing.has(path)) found.set(path, undefined);
      if (++count % FILES_PER_STEP === 0) yield;
    }
  }

  async #take(found: Found): Promise<Change[]> {
    found.delete("");
    await paced(this.#save(found), this.#rest);
    return paced(this.#record(found), this.#rest);
  }

  *#save(found: Found): Steps {
    const files: [string, Entry][] = [];
    for (const [path, now] of found) {
      if (now?.type === "file") files.push([path, this.#withKnownHash(path, now)]);
      else this.#saver.passOver(path, now);
      yield;
    }
    for (const path of yield* this.#saver.save(files)) found.set(path, undefined);
  }

  #withKnownHash(path: string, now: Entry): Entry {
    const known = this.entries.get(path);
    if (isUntouched(known, now) && known.hash && !this.#written.has(path)) now.hash = known.hash;
    if (this.#mappings.paths.has(path)) now.racy = true;
    return now;
  }

  /** Makes what was found part of the tree, and returns how that differs from before. */
  *#record(found: Found): Steps<Change[]> {
    const changes: Change[] = [];
    const keepsChanges = !(this.#isFirst && this.#isNewTracker);
    // The first scan notes the whole tree at its end, unless it adds to an earlier log.
    const notesEach = !this.#isFirst || !this.journal.isEmpty;
    for (const [path, after] of found) {
      const before = this.entries.get(path);
      const isChange = !isSame(before, after) || before?.ignored !== after?.ignored;
      if (isChange && keepsChanges) changes.push({ path, before, after });
      if (notesEach && (isChange || this.#isHeldAnew(path, before, after))) this.journal.note(path, after);
      if (after) this.entries.set(path, after);
      else this.entries.delete(path);
      yield;
    }
    return changes;
  }

  /** Whether the log has to hear of an entry although the content is the same. */
  #isHeldAnew(path: string, before: Entry | undefined, after: Entry | undefined): boolean {
    if (this.#isFirst) return !isDeepStrictEqual(before, after);
    const becameMapped = this.#mappings.paths.has(path) && before?.racy !== after?.racy;
    return becameMapped || before?.held !== after?.held || before?.lastCopy?.hash !== after?.lastCopy?.hash;
  }
}
