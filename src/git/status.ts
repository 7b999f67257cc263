import { decodeName } from "../common/file-names.ts";
import type { RunResult } from "../supervisor/types.ts";
import { type GitOptions, gitBytes } from "./run.ts";

export interface StatusEntry {
  /** Git's two letters, index then worktree: " M", "A ", "??", "!!" and so on. */
  code: string;
  /** From the top of the worktree. A folder that is listed whole ends in "/". */
  path: string;
  /** Where a renamed or copied file came from. */
  from?: string;
}

export interface StatusOptions extends GitOptions {
  /** Taken literally. Each is absolute or relative to `cwd`. */
  paths?: readonly string[];
  untracked?: "no" | "normal" | "all";
  ignored?: boolean;
  /** Makes the first entry git's branch line, with the code "##". */
  branch?: boolean;
}

/** `entries` is empty unless the result is `ok`. */
export async function gitStatus(options: StatusOptions): Promise<RunResult<Buffer> & { entries: StatusEntry[] }> {
  const { paths = [], untracked = "normal", ignored, branch, ...rest } = options;
  const flags = [
    "-z",
    branch ? "--branch" : "--no-branch",
    `--untracked-files=${untracked}`,
    ...(ignored ? ["--ignored=matching"] : []),
  ];
  const result = await gitBytes(["status", ...flags, "--", ...paths.map((path) => `:(literal)${path}`)], rest);
  return { ...result, entries: result.ok ? parseStatus(splitNames(result.stdout)) : [] };
}

/** The fields of any `-z` output. */
export const splitNames = (output: Buffer): string[] => decodeName(output).split("\0").slice(0, -1);

function parseStatus(fields: string[]): StatusEntry[] {
  const entries: StatusEntry[] = [];
  const rest = fields.values();
  for (const field of rest) {
    const entry = { code: field.slice(0, 2), path: field.slice(3) };
    entries.push(/[RC]/.test(entry.code) ? { ...entry, from: rest.next().value } : entry);
  }
  return entries;
}
