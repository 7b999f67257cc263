// An archive's tree is a log of [path, entry] pairs, and a point is a length of that log. Both files only grow,
// and a point is written after all that it needs, so a kill at any moment leaves every listed point whole.
import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  openSync,
  readFileSync,
  readSync,
  truncateSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { ignoring, unlessMissing } from "../common/files.ts";
import { parseJson } from "../common/json.ts";
import { Archive } from "./archive.ts";
import type { Entry } from "./entry.ts";
import { CANNOT_WRITE, damaged } from "./errors.ts";
import { archivesOf, ENDS, isInUse, POINTS, RUNNING, TREE } from "./layout.ts";
import { PackedTree } from "./packed-tree.ts";
import { folderId, pathsOf } from "./renames.ts";
import type { Steps } from "./steps.ts";

const PAIRS_PER_LINE = 500;
const MOST_PAIRS_PER_PATH = 1.25;
const READ_BYTES = 2 ** 20;
const TAIL_BYTES = 4096;
const LONGEST_LABEL = 2000;
const ID_LENGTH = 6;

/** The label of a point that is saved between calls. */
export const BACKGROUND_JOBS = "background jobs";

interface PointRecord {
  id: string;
  at: number;
  /** The tree before a call; what a call destroyed; what a guard's putting back replaced; what a restore replaced. */
  kind: "before" | "loss" | "put-back" | "restore";
  label: string;
  root: string;
  /** Tells the folder from others that have had its path. */
  rootId?: string | undefined;
  treeBytes: number;
  /** The paths that it speaks for. Without this, it speaks for the whole tree. */
  only?: string[] | undefined;
  /** The length of the log when its command had ended, if anybody saw that. */
  endBytes?: number | undefined;
  /** Of a loss: the files that git gave an older content. */
  reverted?: string[] | undefined;
  /** Of a loss: the files that got wholly other content. */
  overwritten?: string[] | undefined;
}

export interface Point extends PointRecord {
  archive: Archive;
  /** Its Pi ended while the command was running. */
  cutShort?: boolean;
}

export class Journal {
  readonly archive: Archive;
  #bytes = 0;
  /** What a full disk refused stays here for the next try. */
  readonly #unwritten = new Map<string, Entry | undefined>();

  constructor(archive: Archive) {
    this.archive = archive;
  }

  /** Whether nothing has been written to it yet. */
  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  /** Returns another archive's last tree. Its log becomes the start of this one, unless most of it is history. */
  *continueFrom(folder: string): Steps<PackedTree> {
    const file = this.archive.place(TREE);
    try {
      // Without EXCL Node truncates the new file first, and ext4 then writes it out when it is closed.
      copyFileSync(join(folder, TREE), file, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      const tree = new PackedTree();
      const { bytes, pairs } = yield* replay(file, Infinity, tree);
      if (pairs <= tree.size * MOST_PAIRS_PER_PATH) this.#bytes = bytes;
      this.archive.count(this.#bytes);
      return tree;
    } finally {
      // The other writer may have been in the middle of a line.
      unlessMissing(() => truncateSync(file, this.#bytes));
    }
  }

  note(path: string, entry: Entry | undefined): void {
    this.#unwritten.set(path, entry);
  }

  /** Returns the length of the log. */
  *flush(): Steps<number> {
    if (this.#unwritten.size === 0) return this.#bytes;
    const file = this.archive.place(TREE);
    const fd = openSync(file, "a", 0o600);
    try {
      let bytes = 0;
      const pairs = [...this.#unwritten];
      for (let at = 0; at < pairs.length; at += PAIRS_PER_LINE) {
        const line = Buffer.from(`${JSON.stringify(pairs.slice(at, at + PAIRS_PER_LINE))}\n`);
        writeFileSync(fd, line);
        bytes += line.length;
        yield;
      }
      this.archive.count(bytes);
      this.#unwritten.clear();
      this.#bytes += bytes;
      return this.#bytes;
    } catch (error) {
      truncateSync(file, this.#bytes);
      throw error;
    } finally {
      closeSync(fd);
    }
  }
}

export function addPoint({ archive, label, ...rest }: Omit<Point, "id" | "at" | "cutShort">): Point {
  const at = performance.timeOrigin + performance.now();
  const rootId = rest.rootId ?? folderId(rest.root);
  const record = { ...rest, rootId, label: label.slice(0, LONGEST_LABEL), id: randomUUID().slice(0, ID_LENGTH), at };
  // The line begins with its break, which cuts off a record that was left unfinished.
  appendFileSync(archive.place(POINTS), `\n${JSON.stringify(record)}`, { mode: 0o600 });
  return { ...record, archive };
}

/** If this cannot be written, the point is still there to be chosen by its id. */
export function noteRunning({ archive, id }: Point, isRunning: boolean): void {
  ignoring(CANNOT_WRITE, () => {
    if (isRunning) writeFileSync(archive.place(RUNNING), id);
    else unlinkSync(archive.place(RUNNING));
  });
}

/** With this, what a point's command changed can be told from what came later. */
export function noteEnd({ archive, id }: Point, endBytes: number): void {
  appendFileSync(archive.place(ENDS), `${id} ${endBytes};\n`, { mode: 0o600 });
}

/** By the id of a point. A line that was left unfinished lacks its semicolon. */
function readEnds(folder: string): Map<string, number> {
  const ends = readLines(join(folder, ENDS)).flatMap((line) => [...line.matchAll(/^(\w+) (\d+);$/g)]);
  return new Map(ends.map(([, id, bytes]) => [id as string, Number(bytes)]));
}

/** Newest first. Throws if the store is closed to this process, as it is inside the fence. */
export function listPoints(root: string): Point[] {
  const id = folderId(root);
  const formerPaths = id ? pathsOf(id).filter((path) => path !== root) : [];
  // Some other folder may have stood at a former path, before or since.
  const former = [...new Set(formerPaths)].flatMap(pointsAt).filter(({ rootId = id }) => rootId === id);
  const points = [...pointsAt(root), ...former.map((point) => ({ ...point, root }))];
  return points.sort((one, other) => other.at - one.at);
}

function pointsAt(root: string): Point[] {
  return archivesOf(root).flatMap((folder) => {
    const archive = new Archive(folder);
    const running = isInUse(folder) ? undefined : unlessMissing(() => readFileSync(join(folder, RUNNING), "utf8"));
    const records = readLines(join(folder, POINTS)).flatMap(
      (line) => (parseJson(line) as PointRecord | undefined) ?? [],
    );
    const ends = readEnds(folder);
    // After a power cut, a record may speak of lines that never reached the disk. The log is measured last,
    // since another Pi may be adding to both.
    const logBytes = ignoring(["ENOENT"], () => lengthOfWholeLines(join(folder, TREE))) ?? 0;
    return records.map((record) => {
      const endBytes = record.endBytes ?? ends.get(record.id);
      return {
        ...record,
        endBytes: endBytes !== undefined && endBytes <= logBytes ? endBytes : undefined,
        archive,
        cutShort: record.id === running && record.treeBytes <= logBytes,
      };
    });
  });
}

/** Zeros end a line too, since a power cut may leave them in the place of a line break and what followed it. */
const readLines = (file: string): string[] =>
  ignoring(["ENOENT"], () => readFileSync(file, "utf8").split(/[\n\0]+/)) ?? [];

/** The length of a file up to and with its last line break. */
function lengthOfWholeLines(file: string): number {
  const fd = openSync(file, "r");
  try {
    const block = Buffer.allocUnsafe(TAIL_BYTES);
    for (let end = fstatSync(fd).size; end > 0; end -= TAIL_BYTES) {
      const start = Math.max(0, end - TAIL_BYTES);
      const lastBreak = block.subarray(0, readSync(fd, block, 0, end - start, start)).lastIndexOf("\n");
      if (lastBreak >= 0) return start + lastBreak + 1;
    }
    return 0;
  } finally {
    closeSync(fd);
  }
}

/** The tree after so many bytes of an archive's log. */
export function* readTree(folder: string, bytes = Infinity): Steps<Map<string, Entry>> {
  const tree = new Map<string, Entry>();
  if (bytes > 0) yield* replay(join(folder, TREE), bytes, tree);
  return tree;
}

/** What a log's lines between two of its lengths say of each path. A path that has gone has no entry. */
export function readUpdates(folder: string, fromBytes: number, toBytes: number): Map<string, Entry | undefined> {
  const file = join(folder, TREE);
  const updates = new Map<string, Entry | undefined>();
  let bytes = 0;
  for (const line of wholeLines(file)) {
    if (bytes >= toBytes) break;
    const pairs = bytes >= fromBytes ? pairsIn(line, file) : [];
    for (const [path, entry] of pairs) updates.set(path, entry ?? undefined);
    bytes += line.length;
  }
  if (bytes < toBytes) throw damaged(`${file} has been cut short`);
  return updates;
}

interface Note {
  path: string;
  entry: Entry | undefined;
  /** The length of the log with this note in it. */
  bytes: number;
}

/** All that an archive's log says of these paths, oldest first. */
export function* readNotes(folder: string, paths: ReadonlySet<string>): Steps<Note[]> {
  const file = join(folder, TREE);
  const notes: Note[] = [];
  let bytes = 0;
  for (const line of wholeLines(file)) {
    bytes += line.length;
    for (const [path, entry] of pairsIn(line, file)) {
      if (paths.has(path)) notes.push({ path, entry: entry ?? undefined, bytes });
    }
    yield;
  }
  return notes;
}

/** Applies a log's whole lines to a tree, and returns how much that was. */
function* replay(
  file: string,
  bytes: number,
  tree: Map<string, Entry> | PackedTree,
): Steps<{ bytes: number; pairs: number }> {
  const done = { bytes: 0, pairs: 0 };
  for (const line of wholeLines(file)) {
    if (done.bytes >= bytes) break;
    const pairs = pairsIn(line, file);
    for (const [path, entry] of pairs) {
      if (entry) tree.set(path, entry);
      else tree.delete(path);
    }
    done.bytes += line.length;
    done.pairs += pairs.length;
    yield;
  }
  if (bytes !== Infinity && done.bytes < bytes) throw damaged(`${file} has been cut short`);
  return done;
}

function pairsIn(line: Buffer, file: string): [string, Entry | null][] {
  const pairs = parseJson(line.toString()) as [string, Entry | null][] | undefined;
  if (!pairs) throw damaged(`${file} is damaged`);
  return pairs;
}

/** Each with its break, and good only until the next is taken. The log of a large tree is not held in memory whole. */
function* wholeLines(file: string): Generator<Buffer> {
  const fd = openSync(file, "r");
  try {
    let buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    for (let position = 0; ; ) {
      const read = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, position));
      let start = 0;
      for (let end = read.indexOf("\n"); end >= 0; start = end + 1, end = read.indexOf("\n", start)) {
        yield read.subarray(start, end + 1);
      }
      if (read.length < buffer.length) return;
      if (start === 0) buffer = Buffer.allocUnsafeSlow(2 * buffer.length);
      position += start;
    }
  } finally {
    closeSync(fd);
  }
}
