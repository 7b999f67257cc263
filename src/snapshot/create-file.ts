// Makes a saved file or link anew, under a draft's name beside its place.
import { chmodSync, constants, copyFileSync, linkSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { onDisk } from "../common/file-names.ts";
import { hasEnded } from "../common/liveness.ts";
import type { Archive } from "./archive.ts";
import { type ChunkList, type Content, chunksOf, writeChunks } from "./chunks.ts";
import { hashFile } from "./content.ts";
import { type Entry, namesIn } from "./entry.ts";
import { CANNOT_WRITE, damaged, succeeds } from "./errors.ts";
import { contentFile } from "./git-files.ts";
import { archiveName } from "./layout.ts";
import { savedOriginal } from "./originals.ts";
import { finish } from "./steps.ts";

const DRAFT = /^\.pi-tether-(\d{13})-(\d+)-\w*\.tmp$/;
const DRAFT_LIFE_MS = 60_000;

export type Source =
  { original: string } | { chunks: ChunkList; content: Content } | { file: string; content: Content };

/** Where the archive has what belongs at `file`. Throws if it has nothing. */
export function findSource(file: string, path: string, entry: Entry, archive: Archive): Source {
  const original = savedOriginal(file, entry, archive);
  if (original) return { original };
  const content = entry.lastCopy ?? entry;
  if (archive.holds(content)) return { file: archive.objectPath(content.hash as string), content };
  const chunks = chunksOf(archive, content);
  return chunks ? { chunks, content } : { file: contentFile(archive, path, entry), content: entry };
}

/** Makes at `place` what belongs at `file`. */
export function createFile(place: string, file: string, path: string, entry: Entry, archive: Archive): void {
  if (entry.type === "link") return void symlinkSync(onDisk(entry.target as string), onDisk(place));
  const source = findSource(file, path, entry, archive);
  if ("original" in source) linkSync(source.original, onDisk(place));
  else if ("chunks" in source) finish(writeChunks(place, archive, source.chunks));
  else copyFileSync(source.file, onDisk(place), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  if ("content" in source) checkContent(place, source.content, entry);
  chmodSync(onDisk(place), entry.mode);
}

/** A power cut can leave an object with its whole length, and zeros where its content was not yet written. */
function checkContent(place: string, { hash, size }: Content, entry: Entry): void {
  const isWhole = hash === undefined || finish(hashFile(place, { ...entry, size })) === hash;
  if (!isWhole) throw damaged("its saved content is damaged");
}

export const draftBeside = (file: string): string => `${dirname(file)}/.pi-tether-${archiveName()}.tmp`;

/** Whether another Pi is about to rename this into place. The name alone cannot hide a file for long. */
export function isDraftInUse(name: string): boolean {
  const madeAt = DRAFT.exec(name)?.[1];
  return madeAt !== undefined && Math.abs(Date.now() - Number(madeAt)) < DRAFT_LIFE_MS;
}

/** Removes what a restore that was killed has left in a folder. */
export function removeDeadDrafts(folder: string): void {
  for (const name of namesIn(folder)) {
    const [, madeAt, pid] = DRAFT.exec(name) ?? [];
    const isDead = pid !== undefined && hasEnded(Number(pid), new Date(Number(madeAt)).toISOString());
    if (isDead) succeeds(CANNOT_WRITE, () => rmSync(onDisk(`${folder}/${name}`)));
  }
}
