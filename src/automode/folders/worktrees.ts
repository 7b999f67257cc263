// Making or removing a worktree changes the folder around it, which is closed. Only the one command gets what that takes.
import { existsSync, mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { ignoring, UNWRITABLE } from "../../common/files.ts";
import { visibleLine } from "../../common/text.ts";
import { findRepository } from "../../git/repository.ts";
import { gitStatus } from "../../git/status.ts";
import { findWorktree } from "../../git/worktrees.ts";
import { noticesOf } from "../../host/session.ts";
import type { Refusal } from "../../host/stage.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { isInClosedFolder, newWorktreeOf, worktreeRemovedBy } from "../../policy/own-worktrees.ts";
import { inWorkspace } from "../../policy/paths.ts";
import { PROTECTED_PATHS } from "../../policy/protected-paths.ts";
import type { Places } from "../../sandbox/places.ts";
import { changesPath } from "../../shell/summary.ts";
import { namesIn } from "../../snapshot/entry.ts";

const ADD_FIRST =
  "Automode did not run this call: a new worktree is saved and protected only once it is there. Send `git worktree add` in a call of its own, and then the rest.";

/** Spares the user a question that the model can avoid. */
export function refuseWorkInNewWorktree({ reading, decision }: ToolCall, places: Places): Refusal {
  if (!reading || decision?.verdict !== "ask") return undefined;
  const adding = reading.effects.find((effect) => newWorktreeOf(effect, places));
  if (!adding || !decision.findings.every(({ harm }) => harm === "outside-workspace")) return undefined;
  const acting = reading.invocations.filter(({ unread, mutates }) => unread || mutates);
  const changing = reading.effects.filter(changesPath).map(({ by }) => by);
  return [...acting, ...changing].some((other) => other !== adding.by) ? ADD_FIRST : undefined;
}

/** `open` makes a new worktree a folder of the workspace, which must happen before a job can go on there. */
export function planWorktrees(call: ToolCall, places: Places, open: (folder: string) => Promise<void>): void {
  const { reading, confinement } = call;
  if (!reading || !confinement?.fence) return;
  const removed = reading.effects.flatMap((effect) => worktreeRemovedBy(effect) ?? []);
  const parents = removed.filter((top) => inWorkspace(top, places) && isInClosedFolder(top, places)).map(dirname);
  if (parents.length > 0) confinement.fence = { ...confinement.fence, removesFoldersIn: parents };

  for (const folder of new Set(reading.effects.flatMap((effect) => newWorktreeOf(effect, places) ?? []))) {
    // Landlock grants only what exists, and git takes an empty folder. If none can be made, git says why.
    if (!ignoring(UNWRITABLE, () => mkdirSync(folder, { recursive: true }))) continue;
    confinement.fence = { ...confinement.fence, writable: [...confinement.fence.writable, folder] };
    call.watches.push({ end: () => openOrRemove(folder, call, places, open) });
  }
}

/** After the call that was to make a worktree in `folder`. */
async function openOrRemove(
  folder: string,
  { ctx, decision }: ToolCall,
  places: Places,
  open: (folder: string) => Promise<void>,
): Promise<"failed" | undefined> {
  if (!existsSync(folder)) return undefined;
  if (namesIn(folder).length === 0) {
    rmdirSync(folder);
    return undefined;
  }
  const breach = await findBreach(folder, places, decision?.unread ?? true);
  if (breach === undefined) {
    await open(folder);
    return undefined;
  }
  // All that it holds came with this call.
  rmSync(folder, { recursive: true, force: true });
  const text = `Automode took the new worktree ${visibleLine(folder)} away again, because the call ${breach}.`;
  noticesOf(ctx).tell(text, { kind: "put-back", text, points: [] });
  noticesOf(ctx).tellModel("Run `git worktree prune`. If the worktree is needed like that, ask with `# unfenced:`.");
  return "failed";
}

/** What git's hooks may have done in a folder that nothing could guard yet. */
async function findBreach(folder: string, { workspace }: Places, ranHooks: boolean): Promise<string | undefined> {
  const repository = findRepository(workspace);
  if (!repository || (await findWorktree(folder, repository)) !== folder)
    return "left no link to this repository in it";
  const paths = PROTECTED_PATHS.map(({ path }) => path);
  const status = ranHooks ? await gitStatus({ cwd: folder, paths, ignored: true }) : undefined;
  // With --no-checkout every file counts as deleted.
  const isChanged = status && (!status.ok || status.entries.some(({ code }) => code !== "D "));
  return isChanged ? `changed its ${paths.join(" or ")}` : undefined;
}
