import type { Stats } from "node:fs";
import { changedAt, type Entry, inodeOf, stampFrom } from "./entry.ts";

// Where each field lies in a record. The hash comes first.
const HASH_BYTES = 20;
const [MODE, SIZE, INODE, CHANGED_AT] = [20, 24, 32, 40];
const RECORD_BYTES = 48;
const FIRST_RECORDS = 1024;
/** Room that is not used yet takes no memory, while each outgrown buffer does until it is collected. */
const GROWTH_FACTOR = 4;

/**
 * A tree's entries by path. Nearly all of a large tree are committed files, and those are kept as records in one buffer:
 * as objects they would take five times the memory.
 */
export class PackedTree {
  /** A number is where the path's record starts. */
  readonly #entries = new Map<string, Entry | number>();
  readonly #freeRecords: number[] = [];
  #records = Buffer.allocUnsafeSlow(FIRST_RECORDS * RECORD_BYTES);
  #usedBytes = 0;

  get size(): number {
    return this.#entries.size;
  }

  get(path: string): Entry | undefined {
    const entry = this.#entries.get(path);
    return typeof entry === "number" ? this.#unpack(entry) : entry;
  }

  /** The hash of a committed file, if it has not been touched since. Far cheaper than to compare entries. */
  hashIfUntouched(path: string, stats: Stats): string | undefined {
    const start = this.#entries.get(path);
    if (typeof start !== "number") return undefined;
    const records = this.#records;
    const isUntouched =
      this.#recordHasStamp(start, stats) &&
      records.readDoubleLE(start + SIZE) === stats.size &&
      records.readUInt32LE(start + MODE) === (stats.mode & 0o7777);
    return isUntouched ? records.toString("hex", start, start + HASH_BYTES) : undefined;
  }

  /** Far cheaper than to get the entry. */
  hasStamp(path: string, stats: Stats): boolean {
    const entry = this.#entries.get(path);
    return typeof entry === "number" ? this.#recordHasStamp(entry, stats) : entry?.stamp === stampFrom(stats);
  }

  set(path: string, entry: Entry): void {
    this.#free(path);
    const isCommitted = entry.held === "blob" && entry.hash?.length === 2 * HASH_BYTES;
    const fitsRecord = isCommitted && !entry.racy && !entry.ignored;
    this.#entries.set(path, fitsRecord ? this.#pack(entry) : entry);
  }

  delete(path: string): void {
    this.#free(path);
    this.#entries.delete(path);
  }

  keys(): MapIterator<string> {
    return this.#entries.keys();
  }

  *files(): Generator<string> {
    for (const [path, entry] of this.#entries) if (typeof entry === "number" || entry.type === "file") yield path;
  }

  *[Symbol.iterator](): Generator<[string, Entry]> {
    for (const [path, entry] of this.#entries) yield [path, typeof entry === "number" ? this.#unpack(entry) : entry];
  }

  #recordHasStamp(start: number, { ino, ctimeMs }: Stats): boolean {
    const records = this.#records;
    return records.readDoubleLE(start + INODE) === ino && records.readDoubleLE(start + CHANGED_AT) === ctimeMs;
  }

  #pack(entry: Entry): number {
    const start = this.#freeRecords.pop() ?? this.#addRecord();
    this.#records.write(entry.hash as string, start, "hex");
    this.#records.writeUInt32LE(entry.mode, start + MODE);
    this.#records.writeDoubleLE(entry.size, start + SIZE);
    this.#records.writeDoubleLE(inodeOf(entry), start + INODE);
    this.#records.writeDoubleLE(changedAt(entry), start + CHANGED_AT);
    return start;
  }

  #unpack(start: number): Entry {
    const records = this.#records;
    return {
      type: "file",
      mode: records.readUInt32LE(start + MODE),
      size: records.readDoubleLE(start + SIZE),
      stamp: `${records.readDoubleLE(start + INODE)}:${records.readDoubleLE(start + CHANGED_AT)}`,
      hash: records.toString("hex", start, start + HASH_BYTES),
      held: "blob",
    };
  }

  #addRecord(): number {
    if (this.#usedBytes === this.#records.length) {
      const larger = Buffer.allocUnsafeSlow(GROWTH_FACTOR * this.#records.length);
      this.#records.copy(larger);
      this.#records = larger;
    }
    this.#usedBytes += RECORD_BYTES;
    return this.#usedBytes - RECORD_BYTES;
  }

  #free(path: string): void {
    const entry = this.#entries.get(path);
    if (typeof entry === "number") this.#freeRecords.push(entry);
  }
}
