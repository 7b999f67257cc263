import { errorCode, isWithin } from "../common/files.ts";
import { Mutex } from "../common/mutex.ts";
import { processWide } from "../common/process-wide.ts";
import type { Repository } from "../git/repository.ts";
import { Archive } from "./archive.ts";
import { type Change, type Entry, isSame } from "./entry.ts";
import { isGitPath, readContent, unpackBlobs } from "./git-files.ts";
import { addPoint, noteEnd, type Point } from "./journal.ts";
import { PackedTree } from "./packed-tree.ts";
import { type PutBack, putBack } from "./put-back.ts";
import { Run } from "./run.ts";
import { paced } from "./steps.ts";
import { Sweeper } from "./sweeper.ts";
import { describeUnsaved, type Unsaved } from "./unsaved.ts";

/** Long enough for Pi to have drawn its first frame. */
const START_DELAY_MS = 300;
const RETRY_MS = 30_000;

/** A moment in a tree's history. The changes that follow it are remembered for as long as it is. */
export interface Mark {
  next?: { changes: Change[]; mark: Mark };
}

const trackers = processWide("trackers", () => new Map<string, Tracker>());

/** The one tracker of a worktree or plain folder, given its real path. It starts in the background. Release it. */
export function trackWorktree(root: string, { savesIgnored = true } = {}): Tracker {
  const tracker = trackers.getOrInsertComputed(root, () => new Tracker(root));
  tracker.users++;
  tracker.savesIgnored ||= savesIgnored;
  return tracker;
}

/** The trackers that are at work in this folder or above it. */
export const trackersAround = (folder: string): Tracker[] =>
  [...trackers.values()].filter(({ root }) => isWithin(root, folder));

/** Keeps the store up to date with a tree, at a cost in proportion to what changes. */
export class Tracker {
  readonly root: string;
  users = 0;
  /** Only Undo needs ignored files, and saving them is not free. */
  savesIgnored = false;
  /** Undefined until the first scan is complete. */
  #entries: PackedTree | undefined;
  readonly #ended = new AbortController();
  #timer: NodeJS.Timeout | undefined = setTimeout(() => this.start(), START_DELAY_MS).unref();
  readonly #sweeper = new Sweeper(() => this.#run?.sweep(), this.#ended.signal);
  #run: Run | undefined;
  /** A mark may be older than the archive, so the one before is kept at hand. */
  #previous: Archive | undefined;
  #latest: Mark = {};
  readonly #mutex = new Mutex();
  #failure: { error: unknown; at: number } | undefined;

  constructor(root: string) {
    this.root = root;
  }

  /** Begins the first scan without more delay. A failure is kept in `#failure`, for the first call that needs a save. */
  start(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.mark().catch(() => {});
  }

  release(): void {
    if (--this.users > 0) return;
    trackers.delete(this.root);
    clearTimeout(this.#timer);
    this.#ended.abort();
    this.#endRun();
  }

  mark(): Promise<Mark> {
    return this.#whenCurrent(true, () => this.#latest);
  }

  /** Exact as of this call. Parents come first. Unless they are asked for, ignored files count as absent. */
  changesSince(mark: Mark, { withIgnored = false } = {}): Promise<Change[]> {
    const shown = (entry: Entry | undefined): Entry | undefined => (entry?.ignored && !withIgnored ? undefined : entry);
    return this.#whenCurrent(false, () => {
      const merged = new Map<string, Change>();
      for (let step = mark.next; step; step = step.mark.next) {
        for (const change of step.changes) {
          merged.set(change.path, { ...(merged.get(change.path) ?? change), after: change.after });
        }
      }
      const changes = [...merged.values()]
        .map(({ path, before, after }) => ({ path, before: shown(before), after: shown(after) }))
        .filter(({ before, after }) => !isSame(before, after));
      return changes.sort((one, other) => (one.path < other.path ? -1 : 1));
    });
  }

  /** Saves the tree as a point. `problem` says why the point is not complete. */
  savePoint(label: string): Promise<{ mark: Mark; point: Point; problem: string | undefined }> {
    return this.#whenCurrent(true, async (run) => {
      const { journal } = run;
      const treeBytes = await paced(journal.flush());
      const point = addPoint({ archive: journal.archive, root: this.root, kind: "before", label, treeBytes });
      return { mark: this.#latest, point, problem: describeUnsaved(this.#unsaved(run)) };
    });
  }

  /** Notes the tree, as last seen, as the end of this point's command. Undefined if the archive is another by now. */
  saveEnd(point: Point): Promise<number | undefined> {
    return this.#mutex.inTurn(async () => {
      const journal = this.#run?.journal;
      if (journal?.archive !== point.archive) return undefined;
      try {
        const endBytes = await paced(journal.flush());
        noteEnd(point, endBytes);
        return endBytes;
      } catch (error) {
        // A point restores without its end, only more cautiously.
        if (["ENOSPC", "EDQUOT", "ENOENT"].includes(errorCode(error) ?? "")) return undefined;
        throw error;
      }
    });
  }

  /** Saves the tree as it is now, without making a point of it. */
  saveTree(): Promise<Pick<Point, "root" | "archive" | "treeBytes">> {
    return this.#whenCurrent(false, async ({ journal }) => {
      return { root: this.root, archive: journal.archive, treeBytes: await paced(journal.flush()) };
    });
  }

  /** Where the tree is being saved. */
  get archive(): Archive {
    return this.#archive();
  }

  /** What a point that was saved now would lack. */
  findUnsaved(): Promise<Unsaved[]> {
    return this.#whenCurrent(true, async (run) => {
      await paced(run.journal.flush());
      return this.#unsaved(run);
    });
  }

  /** The files that are too large to copy, as of the last mark. */
  get onlyLinked(): string[] {
    return this.#run?.onlyLinked ?? [];
  }

  /** Compares every file's timestamps in the background, which finds the few writes that inotify does not tell of. */
  sweepSoon(): void {
    this.#sweeper.request();
  }

  sweepNow(): Promise<void> {
    return this.#whenCurrent(false, (run) => paced(run.sweep()));
  }

  /** How far the present save has come. */
  get progress(): string | undefined {
    return this.#run?.progress;
  }

  /** As of the last mark, like `tracks`. */
  paths(): IteratorObject<string> {
    const entries = this.#entries ?? new PackedTree();
    return entries.keys().filter((path) => !isGitPath(path) && !entries.get(path)?.ignored);
  }

  /** With ignored files and git's own. */
  allPathsIn(folder: string): string[] {
    return [...(this.#entries?.keys().filter((path) => isWithin(folder, path)) ?? [])];
  }

  tracks(path: string): boolean {
    return this.#run?.listing.repositories.tracks(path) ?? false;
  }

  entryAt(path: string): Entry | undefined {
    return this.#entries?.get(path);
  }

  /** By the path of each one's top, with those that have been deleted since they were seen. */
  get repositories(): ReadonlyMap<string, Repository> {
    return this.#run?.listing.repositories.known ?? new Map();
  }

  /** A file's content, on either side of a change. */
  read(entry: Entry): Promise<Buffer> {
    const previous = this.#previous;
    return readContent(this.#archive(), "", entry).catch((error) =>
      previous ? readContent(previous, "", entry) : Promise.reject(error),
    );
  }

  async putBack(changes: readonly Change[], label: string): Promise<PutBack> {
    const wanted = new Map(changes.map(({ path, before }) => [path, before]));
    const source = this.#archive();
    for (const archive of [source, this.#previous]) if (archive) await unpackBlobs(archive, wanted.values());
    return paced(putBack({ root: this.root, wanted, source, kind: "put-back", label }));
  }

  #archive(): Archive {
    return this.#run?.journal.archive ?? this.#previous ?? Archive.for(this.root);
  }

  #unsaved({ unsaved }: Run): Unsaved[] {
    return [...unsaved].map(([path, reason]) => ({ path, reason, size: this.#entries?.get(path)?.size ?? 0 }));
  }

  /** One at a time. `isStart` says that a command is about to start. */
  #whenCurrent<Result>(isStart: boolean, use: (run: Run) => Result | Promise<Result>): Promise<Result> {
    return this.#mutex.inTurn(async () => {
      this.#ended.signal.throwIfAborted();
      this.#sweeper.throwFailure();
      this.#sweeper.noteBusy();
      if (this.#failure && Date.now() - this.#failure.at < RETRY_MS) throw this.#failure.error;
      const isOutdated = (run: Run): boolean => run.savesIgnored !== this.savesIgnored || run.needsNewArchive;
      if (isStart && this.#run && isOutdated(this.#run)) this.#endRun();
      this.#run ??= new Run(this.root, this.#entries, this.savesIgnored, this.#ended.signal);
      const run = this.#run;
      await this.#update(run, isStart);
      return use(run);
    });
  }

  async #update(run: Run, isStart: boolean): Promise<void> {
    try {
      const changes = await run.update(isStart);
      this.#entries = run.entries;
      if (changes.length === 0) return;
      this.#latest.next = { changes, mark: {} };
      this.#latest = this.#latest.next.mark;
    } catch (error) {
      this.#endRun();
      this.#failure = { error, at: Date.now() };
      throw error;
    }
  }

  #endRun(): void {
    this.#previous = this.#run?.journal.archive ?? this.#previous;
    this.#run?.close();
    this.#run = undefined;
  }
}
