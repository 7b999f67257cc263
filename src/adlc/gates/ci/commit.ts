import { findRepository } from "../../../git/repository.ts";
import { AdlcError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import { ancestorsOf } from "../../core/root.ts";
import { parseLegacyStore, parseShardedStore, type StoreKind } from "../../tickets/store.ts";
import type { Ticket } from "../../tickets/ticket.ts";
import type { GateContext } from "../registry/types.ts";
import { type Blob, type Checkout, commitOf, readBlobs, treeOf } from "../support/git.ts";

export const CONFIG = ".adlc/config.json";
export const STORE_MARKER_PATH = ".adlc/tickets/.store.json";
export const CODEOWNERS_FILES = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
export const WORKFLOW = ".github/workflows/adlc-rails-guard.yml";

const STORE_PATHS = {
  active: { legacy: ".adlc/tickets.json", sharded: ".adlc/tickets" },
  archive: { legacy: ".adlc/tickets.archive.json", sharded: ".adlc/ticket-archive" },
};

/** The files of one commit that rules are made of. Nothing is read from disk, where the change could have put it. */
export interface Commit {
  id: string;
  files: Map<string, Blob & { content: Buffer }>;
}

export async function readCommit(checkout: Checkout, id: string): Promise<Commit> {
  const tree = await treeOf(checkout, id, ".adlc", ...CODEOWNERS_FILES, WORKFLOW);
  const contents = await readBlobs(checkout, [...tree.values()]);
  const files = [...tree].map(
    ([path, blob]) => [path, { ...blob, content: contents.get(blob.id) ?? Buffer.of() }] as const,
  );
  return { id, files: new Map(files) };
}

/** The base decides where the root is too, or a change could move the store out of sight. */
export async function readBase(
  flag: string | undefined,
  context: GateContext,
): Promise<{ checkout: Checkout; base: Commit }> {
  const { env, cwd } = context;
  const id = await commitOf(context, flag ?? (env.RAILS_BASE || `origin/${env.BASE_REF || "main"}`));
  const top = findRepository(cwd)?.root ?? context.root;
  for (const root of ancestorsOf(cwd)
    .filter((folder) => folder.length >= top.length)
    .reverse()) {
    const base = await readCommit({ ...context, root }, id);
    if (base.files.has(".adlc")) throw new AdlcError("INVALID_STORE", "At the base, .adlc is not a folder");
    if (isSetUp(base)) return { checkout: { ...context, root }, base };
  }
  return { checkout: context, base: await readCommit(context, id) };
}

export const isSetUp = (commit: Commit): boolean => commit.files.has(CONFIG) || backendOf(commit) !== undefined;

export const filesUnder = ({ files }: Commit, folder: string): Map<string, Buffer> =>
  new Map(
    [...files].flatMap(([path, { content }]) =>
      path.startsWith(`${folder}/`) ? [[path.slice(folder.length + 1), content]] : [],
    ),
  );

export function backendOf(commit: Commit, kind: StoreKind = "active"): "legacy" | "sharded" | undefined {
  const { legacy, sharded } = STORE_PATHS[kind];
  const isSharded = filesUnder(commit, sharded).size > 0;
  if (!commit.files.has(legacy)) return isSharded ? "sharded" : undefined;
  if (isSharded) throw new AdlcError("AMBIGUOUS_STORE", `${commit.id} has both ${legacy} and ${sharded}`);
  return "legacy";
}

export function ticketsOf(commit: Commit, kind: StoreKind = "active"): Ticket[] {
  const backend = backendOf(commit, kind);
  if (!backend) return [];
  const path = STORE_PATHS[kind][backend];
  const name = `${commit.id.slice(0, 12)}:${path}`;
  const file = commit.files.get(path);
  return file ? parseLegacyStore(file.content, name, kind) : parseShardedStore(filesUnder(commit, path), name, kind);
}

export function settingsOf({ id, files }: Commit, path: string): Record<string, unknown> | undefined {
  const file = files.get(path);
  if (!file) return undefined;
  const name = `${id.slice(0, 12)}:${path}`;
  const settings = parseJson(file.content, name, "INVALID_CONFIG");
  if (isRecord(settings)) return settings;
  throw new AdlcError("INVALID_CONFIG", `${name} must be a JSON object`);
}
