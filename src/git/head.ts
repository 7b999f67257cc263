import { readFileSync } from "node:fs";
import { attempt } from "../common/files.ts";
import type { Repository } from "./repository.ts";

const read = (path: string): string | undefined => attempt(() => readFileSync(path, "utf8").trim());

/** The full name of the branch that is checked out. Undefined on a detached HEAD. */
export const headRef = (gitDir: string): string | undefined => read(`${gitDir}/HEAD`)?.match(/^ref: (.+)/)?.[1];

/** The commit at HEAD, read without a spawn. Undefined before the first one. */
export function headCommit({ gitDir, commonDir }: Repository): string | undefined {
  const ref = headRef(gitDir);
  if (!ref) return read(`${gitDir}/HEAD`);
  const packed = (): string | undefined =>
    read(`${commonDir}/packed-refs`)
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`))
      ?.split(" ")[0];
  return read(`${commonDir}/${ref}`) ?? packed();
}
