import { dirname } from "node:path";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { worktreeRoot } from "../../git/repository.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { inWorkspace, isScratch } from "../../policy/paths.ts";
import { whyNeverWritable } from "../../sandbox/never-writable.ts";
import type { Places } from "../../sandbox/places.ts";
import { isKnown } from "../../shell/holes.ts";
import { statOf } from "../../shell/paths.ts";
import { changesPath } from "../../shell/summary.ts";
import { pathsChangedBy } from "./destinations.ts";
import { holdsSettingsOrPrograms } from "./limits.ts";

/** The one folder that a call asks about, if all that it asks is to write there. */
export function folderToOffer(call: ToolCall, places: Places): string | undefined {
  const { decision, reading } = call;
  const onlyLeavesWorkspace = decision?.findings.every(({ harm }) => harm === "outside-workspace");
  if (decision?.verdict !== "ask" || !onlyLeavesWorkspace) return undefined;
  const gitFolders = (reading?.invocations ?? [])
    .filter(({ program, mutates, cwd }) => program === "git" && mutates && isKnown(cwd))
    .map(({ cwd }) => resolveExisting(cwd));
  const paths = [...pathsChangedBy(call), ...gitFolders].filter(
    (path) => !inWorkspace(path, places) && !isScratch(path, places),
  );
  const [folder] = paths.map((path) => folderFor(path, call, places)).sort((one, other) => one.length - other.length);
  if (folder === undefined || !paths.every((path) => isWithin(folder, path))) return undefined;
  const isTooWide = isWithin(folder, places.workspace) || holdsSettingsOrPrograms(folder, places);
  return isTooWide || whyNeverWritable(folder, places) ? undefined : folder;
}

/** The repository around a path, or else the folder in which it is changed. */
function folderFor(path: string, { reading }: ToolCall, { home }: Places): string {
  const isTakenAway = reading?.effects.some(
    (effect) => changesPath(effect) && ["remove", "move"].includes(effect.action) && effect.path.text === path,
  );
  const folder = statOf(path)?.isDirectory() && !isTakenAway ? path : dirname(path);
  const root = worktreeRoot(folder);
  return root !== undefined && !isWithin(root, home) ? root : folder;
}
