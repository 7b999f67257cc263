import { constants } from "node:os";
import { pidExists } from "../common/files.ts";
import { census, censusBelow } from "./census.ts";
import { isDead, OwnedGroup } from "./group.ts";
import { findNative } from "./native/addon.ts";
import { Pinned } from "./native/pinned.ts";
import { type Anchor, KILL_WAIT_MS } from "./tree.ts";
import type { Census } from "./types.ts";

export interface Adopted {
  census(): Census;
  /** False while that is in doubt, as it is when /proc cannot be read. */
  hasGone(): boolean;
  /** Resolves to whether the end was proved. */
  stop(graceMs: number): Promise<boolean>;
}

/** Reaches a tree that another process released, on this boot and in this pid namespace. */
export function adopt(anchor: Anchor): Adopted {
  if (anchor.kind === "keeper") {
    return {
      census: () => censusBelow(anchor),
      hasGone: () => keeperHasGone(anchor),
      stop: (graceMs) => stopKeeper(anchor, graceMs),
    };
  }
  const group = new OwnedGroup(anchor.pid, anchor.bornBy);
  return {
    census: () => group.census(),
    hasGone: () => !group.exists() || group.looksDead(),
    stop: async (graceMs) => (await group.stop(graceMs)).cleanup === "settled",
  };
}

/** A keeper stays for as long as it has a descendant, even one that a census misses. */
function keeperHasGone({ pid, bornBy }: Anchor): boolean {
  if (!pidExists(pid)) return true;
  const [keeper] = census({ tree: pid }).members;
  return keeper !== undefined && (keeper.startTime > bornBy || isDead(keeper));
}

/** TERM makes a keeper stop its tree, and it exits only on the kernel's proof. */
async function stopKeeper({ pid, bornBy }: Anchor, graceMs: number): Promise<boolean> {
  const native = findNative();
  if (typeof native === "string") return false;
  const keeper = Pinned.open(native.addon, pid, bornBy);
  if (typeof keeper === "number") return keeper === -constants.errno.ESRCH;
  keeper.signal("SIGTERM");
  keeper.signal("SIGCONT");
  const exited = await keeper.exitsWithin(graceMs + KILL_WAIT_MS);
  keeper.close();
  return exited;
}
