import { existsSync, readFileSync, renameSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, resolveExisting, writeAtomically } from "../common/files.ts";
import { messageOf } from "../common/text.ts";
import { Archive } from "./archive.ts";
import { saveContent } from "./content.ts";
import {
  absolute,
  type Change,
  childOf,
  describe,
  type Entry,
  isSame,
  isUntouched,
  namesIn,
  reachability,
  setMode,
} from "./entry.ts";
import { contentFile } from "./git-files.ts";
import { ARMED, archivesIn, BASELINE, isInUse, OBJECTS, workspaceFolder } from "./layout.ts";
import { type PutBack, putBack } from "./put-back.ts";
import { finish } from "./steps.ts";

export interface Selection {
  /** A real path. */
  root: string;
  /** Files and folders, which need not exist. Links above them are followed once, now; none is followed below. */
  paths: readonly string[];
  /** Narrows what is recorded. A path that has been recorded is compared whatever this says later. */
  includes?(path: string, isFolder: boolean): boolean;
  /** Narrows which folders are listed. */
  enters?(folder: string): boolean;
}

interface Look {
  /** Hashes every file. A process that already had one mapped can write to it without moving its ctime. */
  thorough?: boolean;
  /** More paths to look at, this once. */
  also?: Iterable<string>;
}

type SharedWith = (note: string) => ((path: string) => boolean) | undefined;

/** There, a write through a mapping may never move the ctime. */
const TMPFS = 0x01021994;
const MOST_ROUNDS = 8;
const TIDY_BYTES = 64 * 2 ** 20;

/** A set of files as they were, compared with the disk directly. It costs one `lstat` a file and needs no watcher. */
export class Recording {
  readonly #selection: Selection;
  readonly #paths: string[];
  readonly #onTmpfs: boolean;
  readonly #archive: Archive;
  readonly #baseline: Map<string, Entry>;
  #persisted = false;

  /** What dead processes left armed under this name. Each is handed out once. */
  static abandoned(name: string, selection: Selection): { note: string; recording: Recording }[] {
    return archivesIn(workspaceFolder(selection.root)).flatMap((folder) => {
      const found = attempt(() => {
        if (isInUse(folder)) return undefined;
        const note = noteOf(folder, name);
        if (note === undefined) return undefined;
        const baseline = baselineOf(folder);
        const archive = Archive.for(selection.root);
        // Only one of two Pis that start together can move the content away.
        renameSync(join(folder, OBJECTS), archive.place(OBJECTS));
        rmSync(folder, { recursive: true, force: true });
        const recording = new Recording(selection, { archive, baseline });
        recording.arm(name, note);
        return { note, recording };
      });
      return found ?? [];
    });
  }

  /** Throws if a file cannot be saved. */
  constructor(selection: Selection, earlier?: { archive: Archive; baseline: Map<string, Entry> }) {
    const { root } = selection;
    this.#selection = selection;
    this.#paths = selection.paths.map((path) => settle(root, path));
    this.#onTmpfs = attempt(() => statfsSync(root).type) === TMPFS;
    this.#archive = earlier?.archive ?? Archive.for(root);
    this.#baseline = earlier?.baseline ?? new Map();
    if (earlier) return;
    const failures: string[] = [];
    this.accept(this.#compare({}, failures));
    if (failures.length === 0) return;
    this.dispose();
    throw new Error(failures[0]);
  }

  /** What differs from the baseline, parents first. The new content is saved on the way. */
  changes(look: Look = {}): Change[] {
    if (this.#archive.bytesWritten > TIDY_BYTES) this.#tidy();
    return this.#compare(look, []);
  }

  /** Makes these changes part of the baseline. */
  accept(changes: readonly Change[] = this.changes()): void {
    for (const { path, after } of changes) {
      if (after) this.#baseline.set(path, after);
      else this.#baseline.delete(path);
      this.#persisted = false;
    }
  }

  /**
   * Accepts what has changed while no command of ours ran, except what another process's command has done and is about
   * to have put back: that would later be "put back" by us. `sharedWith` gives the paths that such a process guards too.
   */
  acceptUnlessGuarded(changes: readonly Change[], name: string, sharedWith: SharedWith): void {
    const guarded = new Set<string>();
    for (let news = changes, round = 0; round < MOST_ROUNDS; round++) {
      this.accept(news);
      for (const folder of archivesIn(workspaceFolder(this.#selection.root))) {
        const note = folder === this.#archive.folder ? undefined : noteOf(folder, name);
        const isShared = note !== undefined && isInUse(folder) && sharedWith(note);
        if (isShared) for (const path of this.#takeOver(folder, isShared)) guarded.add(path);
      }
      // The other may have finished just before we asked, so only what is still there afterwards is sure.
      news = this.changes().filter(({ path }) => !guarded.has(path));
      if (news.length === 0) return;
    }
  }

  /** A file's content, on either side of a change. */
  read(entry: Entry): Buffer {
    return readFileSync(contentFile(this.#archive, "", entry));
  }

  putBack(changes: readonly Change[], label: string): PutBack {
    const { root } = this.#selection;
    const wanted = changes.map(({ path, before }) => [path, before] as const);
    const result = finish(putBack({ root, wanted, source: this.#archive, kind: "put-back", label }));
    const handled = new Set([...result.restored, ...result.failed.map(({ path }) => path)]);
    // A new folder stays if it holds what is not recorded. It must not be reported for ever.
    this.accept(changes.filter(({ path }) => !handled.has(path)));
    return result;
  }

  /** Until `disarm`, this process's death leaves the baseline and the note for `abandoned`. */
  arm(name: string, note: string): void {
    if (!this.#persisted) writeAtomically(this.#archive.place(BASELINE), JSON.stringify([...this.#baseline]), 0o600);
    this.#persisted = true;
    writeFileSync(this.#archive.place(ARMED), JSON.stringify([name, note]), { mode: 0o600 });
  }

  disarm(): void {
    rmSync(join(this.#archive.folder, ARMED), { force: true });
  }

  dispose(): void {
    rmSync(this.#archive.folder, { recursive: true, force: true });
  }

  #takeOver(folder: string, isShared: (path: string) => boolean): string[] {
    const theirs = attempt(() => baselineOf(folder));
    if (!theirs) return [];
    const differences = [...new Set([...theirs.keys(), ...this.#baseline.keys()])]
      .map((path) => ({ path, before: this.#baseline.get(path), after: theirs.get(path) }))
      .filter(({ path, before, after }) => !isSame(before, after) && isShared(path))
      .filter(({ after }) => after?.type !== "file" || this.#archive.holds(after));
    this.accept(differences);
    return differences.map(({ path }) => path);
  }

  #compare({ thorough = false, also = [] }: Look, failures: string[]): Change[] {
    const { root } = this.#selection;
    const changes: Change[] = [];
    for (const [path, now] of this.#list(also)) {
      const before = this.#baseline.get(path);
      if (now && !thorough && !this.#onTmpfs && isUntouched(before, now)) continue;
      try {
        if (now) finish(saveContent(absolute(root, path), now, this.#archive));
      } catch (error) {
        failures.push(`Cannot save ${path}: ${messageOf(error)}`);
      }
      if (!isSame(before, now)) changes.push({ path, before, after: now });
      else if (now && (now.held || now.type !== "file")) this.#baseline.set(path, now);
    }
    return changes.sort((one, other) => (one.path < other.path ? -1 : 1));
  }

  /** What now stands at every path that is selected or in the baseline. */
  #list(also: Iterable<string>): Map<string, Entry | undefined> {
    const { root, includes, enters } = this.#selection;
    const found = new Map<string, Entry | undefined>();
    const visit = (path: string): void => {
      const entry = describe(absolute(root, path));
      const isFolder = entry?.type === "folder";
      if (this.#baseline.has(path) || (entry && path && (includes?.(path, isFolder) ?? true))) found.set(path, entry);
      if (!isFolder || !(path === "" || (enters?.(path) ?? true))) return;
      const file = absolute(root, path);
      // Closing a folder must not hide what was put into it.
      const opened = (entry.mode & 0o500) !== 0o500 && setMode(file, entry.mode | 0o500);
      for (const name of namesIn(file)) visit(childOf(path, name));
      if (opened) setMode(file, entry.mode);
    };
    const isReachable = reachability(root);
    for (const paths of [this.#paths, also, this.#baseline.keys()]) {
      for (const path of paths) {
        if (found.has(path)) continue;
        if (isReachable(path)) visit(path);
        else if (this.#baseline.has(path)) found.set(path, undefined);
      }
    }
    return found;
  }

  /** Lets go of content that is no longer the baseline's. */
  #tidy(): void {
    const needed = new Set(this.#baseline.values().map(({ hash }) => hash));
    for (const hash of namesIn(join(this.#archive.folder, OBJECTS))) {
      if (!needed.has(hash)) rmSync(this.#archive.objectPath(hash), { force: true });
    }
    this.#archive.bytesWritten = 0;
  }
}

function noteOf(folder: string, name: string): string | undefined {
  const file = join(folder, ARMED);
  const armed = existsSync(file) ? attempt(() => JSON.parse(readFileSync(file, "utf8")) as string[]) : undefined;
  return armed?.[0] === name ? armed[1] : undefined;
}

const baselineOf = (folder: string): Map<string, Entry> =>
  new Map(JSON.parse(readFileSync(join(folder, BASELINE), "utf8")));

function settle(root: string, path: string): string {
  const file = resolve(root, path);
  if (file === root) return "";
  const real = join(resolveExisting(dirname(file)), basename(file));
  return real.startsWith(`${root}/`) ? real.slice(root.length + 1) : real;
}
