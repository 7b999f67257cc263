import { findNative } from "./native/addon.ts";
import { portableCensus } from "./portable/census.ts";
import type { Anchor } from "./tree.ts";
import type { Census, CensusTarget } from "./types.ts";

/** Lists a process with its descendants (parents first), or the members of a process group. */
export function census(target: CensusTarget): Census {
  const ofGroup = "group" in target;
  const id = ofGroup ? target.group : target.tree;
  if (!Number.isInteger(id) || id < 1 || id >= 2 ** 31) {
    throw new TypeError(`census takes { tree: pid } or { group: id } with a positive integer, not ${String(id)}`);
  }
  const native = findNative();
  return typeof native === "string" ? portableCensus(ofGroup, id) : native.addon.census(ofGroup, id);
}

/** What a keeper holds. Empty if the keeper has gone, or if its number now names another process. */
export function censusBelow(keeper: Anchor): Census {
  const { members, stable } = census({ tree: keeper.pid });
  const [top, ...below] = members;
  return { members: top?.pid === keeper.pid && top.startTime <= keeper.bornBy ? below : [], stable };
}
