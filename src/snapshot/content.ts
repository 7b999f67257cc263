import { createHash } from "node:crypto";
import { closeSync, constants, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { onDisk } from "../common/file-names.ts";
import type { Archive } from "./archive.ts";
import type { Entry } from "./entry.ts";
import type { Steps } from "./steps.ts";

/** A pipe or link that took the file's place must neither block us nor lead elsewhere. */
export const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
const chunk = Buffer.allocUnsafeSlow(2 ** 20);

export const SHRANK = "ERR_FILE_SHRANK";
export const shrank = (): Error => Object.assign(new Error("it shrank while it was being read"), { code: SHRANK });

/** Git's id for the first `size` bytes, or for a small file that has shrunk, for those that are left. */
export function* hashFile(file: string, entry: Pick<Entry, "size">, copyTo?: number): Steps<string> {
  const fd = openSync(onDisk(file), READ_FLAGS);
  try {
    if (entry.size <= chunk.length) entry.size = readSync(fd, chunk, 0, entry.size, 0);
    const digest = createHash("sha1").update(`blob ${entry.size}\0`);
    for (let done = 0; done < entry.size; ) {
      if (done > 0) yield;
      const wanted = Math.min(chunk.length, entry.size - done);
      const count = entry.size <= chunk.length ? wanted : readSync(fd, chunk, 0, wanted, done);
      if (count === 0) throw shrank();
      digest.update(chunk.subarray(0, count));
      if (copyTo !== undefined) writeFileSync(copyTo, chunk.subarray(0, count));
      done += count;
    }
    return digest.digest("hex");
  } finally {
    closeSync(fd);
  }
}

/** Sees that the archive has a file's content, and notes that in the entry. Links and folders need nothing. */
export function* saveContent(file: string, entry: Entry, archive: Archive): Steps {
  if (entry.type !== "file") return;
  entry.hash ??= yield* hashFile(file, entry);
  if (!archive.holds(entry)) {
    const draft = archive.draft();
    const fd = openSync(draft, "wx", 0o400);
    try {
      // Hashed as it is copied, so the name fits the content even if the file has changed since.
      entry.hash = yield* hashFile(file, entry, fd);
      archive.adopt(draft, entry.hash, entry.size);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    } finally {
      closeSync(fd);
    }
  }
  entry.held = "copy";
}
