import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { resolveExisting } from "../common/files.ts";
import { processWide } from "../common/process-wide.ts";
import { mayHaveOtherWorktrees, worktreesOf } from "../git/listed-worktrees.ts";
import { findRepository, isCheckout, repositoryAt } from "../git/repository.ts";

/** Decided once, so that making a session's folder into a worktree does not free the session of its ticket. */
const listedWorktrees = processWide("adlc.listed-worktrees", () => new Map<string, string | undefined>());

export const adlcDirectory = (root: string): string => join(root, ".adlc");

export const storeOverride = (env: NodeJS.ProcessEnv): string | undefined =>
  env.ADLC_TICKET_STORE?.trim() || env.ADLC_TICKETS?.trim() || undefined;

/**
 * The outermost folder with a ticket store, from `cwd` up to the edge of its checkout or of a worktree that git lists.
 * With no store, it is where one would be made. `heldStore` vouches for folders whose store has since gone.
 */
export function locateRoot(
  cwd: string,
  env = process.env,
  heldStore?: (folder: string) => boolean,
): { root: string; hasStore: boolean } {
  const override = storeOverride(env);
  const holdsStore = (folder: string): boolean =>
    heldStore?.(folder) ||
    existsSync(join(folder, ".adlc/tickets.json")) ||
    existsSync(join(folder, ".adlc/tickets")) ||
    (override !== undefined && !isAbsolute(override) && existsSync(join(folder, override)));

  const start = resolveExisting(resolve(cwd));
  const ancestors = ancestorsWithinWorktree(start);
  const checkouts = ancestors.filter(isCheckout);
  // Nothing on disk tells a forged checkout from a real one, so inside an ADLC repository a mere `.git` is no boundary.
  const edge = checkouts.findLast(holdsStore) ?? checkouts[0];
  const inReach = edge === undefined ? ancestors : ancestors.slice(0, ancestors.indexOf(edge) + 1);
  const holder = inReach.findLast(holdsStore);
  if (holder !== undefined) return { root: holder, hasStore: true };

  const root = edge ?? inReach.find((folder) => existsSync(join(folder, ".adlc/current-ticket.json"))) ?? start;
  return { root, hasStore: override !== undefined && existsSync(resolve(root, override)) };
}

/** Far cheaper than `locateRoot`, for each call where nobody uses tickets. False proves that it finds no store or pointer. */
export function mayUseTickets(realFolder: string, env = process.env): boolean {
  return storeOverride(env) !== undefined || ancestorsOf(realFolder).some((folder) => existsSync(`${folder}/.adlc`));
}

export const mayShareRepository = (realFolder: string): boolean => ancestorsOf(realFolder).some(mayHaveOtherWorktrees);

/** The same folder as `root`, a real path, in each other worktree of its repository. */
export function rootsInOtherWorktrees(root: string): string[] {
  const repository = mayShareRepository(root) ? findRepository(root) : undefined;
  if (!repository) return [];
  const others = worktreesOf(repository).filter((top) => top !== repository.root);
  return others.map((top) => join(top, relative(repository.root, root)));
}

function ancestorsWithinWorktree(start: string): string[] {
  const ancestors = ancestorsOf(start);
  const top = listedWorktrees.getOrInsertComputed(start, () => innerWorktree(ancestors.filter(isCheckout)));
  return top === undefined ? ancestors : ancestors.slice(0, ancestors.indexOf(top) + 1);
}

/** The innermost checkout that the outermost one with tickets lists as a worktree. */
function innerWorktree(checkouts: string[]): string | undefined {
  if (checkouts.length < 2) return undefined;
  const outer = checkouts.findLast((folder) => existsSync(adlcDirectory(folder)));
  const repository = outer === undefined ? undefined : repositoryAt(outer);
  const listed = repository ? worktreesOf(repository) : [];
  return checkouts.find((folder) => folder !== outer && listed.includes(folder));
}

/** The folder itself comes first. */
export const ancestorsOf = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
