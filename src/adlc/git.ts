import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onDisk } from "../common/file-names.ts";
import { unlessMissing } from "../common/files.ts";
import { messageOf } from "../common/text.ts";
import { readObjects } from "../git/objects.ts";
import { findRepository } from "../git/repository.ts";
import { git, gitBytes, gitFailure } from "../git/run.ts";
import { splitNames } from "../git/status.ts";
import type { CommandContext } from "./cli/types.ts";
import { AdlcError } from "./errors.ts";

export type Checkout = Pick<CommandContext, "root" | "env" | "signal">;

/** A file on one side of a comparison. In the worktree, `id` may be all zeros. */
export interface Blob {
  mode: string;
  id: string;
}

export interface Change {
  path: string;
  /** Differs from `path` for a renamed file. */
  from: string;
  before: Blob | undefined;
  after: Blob | undefined;
}

export const SUBMODULE = "160000";
export const TRUNKS = ["main", "master", "origin/main", "origin/master"];
/** For a team whose trunk has another name, such as develop. */
export const ORIGINS_DEFAULT = "origin/HEAD";
export const TRUNK_REFS = [...TRUNKS, ORIGINS_DEFAULT].map((name) =>
  name.includes("/") ? `refs/remotes/${name}` : `refs/heads/${name}`,
);
const LIMITS = { timeoutMs: 120_000, maxOutputBytes: 2 ** 30 };

export const checkoutAt = (root: string): Checkout => ({ root, env: process.env, signal: undefined });

export const isUnhashed = ({ id }: Blob): boolean => /^0+$/.test(id);

export async function askGit({ root, env, signal }: Checkout, args: string[], input?: Uint8Array): Promise<Buffer> {
  requireRepository(root);
  const result = await gitBytes(args, { cwd: root, env, signal, input, ...LIMITS });
  if (!result.ok) throw new AdlcError("GIT_FAILED", gitFailure(result).message);
  return result.stdout;
}

function requireRepository(root: string): void {
  if (!findRepository(root)) throw new AdlcError("NOT_A_REPOSITORY", `${root} is not in a git repository`);
}

export const listFiles = async (checkout: Checkout, ...flags: string[]): Promise<string[]> =>
  splitNames(await askGit(checkout, ["ls-files", "-z", ...flags]));

export const untrackedFiles = (checkout: Checkout): Promise<string[]> =>
  listFiles(checkout, "--others", "--exclude-standard");

/** The one line that git prints, or nothing if it has no answer. */
export async function lookUp({ root, env, signal }: Checkout, args: string[]): Promise<string | undefined> {
  requireRepository(root);
  const result = await git(args, { cwd: root, env, signal });
  if (!result.ok && result.failure !== "nonzero_exit") throw new AdlcError("GIT_FAILED", result.message);
  return result.ok ? result.stdout.trim() : undefined;
}

/** What git takes a name for, which is by default an id. `words` are any options and then the name. */
export const resolveName = (checkout: Checkout, ...words: string[]): Promise<string | undefined> =>
  lookUp(checkout, ["rev-parse", "--verify", "--quiet", ...words]);

export async function commitOf(checkout: Checkout, ref: string): Promise<string> {
  const commit = await resolveName(checkout, "--end-of-options", `${ref}^{commit}`);
  if (commit) return commit;
  throw new AdlcError("INVALID_BASE", `'${ref}' is not a commit here. A shallow clone may have to fetch it`);
}

export const mergeBasesWith = async (checkout: Checkout, ref: string): Promise<string[]> =>
  (await lookUp(checkout, ["merge-base", "--all", "--end-of-options", "HEAD", ref]))?.split("\n") ?? [];

/** Where this branch left `ref`, or the trunk: what the trunk did since then is not this branch's change. */
export async function baseOf(checkout: Checkout, ref: string | undefined): Promise<string> {
  if (ref !== undefined) return (await mergeBasesWith(checkout, ref))[0] ?? commitOf(checkout, ref);
  for (const trunk of [...TRUNKS, ORIGINS_DEFAULT]) {
    // A branch that took in origin's trunk is ahead of the local one. Given several, git answers with the newest fork.
    const [withDefault, withOrigin, [alone]] = await Promise.all([
      lookUp(checkout, ["merge-base", "HEAD", trunk, `origin/${trunk}`, ORIGINS_DEFAULT]),
      lookUp(checkout, ["merge-base", "HEAD", trunk, `origin/${trunk}`]),
      mergeBasesWith(checkout, trunk),
    ]);
    const base = withDefault ?? withOrigin ?? alone;
    if (base) return base;
  }
  throw new AdlcError("INVALID_BASE", `HEAD shares no history with ${TRUNKS.join(", ")}: give --base`);
}

/** `sides` is what `git diff` takes: a commit, two, or `--cached` and one. */
export async function changesBetween(checkout: Checkout, ...sides: string[]): Promise<Change[]> {
  const flags = ["--raw", "-z", "--no-abbrev", "--find-renames", "--relative"];
  const fields = splitNames(await askGit(checkout, ["diff", ...flags, ...sides, "--"])).values();
  const blob = (mode = "", id = ""): Blob | undefined => (/^0+$/.test(mode) ? undefined : { mode, id });
  return Array.from(fields, (record) => {
    const [oldMode, newMode, oldId, newId, status = ""] = record.slice(1).split(" ");
    const from = fields.next().value ?? "";
    const path = /^[RC]/.test(status) ? (fields.next().value ?? "") : from;
    return { path, from, before: blob(oldMode, oldId), after: blob(newMode, newId) };
  });
}

/** Committed, uncommitted and untracked changes together. The search for untracked files does not wait for the base. */
export async function worktreeChanges(checkout: Checkout, base: string | Promise<string>): Promise<Change[]> {
  const findTracked = async (): Promise<Change[]> => changesBetween(checkout, await base);
  const [tracked, untracked] = await Promise.all([findTracked(), untrackedFiles(checkout)]);
  const after = { mode: "100644", id: "0" };
  return [...tracked, ...untracked.map((path) => ({ path, from: path, before: undefined, after }))];
}

/** `git diff` does not look at a file that is marked assume-unchanged or skip-worktree. `within` narrows the search. */
export async function unwatchedChanges(checkout: Checkout, base: string, within: string[] = []): Promise<Change[]> {
  const listing = await listFiles(checkout, "-v", "--", ...within.map((path) => `:(literal)${path}`));
  const marked = listing.filter((line) => /^[a-zS]/.test(line));
  if (marked.length === 0) return [];
  const tree = await treeOf(checkout, base);
  // A sparse checkout leaves skip-worktree files out on purpose.
  const present = marked.filter((line) => line[0] === "h" || readWorktreeFile(checkout.root, line.slice(2)));
  const paths = present.map((line) => line.slice(2));
  const blobs = await readBlobs(
    checkout,
    paths.map((path) => tree.get(path)),
  );
  return paths.flatMap((path) => {
    const [before, content] = [tree.get(path), readWorktreeFile(checkout.root, path)];
    if (content && blobs.get(before?.id ?? "")?.equals(content)) return [];
    return { path, from: path, before, after: content && { mode: before?.mode ?? "100644", id: "0" } };
  });
}

export async function treeOf(checkout: Checkout, commit: string, ...paths: string[]): Promise<Map<string, Blob>> {
  const listing = splitNames(await askGit(checkout, ["ls-tree", "-r", "-z", commit, "--", ...paths]));
  return new Map(
    listing.map((line) => {
      const [mode = "", , id = ""] = line.split(/[ \t]/, 3);
      return [line.slice(line.indexOf("\t") + 1), { mode, id }];
    }),
  );
}

/** The content of each blob by its id, in one call. */
export async function readBlobs(checkout: Checkout, blobs: (Blob | undefined)[]): Promise<Map<string, Buffer>> {
  const ids = new Set(blobs.flatMap((blob) => (blob && blob.mode !== SUBMODULE && !isUnhashed(blob) ? [blob.id] : [])));
  if (ids.size === 0) return new Map();
  const { root, env, signal } = checkout;
  requireRepository(root);
  const objects = await readObjects(ids, { cwd: root, env, signal, ...LIMITS }).catch((error) => {
    throw new AdlcError("GIT_FAILED", messageOf(error));
  });
  const contents = new Map(objects.map(({ id, content }) => [id, content]));
  const lacking = [...ids].find((id) => !contents.has(id));
  if (lacking) throw new AdlcError("GIT_FAILED", `This clone lacks the object ${lacking}`);
  return contents;
}

/** What git would store for a path: a file's bytes or a link's target. */
export function readWorktreeFile(root: string, path: string): Buffer | undefined {
  const absolute = onDisk(join(root, path));
  const stats = unlessMissing(() => lstatSync(absolute));
  if (stats?.isSymbolicLink()) return readlinkSync(absolute, "buffer");
  return stats?.isFile() ? readFileSync(absolute) : undefined;
}
