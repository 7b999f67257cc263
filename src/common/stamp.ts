import { statSync } from "node:fs";
import { errorCode } from "./files.ts";

/** Differs whenever the file does, since no program can set a ctime. It is empty for a missing file. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "";
  } catch (error) {
    return errorCode(error) === "ENOTDIR" ? "" : `${errorCode(error)}`;
  }
}
