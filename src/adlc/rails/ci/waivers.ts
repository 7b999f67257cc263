import { treeOf } from "../../git.ts";
import { versionOf, versionsIn, WAIVER } from "../records.ts";
import { isRecorded } from "./approvals.ts";
import type { Branch } from "./branch.ts";
import { pathsIn } from "./changes.ts";

/** The rails that are just as a waiver has them, each with the reason. It counts once a code owner has approved. */
export async function railsWithWaivers(branch: Branch): Promise<Map<string, string>> {
  const { checkout, head, entries, changes } = branch;
  const waivers = entries.filter((entry) => entry.type === WAIVER && isRecorded(entry));
  if (waivers.length === 0) return new Map();
  const [tree, changed] = [await treeOf(checkout, head.id), new Set(pathsIn(changes))];
  return new Map(
    waivers.flatMap((waiver) =>
      [...versionsIn(waiver)]
        .filter(([path, version]) => changed.has(path) && version === versionOf(tree.get(path)))
        .map(([path]) => [path, String(waiver.reason)] as const),
    ),
  );
}
