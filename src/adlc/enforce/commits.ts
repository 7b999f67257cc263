import { readFileSync } from "node:fs";
import { attempt } from "../../common/files.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { gitBytes } from "../../git/run.ts";
import { splitNames } from "../../git/status.ts";
import { listNames, type Report, someNames } from "./report.ts";
import type { Rules } from "./rules.ts";

/** The commit at HEAD, read without a spawn because every command asks twice. */
export function headOf(root: string): string | undefined {
  const repository = findRepository(root);
  if (!repository) return undefined;
  const read = (path: string): string | undefined => attempt(() => readFileSync(path, "utf8").trim());
  const head = read(`${repository.gitDir}/HEAD`);
  const ref = head?.match(/^ref: (.+)/)?.[1];
  if (!ref) return head;
  const packed = (): string | undefined =>
    read(`${repository.commonDir}/packed-refs`)
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`))
      ?.split(" ")[0];
  return read(`${repository.commonDir}/${ref}`) ?? packed();
}

/** The absolute paths that differ. None if git cannot say, as for a revision that does not exist yet. */
export async function differing(repository: Repository, ...revisions: string[]): Promise<string[]> {
  const result = await gitBytes(["diff", "--name-only", "-z", "--no-renames", "--no-relative", ...revisions, "--"], {
    cwd: repository.root,
  });
  return result.ok ? splitNames(result.stdout).map((name) => `${repository.root}/${name}`) : [];
}

/** Call once the worktree is put back. Committing a rail as it is frozen is fine. History is never rewritten. */
export async function reportCommitted(rules: Rules, headBefore: string | undefined): Promise<Report[]> {
  const head = headOf(rules.root);
  const repository = head !== headBefore && findRepository(rules.root);
  if (!repository || !head || !headBefore) return [];
  const moved = new Set((await differing(repository, headBefore, head)).filter((path) => rules.railOf(path)));
  if (moved.size === 0) return [];
  const names = (await differing(repository, head)).filter((path) => moved.has(path)).map((path) => rules.nameOf(path));
  if (names.length === 0) return [];
  const text = `ADLC: the change to frozen rails is committed too, at ${head.slice(0, 12)}: ${listNames(names)}. History was left alone. Commit these files as they now are in the worktree, and tell the operator.`;
  return [
    { text, event: { type: "rail-committed", detail: { paths: someNames(names), commit: head } }, isError: true },
  ];
}
