import { hash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { encodeName, onDisk } from "../../common/file-names.ts";
import { unlessMissing } from "../../common/files.ts";
import { repositoryAt } from "../../git/repository.ts";
import { fromRoot } from "../documents.ts";
import { askGit, type Blob, type Checkout, commitOf, listFiles, SUBMODULE, treeOf, untrackedFiles } from "../git.ts";
import { sha256 } from "../hash.ts";

/** Tickets, evidence and lessons are about the work and no part of it. */
export const isBookkeeping = (path: string): boolean =>
  /^\.omo\/evidence\/|^\.adlc\/(?!specs\/|config\.json$)/.test(path);

const digest = (parts: string[]): string => sha256(encodeName(parts.map((part) => `${part}\0`).join("")));

/** Names the content of the worktree. Staging or committing it does not change the name. */
export async function worktreeRevision(checkout: Checkout, artefacts: readonly string[] = []): Promise<string> {
  return revisionOf(await worktreeBlobs(checkout), checkout, artefacts);
}

/** The files of the worktree's revision that git does not track. */
export async function untrackedWork(checkout: Checkout): Promise<Map<string, Blob>> {
  const paths = (await untrackedFiles(checkout)).map((path) => path.replace(/\/$/, ""));
  return hashOnDisk(checkout, workAmong(paths, checkout, []));
}

function revisionOf(files: Map<string, Blob>, checkout: Checkout, artefacts: readonly string[]): string {
  const parts = workAmong(files.keys(), checkout, artefacts).flatMap((path) => {
    const { mode, id } = files.get(path) as Blob;
    return [path, `git-blob:${mode}:${id}`];
  });
  return `git-worktree:${digest(parts)}`;
}

export const isCurrentRevision = async (checkout: Checkout, revision: string, artefacts: string[]): Promise<boolean> =>
  isRevisionOf(checkout, revision, await worktreeBlobs(checkout), artefacts);

/** Also reads upstream's other form, which names the change from a merge-base. */
export async function isRevisionOf(
  checkout: Checkout,
  revision: string,
  after: Map<string, Blob>,
  artefacts: string[] = [],
): Promise<boolean> {
  const base = /^git-change:([0-9a-f]+):/.exec(revision)?.[1];
  if (base === undefined) return revision === revisionOf(after, checkout, artefacts);
  const before = await treeOf(checkout, base);
  const side = (blob: Blob | undefined): string => `${blob?.mode ?? "000000"} ${blob?.id ?? "0".repeat(base.length)}`;
  const parts = workAmong(new Set([...before.keys(), ...after.keys()]), checkout, artefacts)
    .filter((path) => side(before.get(path)) !== side(after.get(path)))
    .map((path) => `${path} ${side(before.get(path))} ${side(after.get(path))}`);
  return revision === `git-change:${base}:${digest(parts.sort())}`;
}

function workAmong(paths: Iterable<string>, { root }: Checkout, artefacts: readonly string[]): string[] {
  const left = new Set(artefacts.map((path) => fromRoot(path, { root, cwd: root })));
  return [...paths].filter((path) => !isBookkeeping(path) && !left.has(path)).sort();
}

async function worktreeBlobs(checkout: Checkout): Promise<Map<string, Blob>> {
  const [index, changed] = await Promise.all([
    listFiles(checkout, "--stage", "-v"),
    listFiles(checkout, "--modified", "--others", "--exclude-standard"),
  ]);
  const files = new Map<string, Blob>();
  const doubtful = new Set(changed.map((path) => path.replace(/\/$/, "")));
  for (const line of index) {
    const [tag, mode = "", id = ""] = line.split(" ", 3);
    const path = line.slice(line.indexOf("\t") + 1);
    files.set(path, { mode, id });
    // Git does not look at a file that is marked assume-unchanged or skip-worktree.
    if (tag !== "H") doubtful.add(path);
  }
  for (const path of doubtful) files.delete(path);
  const work = [...doubtful].filter((path) => !isBookkeeping(path));
  return new Map([...files, ...(await hashOnDisk(checkout, work))]);
}

async function hashOnDisk(checkout: Checkout, paths: string[]): Promise<Map<string, Blob>> {
  const blobs = new Map<string, Blob>();
  const regular: { path: string; mode: string }[] = [];
  let algorithm: string | undefined;
  for (const path of paths) {
    const absolute = join(checkout.root, path);
    const stats = unlessMissing(() => lstatSync(onDisk(absolute)));
    if (stats?.isFile()) regular.push({ path, mode: stats.mode & 0o100 ? "100755" : "100644" });
    else if (stats?.isSymbolicLink()) {
      algorithm ??= String(await askGit(checkout, ["rev-parse", "--show-object-format"])).trim();
      const target = readlinkSync(onDisk(absolute), "buffer");
      const id = hash(algorithm, Buffer.concat([Buffer.from(`blob ${target.length}\0`), target]));
      blobs.set(path, { mode: "120000", id });
    } else if (repositoryAt(absolute)) {
      blobs.set(path, { mode: SUBMODULE, id: await commitOf({ ...checkout, root: absolute }, "HEAD").catch(() => "") });
    }
  }
  if (regular.length === 0) return blobs;
  // Git hashes them, so that line ends are converted as they will be in a commit.
  const lines = regular.map(({ path }) => `"${join(checkout.root, path).replace(/["\\\n\r]/g, cEscape)}"\n`);
  const ids = String(await askGit(checkout, ["hash-object", "--stdin-paths"], encodeName(lines.join("")))).split("\n");
  for (const [at, { path, mode }] of regular.entries()) blobs.set(path, { mode, id: ids[at] as string });
  return blobs;
}

const cEscape = (character: string): string => JSON.stringify(character).slice(1, -1);
