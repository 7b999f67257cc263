import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { onDisk } from "../common/file-names.ts";
import type { Archive } from "./archive.ts";
import { BLOCK, BlockFinder, isZeros } from "./block-finder.ts";
import {
  addChunkList,
  CHUNKED_BYTES,
  type Chunk,
  type ChunkList,
  ChunkReader,
  type Content,
  chunksOf,
  findChunks,
  HOLE,
} from "./chunks.ts";
import { READ_FLAGS, saveContent, shrank } from "./content.ts";
import type { Entry } from "./entry.ts";
import { archiveName } from "./layout.ts";
import type { Steps } from "./steps.ts";

const WINDOW_BYTES = 2 ** 20;
/** Past this many times a file's size, the objects that it draws on are mostly dead weight, and it is stored anew. */
const MOST_WEIGHT = 3;

/** Like `saveContent`, but of a large file it stores only what an earlier version lacks, and no holes. */
export function* saveInChunks(file: string, entry: Entry, archive: Archive, earlier: Content | undefined): Steps {
  if (entry.type !== "file" || entry.size <= CHUNKED_BYTES) return yield* saveContent(file, entry, archive);
  if (!chunksOf(archive, entry)) {
    const draft = archive.draft();
    const fd = openSync(draft, "wx", 0o400);
    try {
      const splitter = new Splitter(fd, finderFor(archive, earlier, entry.size));
      entry.hash = yield* readInto(splitter, file, entry.size);
      if (!chunksOf(archive, entry)) store(archive, entry.hash, draft, splitter);
    } finally {
      closeSync(fd);
      rmSync(draft, { force: true });
    }
  }
  entry.held = "copy";
}

function finderFor(archive: Archive, earlier: Content | undefined, size: number): BlockFinder | undefined {
  const list = earlier && findChunks(archive, earlier);
  if (!list) return undefined;
  const weight = list.objects.reduce((sum, object) => sum + object.size, 0);
  return weight <= MOST_WEIGHT * size ? new BlockFinder(new ChunkReader(archive, list)) : undefined;
}

/** Returns git's id for the bytes that were read, so the name fits the content even if the file has changed since. */
function* readInto(splitter: Splitter, file: string, size: number): Steps<string> {
  const digest = createHash("sha1").update(`blob ${size}\0`);
  const buffer = Buffer.allocUnsafeSlow(Math.min(WINDOW_BYTES, size));
  const fd = openSync(onDisk(file), READ_FLAGS);
  try {
    for (let done = 0; done < size; ) {
      const window = buffer.subarray(0, readSync(fd, buffer, 0, Math.min(buffer.length, size - done), done));
      if (window.length === 0) throw shrank();
      digest.update(window);
      yield* splitter.take(window);
      done += window.length;
      yield;
    }
    return digest.digest("hex");
  } finally {
    closeSync(fd);
  }
}

function store(archive: Archive, hash: string, draft: string, { list, newObject }: Splitter): void {
  const isAllNew = list.chunks.length === 1 && list.objects[0] === newObject;
  if (newObject.size > 0) archive.adopt(draft, isAllNew ? hash : newObject.name, newObject.size);
  if (!isAllNew) addChunkList(archive, hash, list);
}

type StoredObject = ChunkList["objects"][number];

/** Sorts a file's bytes into holes, what the earlier version has, and new bytes, which it writes to one new object. */
class Splitter {
  readonly list: ChunkList = { objects: [], chunks: [] };
  readonly newObject: StoredObject = { name: `${archiveName()}.part`, size: 0 };
  readonly #fd: number;
  readonly #finder: BlockFinder | undefined;
  readonly #places = new Map<StoredObject, number>();
  #unwritten: Buffer[] = [];
  /** Where the next bytes are in the earlier version, unless something has been inserted or cut out. */
  #expected = 0;

  constructor(fd: number, finder: BlockFinder | undefined) {
    this.#fd = fd;
    this.#finder = finder;
  }

  *take(window: Buffer): Steps {
    for (let at = 0; at < window.length; ) {
      const block = window.subarray(at, at + BLOCK);
      if (this.#addKnown(block)) {
        at += block.length;
        continue;
      }
      const moved = this.#finder && (yield* this.#finder.find(window, at));
      const end = moved?.at ?? at + block.length;
      this.#addNew(window.subarray(at, end));
      this.#expected = moved?.earlierStart ?? this.#expected + block.length;
      at = end;
    }
    writeFileSync(this.#fd, Buffer.concat(this.#unwritten));
    this.#unwritten = [];
  }

  /** False if the block is neither a hole nor what was expected. */
  #addKnown(block: Buffer): boolean {
    const finder = this.#finder;
    if (isZeros(block)) {
      this.#add(undefined, 0, block.length);
    } else if (finder?.hasAt(this.#expected, block)) {
      for (const [object, offset, length] of finder.earlier.slice(this.#expected, block.length)) {
        this.#add(finder.earlier.list.objects[object], offset, length);
      }
    } else {
      return false;
    }
    this.#expected += block.length;
    return true;
  }

  #addNew(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#add(this.newObject, this.newObject.size, bytes.length);
    this.newObject.size += bytes.length;
    this.#unwritten.push(bytes);
  }

  /** Without an object, it adds a hole. */
  #add(object: StoredObject | undefined, offset: number, length: number): void {
    const place = object ? this.#placeOf(object) : HOLE;
    const last: Chunk | undefined = this.list.chunks.at(-1);
    const continuesLast = last?.[0] === place && (place === HOLE || last[1] + last[2] === offset);
    if (continuesLast) last[2] += length;
    else this.list.chunks.push([place, offset, length]);
  }

  #placeOf(object: StoredObject): number {
    return this.#places.getOrInsertComputed(object, () => this.list.objects.push(object) - 1);
  }
}
