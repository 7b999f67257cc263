// Objects are not flushed, so a power cut can leave one in the pool with its whole length and zeros for content.
// No save may rely on an object from before the machine started until it has been read again.
import { rmSync, type Stats, utimesSync } from "node:fs";
import { basename, extname } from "node:path";
import { ignoring, UNREADABLE } from "../common/files.ts";
import { bootTime } from "../common/liveness.ts";
import { hashFile, SHRANK } from "./content.ts";
import { statsOf } from "./entry.ts";
import { CANNOT_WRITE, succeeds } from "./errors.ts";
import { finish } from "./steps.ts";

/** The check holds up the event loop, so larger content is saved anew instead. */
const LARGEST_CHECKED_BYTES = 128 * 2 ** 20;
const bootedAt = bootTime();

/** Returns the object's stats if it can be trusted. Otherwise deletes it from the pool, so a new copy can take its name. */
export function checkOrEvict(file: string): Stats | undefined {
  const stats = statsOf(file);
  if (!stats || stats.mtimeMs >= bootedAt) return stats;
  if (!isProvedWhole(file, stats.size)) {
    succeeds(CANNOT_WRITE, () => rmSync(file));
    return undefined;
  }
  // The new date spares every other Pi the check.
  succeeds(CANNOT_WRITE, () => utimesSync(file, new Date(), new Date()));
  return stats;
}

/** Whether the content matches the hash in its name. Parts and chunk lists have a suffix, and cannot be checked. */
function isProvedWhole(file: string, size: number): boolean {
  if (extname(file) !== "" || size > LARGEST_CHECKED_BYTES) return false;
  return ignoring([...UNREADABLE, SHRANK], () => finish(hashFile(file, { size }))) === basename(file);
}
