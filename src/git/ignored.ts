import { dirname, isAbsolute } from "node:path";
import { encodeName } from "../common/file-names.ts";
import { type GitOptions, gitBytes, gitFailure } from "./run.ts";
import { splitNames } from "./status.ts";

const UNANSWERABLE = /beyond a symbolic link|is in submodule|outside repository/;

/**
 * Those of `paths` that git ignores. They need not exist; end a folder that does not in "/". A tracked file is not
 * ignored, nor is a folder that holds one, nor what lies beyond a link or in a submodule. Rejects if git fails.
 */
export async function ignoredPaths(paths: readonly string[], options: GitOptions): Promise<Set<string>> {
  const ignored = new Set<string>();
  for (let rest = paths; rest.length > 0; ) {
    // Without "./", a leading colon would be read as pathspec magic.
    const input = encodeName(rest.map((path) => `${isAbsolute(path) ? "" : "./"}${path}\0`).join(""));
    const args = ["check-ignore", "-z", "--stdin", "--verbose", "--non-matching"];
    const result = await gitBytes(args, { ...options, input });
    const fields = splitNames(result.stdout);
    const answered = Math.floor(fields.length / 4);
    for (const [at, path] of rest.slice(0, answered).entries()) {
      if (/^[^!]/.test(fields[at * 4 + 2] as string)) ignored.add(path);
    }
    if (result.ok || (result.failure === "nonzero_exit" && result.exitCode === 1)) break;
    if (!UNANSWERABLE.test(result.stderr.toString())) throw gitFailure(result);
    // Git gives up at such a path, and would at each of its siblings.
    const folder = dirname(rest[answered] as string);
    rest = rest.slice(answered + 1).filter((path) => folder === "." || dirname(path) !== folder);
  }
  return ignored;
}
