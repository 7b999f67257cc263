// A repository's own files are saved like any others, except for its objects, which are linked.
import { linkSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { onDisk } from "../common/file-names.ts";
import { writeAtomically } from "../common/files.ts";
import { readObjects } from "../git/objects.ts";
import type { Archive } from "./archive.ts";
import { CHUNKED_BYTES, type ChunkList, ChunkReader, chunksOf, writeChunks } from "./chunks.ts";
import { type Entry, statsOf } from "./entry.ts";
import { CANNOT_LINK, damaged, succeeds } from "./errors.ts";
import { GIT } from "./layout.ts";
import { finish } from "./steps.ts";

const OBJECT = /\/(objects\/(?:[\da-f]{2}\/(?:[\da-f]{2}\/)?[\da-f]{38,64}|pack\/[a-z]+-[\da-f]{40,64}\.[a-z]+))$/;
const TEMPORARY = /\.lock$|\/objects\/(?:.*\/)?(?:tmp_|\.tmp-)[^/]*$|\/gc\.pid$/;
const BATCH_BYTES = 32 * 2 ** 20;

/** The only absolute paths that a tracker follows are git directories that lie apart from their worktree. */
export const isGitPath = (path: string): boolean => /^\/|(?:^|\/)\.git(?:\/|$)/.test(path);

/** For a file that is named by its content, its path in a git directory. */
export const objectName = (path: string): string | undefined => (isGitPath(path) ? OBJECT.exec(path)?.[1] : undefined);

/** Locks and drafts in a git directory. Bringing one back would only wedge git. */
export const isTemporary = (path: string): boolean => TEMPORARY.test(path);

export const hasObject = (name: string, archive: Archive): boolean =>
  statsOf(join(archive.folder, GIT, name)) !== undefined;

/** Adds an object to the archive's own git directory. False if the file system will not link it. */
export function linkObject(file: string, name: string, size: number, archive: Archive): boolean {
  const place = archive.place(`${GIT}/${name}`);
  if (statsOf(place)?.size === size) return true;
  const link = (): boolean => succeeds(CANNOT_LINK, () => linkSync(onDisk(file), place));
  if (link()) return true;
  mkdirSync(dirname(place), { recursive: true });
  rmSync(place, { force: true });
  return link();
}

/** The file in the archive that has this content. Chunks are joined for it. Throws if there is none. */
export function contentFile(archive: Archive, path: string, entry: Entry): string {
  if (archive.holds(entry)) return archive.objectPath(entry.hash as string);
  const chunks = chunksOf(archive, entry);
  if (chunks) return joinChunks(archive, entry, chunks);
  const linked = join(archive.folder, GIT, objectName(path) ?? "");
  if (entry.held === "link" && statsOf(linked)?.size === entry.size) return linked;
  if (entry.held === "original") throw damaged("it was too large to copy, and has been written over");
  throw damaged(entry.held ? "its saved content is missing or damaged" : "its content could not be saved");
}

function joinChunks(archive: Archive, { hash, size }: Entry, chunks: ChunkList): string {
  const draft = archive.draft();
  try {
    finish(writeChunks(draft, archive, chunks));
    archive.adopt(draft, hash as string, size);
    return archive.objectPath(hash as string);
  } finally {
    rmSync(draft, { force: true });
  }
}

export async function readContent(archive: Archive, path: string, entry: Entry): Promise<Buffer> {
  await unpackBlobs(archive, [entry]);
  const chunks = entry.size > CHUNKED_BYTES ? chunksOf(archive, entry) : undefined;
  return chunks
    ? new ChunkReader(archive, chunks).read(0, entry.size)
    : readFileSync(contentFile(archive, path, entry));
}

/** A link shares what is written through any of its names, so a spare copy, where there is one, takes its place. */
export function mendObjects(archive: Archive, tree: ReadonlyMap<string, Entry>): void {
  for (const [path, entry] of tree) {
    const name = entry.held === "link" && entry.hash && objectName(path);
    if (!name || !archive.holds(entry)) continue;
    rmSync(join(archive.folder, GIT, name), { force: true });
    linkObject(archive.objectPath(entry.hash as string), name, entry.size, archive);
  }
}

/** Makes copies of what the archive holds only as git blobs. It needs nothing of the repository. */
export async function unpackBlobs(archive: Archive, entries: Iterable<Entry | undefined>): Promise<void> {
  let batch = new Set<string>();
  let bytes = 0;
  for (const entry of entries) {
    if (entry?.held !== "blob" || batch.has(entry.hash as string) || archive.holds(entry)) continue;
    batch.add(entry.hash as string);
    bytes += entry.size + 64;
    if (bytes < BATCH_BYTES) continue;
    await unpackBatch(archive, batch);
    [batch, bytes] = [new Set(), 0];
  }
  if (batch.size > 0) await unpackBatch(archive, batch);
}

async function unpackBatch(archive: Archive, hashes: Set<string>): Promise<void> {
  const cwd = archive.place(GIT);
  mkdirSync(join(cwd, "refs"), { recursive: true });
  // A full disk or a kill must not leave an empty one, with which git would refuse the folder for good.
  if (!statsOf(join(cwd, "HEAD"))?.size) writeAtomically(join(cwd, "HEAD"), "ref: refs/heads/none\n");
  // If git met a damaged object, the blobs that it did not give are reported one by one when they are wanted.
  const blobs = await readObjects(hashes, { cwd, bare: true, timeoutMs: 600_000 });
  for (const { id, content } of blobs) archive.add(id, content);
}
