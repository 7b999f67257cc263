import { statSync } from "node:fs";
import { resolveExisting } from "../../common/files.ts";
import { processWide } from "../../common/process-wide.ts";
import { unlessUnreadable } from "../file-errors.ts";
import { locateRoot, mayShareRepository, mayUseTickets, rootsInOtherWorktrees } from "../root.ts";

// Neither deleting the store nor reloading the extension is an off switch.
const memory = processWide("adlc.armed-roots", () => ({
  identities: new Map<string, string | undefined>(),
  byDirectory: new Map<string, string>(),
}));

/** The root whose handoff gate covers `cwd`, if it has, or ever had in this process, a ticket store. */
export function gatedRoot(cwd: string, env = process.env): string | undefined {
  const directory = memory.byDirectory.has(cwd) ? cwd : resolveExisting(cwd);
  // Nor can a store or a `.git` that appears later move a session to another deny store.
  const pinned = memory.byDirectory.get(directory);
  if (pinned !== undefined && wasGated(pinned)) return pinned;
  const mayBeGated = memory.identities.size > 0 || mayUseTickets(directory, env) || mayShareRepository(directory);
  if (!mayBeGated) return undefined;
  const { root, hasStore } = locateRoot(directory, env, wasGated);
  // A worktree may be on a branch from before the store.
  if (!hasStore && !rootsInOtherWorktrees(root).some((other) => locateRoot(other, env).hasStore)) return undefined;
  memory.identities.set(root, identityOf(root));
  memory.byDirectory.set(directory, root);
  return root;
}

/** Another project made at the same path has not opted in. */
const wasGated = (folder: string): boolean =>
  memory.identities.has(folder) && memory.identities.get(folder) === identityOf(folder);

function identityOf(folder: string): string | undefined {
  const stats = unlessUnreadable(() => statSync(folder));
  return stats && `${stats.dev}:${stats.ino}`;
}
